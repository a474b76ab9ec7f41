"""One case, step by step, as its history and its logs tell it."""

import contextlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.errors import BadInput
from mountproof.history import file
from mountproof.history.records import AgentChanged, CaseBegan, StepBegan
from mountproof.history.state import Call, Moment, State
from mountproof.report.html import timeline
from mountproof.report.html.changes import Tree, changed_tree
from mountproof.report.html.logs import Slice, slice_log
from mountproof.report.html.timeline import Axis, Bar, Lane
from mountproof.report.results import CaseResult, SavedFinding

_MOST_CALLS = 12
_MOST_LOG_LINES = 40
_LINE_BYTES = 170
"""About the length of a line in Nomad's log."""


@dataclass(frozen=True)
class CallRow:
    rpc: str
    about: str
    bar: Bar


@dataclass
class Chapter:
    """A step, the start of the cluster, or the last observation."""

    number: int | None
    title: str
    began: float
    before: Moment
    findings_before: int
    ended: float = 0.0
    findings: list[SavedFinding] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)
    calls: list[CallRow] = field(default_factory=list)
    call_count: int = 0
    logs: list[Slice] = field(default_factory=list)

    @property
    def changes(self) -> str:
        counts = Counter(change for tree in self.trees for _, change in tree.rows if change.endswith("mounted"))
        return ", ".join(f"{number} {change}" for change, number in counts.items())

    @property
    def kind(self) -> str:
        if any(finding.explained_by is None for finding in self.findings):
            return "fail"
        return "known-bug" if self.findings else ""


@dataclass(frozen=True)
class Story:
    trouble: str | None = None
    """Why it is not whole."""
    description: str = ""
    chapters: Sequence[Chapter] = ()
    axis: Axis | None = None
    agents: Sequence[Lane] = ()
    calls: Sequence[Lane] = ()


def tell(results: Path, case: CaseResult, log_bytes: int) -> Story:
    if case.verdict == "skip":
        return Story()
    folder = results / case.dir
    if results.resolve() not in folder.resolve().parents:
        return Story("This case's folder is not inside the results, so it was not read.")
    if not (folder / file.NAME).exists():
        return Story("This case's history is missing, so there is no timeline.")
    reader, trouble = _Reader(case), None
    try:
        reader.read(folder / file.NAME)
    except BadInput as error:
        trouble = f"This case's history is not whole. {str(error).replace(f'{folder}/', '')}"
    if reader.judge is None or not reader.chapters:
        return Story(trouble)
    state, chapters = reader.judge.state, reader.chapters
    calls = [call for call in state.calls.values() if timeline.worth_showing(call)]
    _add_trees(chapters, state, reader.judge.findings)
    _add_findings(chapters, case.findings)
    _add_calls(chapters, calls, state)
    _add_logs(chapters, sorted((folder / "logs").glob("*.log")), log_bytes)
    # Starting the cluster can take longer than all the steps, so the axis leaves it out.
    axis = Axis(chapters[min(1, len(chapters) - 1)].began, state.time)
    agents = timeline.agent_lanes(axis, reader.agents, state)
    return Story(trouble, state.scenario.description, chapters, axis, agents, timeline.call_lanes(axis, calls, state))


class _Reader:
    """Keeps what it has read when a history breaks off."""

    def __init__(self, case: CaseResult) -> None:
        self.judge: Judge | None = None
        self.chapters: list[Chapter] = []
        self.agents: list[AgentChanged] = []
        self._has_findings = bool(case.findings)

    def read(self, path: Path) -> None:
        for record in file.read_history(path):
            if isinstance(record, CaseBegan):
                self.judge = Judge(record)
            elif self.judge:
                state = self.judge.state
                if isinstance(record, StepBegan):
                    self.chapters.append(self._chapter(record, self.judge))
                elif isinstance(record, AgentChanged):
                    self.agents.append(record)
                # The checks are run again only to learn which mounts the findings point at.
                (self.judge if self._has_findings else state).take(record)

    def _chapter(self, record: StepBegan, judge: Judge) -> Chapter:
        planned, state = record.planned, judge.state
        number, title = (None, "a last look") if self.chapters else (0, "start the cluster")
        if planned:
            number, title = planned.number, state.plan.describe(planned)
        return Chapter(number, title, record.time, state.now, len(judge.findings))


def _add_trees(chapters: list[Chapter], state: State, findings: list[Finding]) -> None:
    ends = [(each.began, each.before, each.findings_before) for each in chapters[1:]]
    for chapter, (time, after, count) in zip(chapters, [*ends, (state.time, state.now, len(findings))], strict=True):
        chapter.ended = time
        for node in state.scenario.cluster.names("client"):
            marks = {
                each.violation.path: "not expected" if each.check == "expectation" else each.rule.name.replace("-", " ")
                for each in reversed(findings[chapter.findings_before : count])
                if each.violation.node == node and each.violation.path
            }
            chapter.trees.append(changed_tree(chapter.before, after, node, marks))


def _add_findings(chapters: list[Chapter], findings: Sequence[SavedFinding]) -> None:
    numbered = {chapter.number: chapter for chapter in chapters}
    for finding in findings:
        if finding.step in numbered:
            numbered[finding.step].findings.append(finding)


def _add_calls(chapters: list[Chapter], calls: list[Call], state: State) -> None:
    starts = [chapter.began for chapter in chapters]
    groups: dict[int, list[Call]] = {}
    for call in sorted(calls, key=lambda call: call.began):
        groups.setdefault(max(bisect_right(starts, call.began) - 1, 0), []).append(call)
    for index, group in groups.items():
        chapter, shown = chapters[index], group[:_MOST_CALLS]
        # Calls take milliseconds, so each step's have an axis of their own, on which overlaps can be seen.
        axis = Axis(shown[0].began, max(call.ended or state.time for call in shown))
        chapter.call_count = len(group)
        for call in shown:
            bar = Bar(
                axis.place(call.began, call.ended or state.time), timeline.kind_of(call), timeline.outcome_of(call)
            )
            volume = state.now.volume_named(call.volume) or str(call.request.get("name") or "")
            chapter.calls.append(CallRow(call.rpc, f"{volume} on {call.node}".removeprefix(" on "), bar))


def _add_logs(chapters: list[Chapter], logs: list[Path], log_bytes: int) -> None:
    shares = [8 if chapter.findings else 1 for chapter in chapters]
    lines = log_bytes / _LINE_BYTES / max(len(logs), 1) / sum(shares)
    most = [min(max(int(lines * share), 1), _MOST_LOG_LINES) for share in shares]
    for path in logs:
        with contextlib.suppress(OSError):
            for chapter, piece in zip(chapters, slice_log(path, [c.began for c in chapters], most), strict=True):
                if piece.lines:
                    chapter.logs.append(piece)
