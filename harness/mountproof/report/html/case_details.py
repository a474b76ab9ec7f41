"""Reads what the page shows of one case, step by step, from the case's history and logs."""

import contextlib
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mountproof.errors import BadInput
from mountproof.history import file
from mountproof.history.moment import Moment
from mountproof.history.records import AgentChanged, Answered, CaseBegan, HostSeen, StepBegan
from mountproof.history.state import State
from mountproof.history.views import Sample
from mountproof.plan.model import Plan
from mountproof.report.html import timeline
from mountproof.report.html.changes import Tree, changed_tree, remade_by
from mountproof.report.html.logs import POLLING, Alarm, alarms_in, packed
from mountproof.report.html.step_calls import CallRow, call_rows
from mountproof.report.html.timeline import Axis, Lane
from mountproof.report.tree import path_marks
from mountproof.results.case import CaseResult, SavedFinding, result_of
from mountproof.results.saved import judge_case

_MOST_CALLS = 12
_MOST_CALLS_AT_A_FINDING = 200


@dataclass
class StepDetails:
    """What happened during one step. The start of the cluster and the last observation count as steps here."""

    number: int | None
    title: str
    began: float
    before: Moment
    after: Moment = field(default_factory=Moment)
    ended: float = 0.0
    interrupted: set[tuple[str, str]] = field(default_factory=set)
    """The node and path of each mount that stood before the step and was gone at some time during it."""
    findings: list[SavedFinding] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)
    calls: list[CallRow] = field(default_factory=list)
    call_count: int = 0
    answers: dict[int | None, Sequence[Sample]] = field(default_factory=dict)
    """By the number of the step that asked, the last answer to this step's request and to any that ended in it."""
    alarms: list[tuple[Alarm, int]] = field(default_factory=list)

    @property
    def changes(self) -> str:
        counts = Counter(change for tree in self.trees for _, change in tree.rows if change.endswith("mounted"))
        return ", ".join(f"{number} {change}" for change, number in sorted(counts.items()))

    @property
    def kind(self) -> str:
        if any(finding.explained_by is None for finding in self.findings):
            return "fail"
        return "known-bug" if self.findings else ""


@dataclass
class CaseDetails:
    error_message: str | None = None
    """Says why the details are missing or incomplete."""
    description: str = ""
    steps: Sequence[StepDetails] = ()
    axis: Axis | None = None
    agents: Sequence[Lane] = ()
    calls: Sequence[Lane] = ()
    plan: Plan | None = None
    alarms: Sequence[tuple[Alarm, int]] = ()
    """If the case has no steps here, its warnings and errors, each with how often it was logged."""
    logs: dict[str, str] = field(default_factory=dict)
    """By file, the packed log. It is empty if the page had no room for it."""
    polling_lines: int = 0
    """How many lines the packed logs leave out."""


def read_details(results: Path, case: CaseResult, *, with_steps: bool = True, with_logs: bool = True) -> CaseDetails:
    if case.verdict == "skip":
        return CaseDetails()
    folder = results / case.dir
    if results.resolve() not in folder.resolve().parents:
        return CaseDetails("This case's folder is not inside the results, so it was not read.")
    details = _from_history(folder, case) if with_steps else CaseDetails()
    alarms: list[Alarm] = []
    for path in log_files(folder):
        with contextlib.suppress(OSError):
            log = path.read_bytes()
            alarms += alarms_in(path.stem, log)
            details.logs[path.name] = packed(log) if with_logs else ""
            details.polling_lines += log.count(POLLING)
    alarms.sort(key=lambda alarm: alarm.time)
    starts = [-math.inf, *(step.began for step in details.steps[1:])]
    for index, step in enumerate(details.steps):
        step.alarms = _folded(each for each in alarms if bisect_right(starts, each.time) - 1 == index)
    details.alarms = () if details.steps else _folded(alarms)
    return details


def log_files(folder: Path) -> list[Path]:
    """A link could bring any file of this machine into a page that is then passed on."""
    logs = folder / "logs"
    return [] if logs.is_symlink() else [p for p in sorted(logs.glob("*.log")) if p.is_file() and not p.is_symlink()]


def _folded(alarms: Iterable[Alarm]) -> list[tuple[Alarm, int]]:
    alike: dict[tuple[str, str], list[Alarm]] = {}
    for alarm in alarms:
        alike.setdefault((alarm.file, alarm.text), []).append(alarm)
    return [(each[0], len(each)) for each in alike.values()]


def _from_history(folder: Path, case: CaseResult) -> CaseDetails:
    if not (folder / file.NAME).exists():
        return CaseDetails("This case's history is missing, so there is no timeline.")
    reader, error_message, findings = _Reader(), None, case.findings
    try:
        reader.read(folder / file.NAME)
        if any(each.path is None for each in findings):  # mountproof 0.1.0 did not save where a finding points.
            findings = result_of(judge_case(folder), case.dir).findings
    except BadInput as error:
        error_message = f"This case's history is not whole. {str(error).replace(f'{folder}/', '')}"
    except Exception as error:  # One such case must not cost the others their page.
        return CaseDetails(f"mountproof crashed while reading this case's history, so there is no timeline: {error!r}")
    state, steps = reader.state, reader.steps
    if state is None or not steps:
        return CaseDetails(error_message)
    calls = [call for call in state.calls.values() if timeline.worth_showing(call)]
    ends = [*((each.began, each.before) for each in steps[1:]), (state.time, state.now)]
    for step, (ended, after) in zip(steps, ends, strict=True):
        step.ended, step.after = ended, after
        step.interrupted |= remade_by(call for call in calls if call.ended and step.began <= call.ended <= ended)
        step.findings = [each for each in case.findings if each.step == step.number]
        for node in state.scenario.cluster.names("client"):
            marks = path_marks([each for each in findings if each.step == step.number], node)
            step.trees.append(changed_tree(step.before, after, node, marks, step.interrupted))
        most = _MOST_CALLS_AT_A_FINDING if step.findings else _MOST_CALLS
        step.calls, step.call_count = call_rows(calls, step.began, ended + 1e-6, state, most)
    # Starting the cluster can take longer than all the steps, so the axis leaves it out.
    axis = Axis(steps[min(1, len(steps) - 1)].began, state.time)
    agents, lanes = timeline.agent_lanes(axis, reader.agents, state), timeline.call_lanes(axis, calls, state)
    return CaseDetails(error_message, state.scenario.description, steps, axis, agents, lanes, state.plan)


class _Reader:
    """Reads a history, and keeps the records that it has read so far if the file turns out to be damaged."""

    def __init__(self) -> None:
        self.state: State | None = None
        self.steps: list[StepDetails] = []
        self.agents: list[AgentChanged] = []

    def read(self, path: Path) -> None:
        for record in file.read_history(path):
            if isinstance(record, CaseBegan):
                self.state = State(record)
            elif self.state:
                if isinstance(record, StepBegan):
                    self.steps.append(self._step(record, self.state))
                elif isinstance(record, AgentChanged):
                    self.agents.append(record)
                    if record.event == "rebooted":
                        self._note_mounts(HostSeen(node=record.node))
                elif isinstance(record, HostSeen):
                    self._note_mounts(record)
                elif isinstance(record, Answered):
                    for step in self.steps:
                        if step is self.steps[-1] or step.number == record.planned.number:
                            step.answers[record.planned.number] = record.samples
                self.state.take(record)

    def _note_mounts(self, host: HostSeen) -> None:
        if self.steps and (before := self.steps[-1].before.hosts.get(host.node)):
            gone = {each.path for each in before.mounts} - {each.path for each in host.mounts}
            self.steps[-1].interrupted |= {(host.node, path) for path in gone}

    def _step(self, record: StepBegan, state: State) -> StepDetails:
        number, title = (None, "the last observation") if self.steps else (0, "start the cluster")
        if record.planned:
            number, title = record.planned.number, state.plan.describe(record.planned)
        return StepDetails(number, title, record.time, state.now)
