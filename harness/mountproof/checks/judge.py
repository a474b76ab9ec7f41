"""Folds a history through the checks: says when a step has settled, and what has been found."""

from dataclasses import dataclass

from mountproof.checks.agents import Agents
from mountproof.checks.claims import Claims
from mountproof.checks.continuity import Continuity
from mountproof.checks.data import Data
from mountproof.checks.deadlines import Deadlines
from mountproof.checks.expectation import Expectations
from mountproof.checks.isolation import Isolation
from mountproof.checks.mounts import Mounts
from mountproof.checks.problem import AT_ONCE, CLEANUP, SEEN_TWICE, Check, Problem
from mountproof.checks.protocol import ATTACH, DETACH, PUBLISH, STAGE, UNPUBLISH, UNSTAGE, Protocol
from mountproof.history.records import Answered, CaseBegan, CaseEnded, Look, Record, StepBegan
from mountproof.history.state import Moment, State
from mountproof.plan.model import PlannedStep
from mountproof.scenario.ranges import Running
from mountproof.scenario.steps.base import Action
from mountproof.scenario.vocabulary import full_rule

CHECKS: tuple[type[Check], ...] = (Isolation, Mounts, Claims, Continuity, Data, Protocol, Agents, Expectations)

Key = tuple[str, str, str, str]
_NEEDED_TO_CLEAN_UP = {
    *(ATTACH, DETACH, STAGE, UNSTAGE, PUBLISH, UNPUBLISH),
    *(
        "Probe",
        "GetPluginInfo",
        "GetPluginCapabilities",
        "ControllerGetCapabilities",
        "NodeGetCapabilities",
        "NodeGetInfo",
    ),
}
_REMEDY = "if the machine is busy or slow, try fewer --jobs or a larger --time-scale"


@dataclass(frozen=True)
class Breach:
    """A problem that counts, with how things stood when it first did."""

    check: str
    problem: Problem
    step: int
    planned: PlannedStep | None
    running: Running
    """With only the client concerned, if there is one."""
    moment: Moment

    @property
    def full_rule(self) -> str:
        return full_rule(self.check, self.problem.rule)


class Judge:
    def __init__(self, case: CaseBegan) -> None:
        self.state = State(case)
        self.breaches: list[Breach] = []
        self.visited: list[tuple[PlannedStep | None, Running]] = []
        """Each step that was judged, with the versions that ran at its end."""
        self.waiting: list[str] = []
        """What keeps the current step from settling."""
        self.unfit: str | None = None
        """Why a deadline could not be judged. The case is then an error."""
        self.ended: CaseEnded | None = None
        self._checks = [check() for check in CHECKS]
        self._deadlines = Deadlines(case.time_scale)
        self._reported: set[Key] = set()
        self._since: dict[Key, float] = {}
        self._unawaited = False
        self._clear_looks = 0
        self._looks = 0
        self._own_wait_over: float | None = None

    @property
    def settled(self) -> bool:
        # The witnesses are asked in turn, so one clear look may have missed what had just begun.
        return self._clear_looks >= 2

    @property
    def in_flight(self) -> bool:
        """The scenario itself keeps Nomad from finishing, so only the rules for every moment are judged."""
        state = self.state
        failing = any(
            fault.error and fault.times is None and fault.rpc in _NEEDED_TO_CLEAN_UP for fault in state.intent.faults
        )
        return self._unawaited or failing or any(call.gate for call in state.open_calls.values())

    def take(self, record: Record) -> None:
        self.state.take(record)
        self._deadlines.note(record, self.state)
        for check in self._checks:
            check.note(record, self.state)
        if isinstance(record, StepBegan):
            step = self.state.step
            waits = getattr(step, "wait", True)
            self._unawaited = not waits or (self._unawaited and step is not None and not isinstance(step, Action))
            self._since, self._clear_looks, self._looks, self._own_wait_over = {}, 0, 0, None
        elif isinstance(record, Answered):
            self._clear_looks = 0
        elif isinstance(record, Look):
            self._look(record.time)
        elif isinstance(record, CaseEnded):
            self.ended = record

    def _look(self, time: float) -> None:
        state = self.state
        self.visited[len(self.visited) - bool(self._looks) :] = [
            (state.planned, state.plan.running(state.builds, state.planned))
        ]
        self._looks += 1
        problems = {
            (check.name, problem.rule, problem.subject, problem.instance): problem
            for check in self._checks
            for problem in check.problems(state)
        }
        problems = {key: problem for key, problem in problems.items() if key not in self._reported}
        if seconds := self._deadlines.stood_still:
            self.unfit = f"the cluster could not be seen for {seconds:.0f} s; {_REMEDY}"
            problems = {key: problem for key, problem in problems.items() if key[0] == Agents.name}
        if self._own_wait_over is None and not any(key[0] == Expectations.name for key in problems):
            self._own_wait_over = time
        if self.in_flight or self._own_wait_over is None:
            problems = {
                key: problem
                for key, problem in problems.items()
                if key[0] == Expectations.name or problem.patience in (AT_ONCE, SEEN_TWICE)
            }
        self._since = {key: self._since.get(key, time) for key in problems}
        self.waiting = [problem.message for key, problem in problems.items() if not self._counts(key, problem, time)]
        if not self.in_flight and self._own_wait_over is not None:
            self.waiting += self._open_calls(self._own_wait_over, time)
        self._clear_looks = 0 if self.waiting or self._own_wait_over is None else self._clear_looks + 1

    def _counts(self, key: Key, problem: Problem, time: float) -> bool:
        """Record the problem as a breach, if it has lasted too long."""
        state, since = self.state, self._since[key]
        if problem.patience == SEEN_TWICE:
            if since == time or self._deadlines.slow_at == time:
                return False
        elif problem.patience is not AT_ONCE:
            within = state.step.within if state.step and problem.rule != "watch" else None
            outcome = self._deadlines.judge(since, problem.patience if within is None else within, time)
            if outcome == "unfit":
                self.unfit = f"{problem.message}, but {self._deadlines.slow}; {_REMEDY}"
            elif outcome == "missed" and state.number == 0:
                self.unfit = f"the cluster did not come up: {problem.message}"
            if outcome != "missed" or state.number == 0:
                return False
        builds = state.builds
        if problem.node in builds and problem.node.startswith("client-"):
            builds = {
                node: build for node, build in builds.items() if node == problem.node or node.startswith("server-")
            }
        self._reported.add(key)
        self.breaches.append(
            Breach(key[0], problem, state.number, state.planned, state.plan.running(builds, state.planned), state.now)
        )
        return True

    def _open_calls(self, since: float, time: float) -> list[str]:
        calls = [call for call in self.state.open_calls.values() if call.volume]
        outcome = self._deadlines.judge(since, CLEANUP, time) if calls else "missed"
        if outcome == "unfit":
            self.unfit = f"{self._deadlines.slow}; {_REMEDY}"
        return [] if outcome == "missed" else [f"a call to {call.rpc} is open" for call in calls]
