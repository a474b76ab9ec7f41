"""Writes the draft of an issue, with the files that its commands name."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from jinja2 import Environment

from mountproof.checks.judge import Judge
from mountproof.draft.commands import Script
from mountproof.draft.paths import without_paths
from mountproof.errors import BadInput
from mountproof.history import file
from mountproof.history.calls import Call
from mountproof.history.records import Answered
from mountproof.history.state import State
from mountproof.report.markdown import as_text, templates_of
from mountproof.report.text import printable
from mountproof.results.folder import chown_to_sudo_user
from mountproof.results.saved import judge_case
from mountproof.results.stored import write_atomically
from mountproof.results.verdict import NamedFinding, conclude
from mountproof.scenario import csi_layout
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.fields import short_name
from mountproof.scenario.load import catalogue
from mountproof.scenario.vocabulary import HOST_PLUGIN_ID, PLUGIN_ID, role_of

NAME = "issue.md"
_MOST_LINES = 20


def check_folder(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out}: this is not a new or empty folder; name another")


def write_draft(case: Path, out: Path, bug: str | None = None) -> None:
    """Without `bug`, the draft is about the first finding that nothing explains, or else the first of all."""
    judge = judge_case(case)
    state, findings = judge.state, conclude(judge).findings
    about = [each for each in findings if bug in (None, _bug_of(each))]
    if not about:
        raise BadInput(
            f"{case}: this case has no finding{f' of the bug {bug}' if bug else ''}, so there is nothing to report"
        )
    first = min(about, key=lambda each: each.entry is not None)
    shown = [each for each in about if _bug_of(each) == _bug_of(first)]
    script, last = Script(state), max(each.step for each in shown)
    commands = "\n".join(script.lines(last))
    text = (
        _environment()
        .get_template("issue.md.j2")
        .render(
            plan=state.plan,
            plugin=PLUGIN_ID,
            host_plugin=HOST_PLUGIN_ID,
            is_ours=state.scenario.name in catalogue(),
            name=_bug_of(first),
            bug=catalogue_bugs().get(_bug_of(first) or ""),
            findings=shown,
            commands=commands,
            files=script.files.texts,
            answer=_answer(case, first),
            calls=[_call_line(each, state) for each in _calls(shown, judge)],
            logs={role: list(_log_lines(state, role, shown[-1])) for role in ("server", "client")},
        )
    )
    out.mkdir(parents=True, exist_ok=True)
    texts = {NAME: text, "reproduce.sh": f"#!/bin/sh\n{commands}\n", **script.files.texts}
    for name, each in texts.items():
        write_atomically(out / name, without_paths(each))
    chown_to_sudo_user([out, *(out / name for name in texts)])


def _bug_of(finding: NamedFinding) -> str | None:
    return finding.recognised.bug if finding.recognised else finding.entry.name if finding.entry else None


def _answer(case: Path, finding: NamedFinding) -> str:
    """What Nomad said to the step, if that was a refusal. Any other answer may hold the user's own data."""
    answers = (each for each in file.read_history(case / file.NAME) if isinstance(each, Answered))
    samples = [sample for each in answers if each.planned.number == finding.step for sample in each.samples]
    return next((each.text.strip()[:600] for each in reversed(samples) if each.status not in (0, 200)), "")


def _calls(findings: Sequence[NamedFinding], judge: Judge) -> list[Call]:
    """The latest calls about the findings' volumes, or else about any volume."""
    state, subjects = judge.state, {each.violation.subject for each in findings}
    subjects |= {volume for each in subjects for volume in state.now.volumes_of(each)}
    calls = [each for each in state.calls.values() if each.volume and each.began <= findings[-1].time]
    identifiers = {each.partition("/")[2] for each in subjects}
    own = [each for each in calls if state.now.volume_named(each.volume).partition("/")[2] in identifiers]
    return (own or calls)[-_MOST_LINES:]


def _call_line(call: Call, state: State) -> str:
    path = csi_layout.below_plugin_folder(str(call.request.get("target_path") or call.whole_staging_path))
    volume, took = (
        short_name(state.now.volume_named(call.volume)),
        f"{call.ended - call.began:.2f} s" if call.ended else "",
    )
    words = [f"{call.began - state.started:6.2f}", call.node, call.rpc, volume, csi_layout.with_short_alloc(path)]
    return " ".join(filter(None, [*words, "->", call.code or "no answer", took]))


def _log_lines(state: State, role: str, last: NamedFinding) -> Iterator[str]:
    lines = (
        f"{each.node}: {each.text}"
        for each in state.logged
        if role_of(each.node) == role and each.time <= last.time + 2
    )
    yield from list(dict.fromkeys(lines))[-_MOST_LINES // 2 :]


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, *(len(each) + 1 for each in re.findall("`+", text)), 3)
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"


def _environment() -> Environment:
    environment = templates_of(__name__)
    environment.filters.update(text=lambda text: as_text(without_paths(text)), fenced=_fenced)
    return environment
