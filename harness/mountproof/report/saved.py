"""Reads a saved case and judges its history again, which needs neither Nomad nor root."""

import os
from pathlib import Path

from mountproof.checks.judge import Judge
from mountproof.checks.verdict import conclude, judge_history
from mountproof.errors import BadInput
from mountproof.history import file
from mountproof.report import terminal
from mountproof.report.results import CaseResult


def judge_case(folder: Path) -> Judge:
    path = folder / file.NAME
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113 (these never raise)
        raise BadInput(f"{path}: this is not a file")
    try:
        return judge_history(file.read_history(path))
    except LookupError as error:
        raise BadInput(f"{path}: this history refers to something that its own plan lacks: {error!r}") from None


def saved_details(root: Path, case: CaseResult) -> str:
    """Return what the terminal says about a case, with paths relative to `root`, where the report files lie."""
    try:
        judge = judge_case(root / case.dir) if case.verdict == "fail" else None
    except BadInput:  # The results have the findings too, so only the mount trees are lost.
        judge = None
    if judge and conclude(judge).verdict != case.verdict:  # A release with other checks saved the case.
        judge = None
    return "\n".join(line.removeprefix("  ") for line in terminal.details(case, judge, Path()))
