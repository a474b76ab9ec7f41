"""Reads what the page shows of one case, step by step, from the case's history and logs."""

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
from mountproof.history.calls import Call
from mountproof.history.moment import Moment
from mountproof.history.records import AgentChanged, CaseBegan, StepBegan
from mountproof.history.state import State
from mountproof.report.html import timeline
from mountproof.report.html.changes import Tree, changed_tree
from mountproof.report.html.logs import LogExcerpt, slice_log
from mountproof.report.html.timeline import Axis, Bar, Lane
from mountproof.report.results import CaseResult, SavedFinding
from mountproof.report.tree import path_marks

_MOST_CALLS = 12
_MOST_LOG_LINES = 40
_LINE_BYTES = 170
"""A line in Nomad's log is about this many bytes long."""


@dataclass(frozen=True)
class CallRow:
    rpc: str
    about: str
    bar: Bar


@dataclass
class StepDetails:
    """What happened during one step. The start of the cluster and the last observation count as steps here."""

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
    logs: list[LogExcerpt] = field(default_factory=list)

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
class CaseDetails:
    error_message: str | None = None
    """Says why the details are missing or incomplete."""
    description: str = ""
    steps: Sequence[StepDetails] = ()
    axis: Axis | None = None
    agents: Sequence[Lane] = ()
    calls: Sequence[Lane] = ()


def read_details(results: Path, case: CaseResult, log_bytes: int) -> CaseDetails:
    if case.verdict == "skip":
        return CaseDetails()
    folder = results / case.dir
    if results.resolve() not in folder.resolve().parents:
        return CaseDetails("This case's folder is not inside the results, so it was not read.")
    if not (folder / file.NAME).exists():
        return CaseDetails("This case's history is missing, so there is no timeline.")
    reader, error_message = _Reader(case), None
    try:
        reader.read(folder / file.NAME)
    except BadInput as error:
        error_message = f"This case's history is not whole. {str(error).replace(f'{folder}/', '')}"
    except Exception as error:  # One such case must not cost the others their page.
        return CaseDetails(f"mountproof crashed while judging this case's history, so there is no timeline: {error!r}")
    if reader.judge is None or not reader.steps:
        return CaseDetails(error_message)
    state, steps = reader.judge.state, reader.steps
    calls = [call for call in state.calls.values() if timeline.worth_showing(call)]
    _add_trees(steps, state, reader.judge.findings)
    _add_findings(steps, case.findings)
    _add_calls(steps, calls, state)
    _add_logs(steps, sorted((folder / "logs").glob("*.log")), log_bytes)
    # Starting the cluster can take longer than all the steps, so the axis leaves it out.
    axis = Axis(steps[min(1, len(steps) - 1)].began, state.time)
    agents = timeline.agent_lanes(axis, reader.agents, state)
    return CaseDetails(
        error_message, state.scenario.description, steps, axis, agents, timeline.call_lanes(axis, calls, state)
    )


class _Reader:
    """Reads a history, and keeps the records that it has read so far if the file turns out to be damaged."""

    def __init__(self, case: CaseResult) -> None:
        self.judge: Judge | None = None
        self.steps: list[StepDetails] = []
        self.agents: list[AgentChanged] = []
        self._has_findings = bool(case.findings)

    def read(self, path: Path) -> None:
        for record in file.read_history(path):
            if isinstance(record, CaseBegan):
                self.judge = Judge(record)
            elif self.judge:
                state = self.judge.state
                if isinstance(record, StepBegan):
                    self.steps.append(self._step(record, self.judge))
                elif isinstance(record, AgentChanged):
                    self.agents.append(record)
                if self._has_findings:
                    # The checks are run again only to learn which mounts the findings point at.
                    self.judge.take(record)
                else:
                    state.take(record)

    def _step(self, record: StepBegan, judge: Judge) -> StepDetails:
        planned, state = record.planned, judge.state
        number, title = (None, "the last observation") if self.steps else (0, "start the cluster")
        if planned:
            number, title = planned.number, state.plan.describe(planned)
        return StepDetails(number, title, record.time, state.now, len(judge.findings))


def _add_trees(steps: list[StepDetails], state: State, findings: list[Finding]) -> None:
    ends = [(each.began, each.before, each.findings_before) for each in steps[1:]]
    for step, (time, after, count) in zip(steps, [*ends, (state.time, state.now, len(findings))], strict=True):
        step.ended = time
        for node in state.scenario.cluster.names("client"):
            marks = path_marks([each.violation for each in findings[step.findings_before : count]], node)
            step.trees.append(changed_tree(step.before, after, node, marks))


def _add_findings(steps: list[StepDetails], findings: Sequence[SavedFinding]) -> None:
    numbered = {step.number: step for step in steps}
    for finding in findings:
        if finding.step in numbered:
            numbered[finding.step].findings.append(finding)


def _add_calls(steps: list[StepDetails], calls: list[Call], state: State) -> None:
    starts = [step.began for step in steps]
    groups: dict[int, list[Call]] = {}
    for call in sorted(calls, key=lambda call: call.began):
        groups.setdefault(max(bisect_right(starts, call.began) - 1, 0), []).append(call)
    for index, group in groups.items():
        step, shown = steps[index], group[:_MOST_CALLS]
        # Calls take milliseconds, so the calls of each step get their own axis, on which overlaps can be seen.
        axis = Axis(shown[0].began, max(call.ended or state.time for call in shown))
        step.call_count = len(group)
        for call in shown:
            bar = Bar(
                axis.place(call.began, call.ended or state.time), timeline.kind_of(call), timeline.outcome_of(call)
            )
            volume = state.now.volume_named(call.volume) or str(call.request.get("name") or "")
            step.calls.append(CallRow(call.rpc, f"{volume} on {call.node}".removeprefix(" on "), bar))


def _add_logs(steps: list[StepDetails], logs: list[Path], log_bytes: int) -> None:
    shares = [8 if step.findings else 1 for step in steps]
    lines = log_bytes / _LINE_BYTES / max(len(logs), 1) / sum(shares)
    most = [min(max(int(lines * share), 1), _MOST_LOG_LINES) for share in shares]
    for path in logs:
        with contextlib.suppress(OSError):
            for step, piece in zip(steps, slice_log(path, [c.began for c in steps], most), strict=True):
                if piece.lines:
                    step.logs.append(piece)
