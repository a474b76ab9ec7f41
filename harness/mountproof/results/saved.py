"""Reads a saved case and judges its history again, which needs neither Nomad nor root."""

import os
from pathlib import Path

from mountproof.checks.judge import Judge
from mountproof.errors import BadInput
from mountproof.history import file
from mountproof.history.records import PluginEvent
from mountproof.results.verdict import judge_history


def judge_case(folder: Path) -> Judge:
    path = folder / file.NAME
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113 (these never raise)
        raise BadInput(f"{path}: this is not a file")
    try:
        judge = judge_history(file.read_history(path))
    except LookupError as error:
        raise BadInput(f"{path}: this history refers to something that its own plan lacks: {error!r}") from None
    except BadInput:
        raise
    except Exception as error:  # One such case must not cost the others their reports.
        raise BadInput(f"{path}: mountproof crashed while judging this history; please report it: {error!r}") from None
    if judge.ended and judge.ended.records is None and judge.ended.outcome == "finished":
        _require_calls(folder, judge)
    return judge


def _require_calls(folder: Path, judge: Judge) -> None:
    """Hold a history that does not count its own records against the journal that was saved beside it."""
    journal = folder / "journal.jsonl"
    try:
        lines = journal.read_bytes().splitlines() if journal.is_file() else []
        events = list(map(PluginEvent.model_validate_json, lines))
    except (OSError, ValueError):  # A history can be judged without its journal.
        return
    for event in events:
        call = judge.state.calls.get(event.call)
        if event.event in ("start", "end") and (call is None or (event.event == "end" and call.ended is None)):
            raise BadInput(
                f"{folder / file.NAME}: the history is not whole: it lacks a {event.rpc} call that journal.jsonl has"
            )
