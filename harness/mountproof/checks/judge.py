"""Folds a history through the checks: says when a step has settled, and what has been found."""

import math
from collections.abc import Callable
from dataclasses import replace

from mountproof.checks.agents import Agents
from mountproof.checks.alloc_dirs import AllocDirs
from mountproof.checks.attachments import Attachments
from mountproof.checks.base import Check, Violation
from mountproof.checks.claims import Claims
from mountproof.checks.continuity import Continuity
from mountproof.checks.data import DataIntegrity
from mountproof.checks.deadlines import Deadlines
from mountproof.checks.delivery import Delivery
from mountproof.checks.expectation import Expectations
from mountproof.checks.finding import Finding
from mountproof.checks.host_volumes import HostVolumes
from mountproof.checks.in_flight import Excuse, InFlight
from mountproof.checks.isolation import Isolation
from mountproof.checks.mounts import Mounts
from mountproof.checks.owed_records import OwedRecords
from mountproof.checks.protocol import Protocol
from mountproof.checks.records import Records
from mountproof.checks.sticky_claims import StickyClaims
from mountproof.history import driver_errors
from mountproof.history.records import Answered, CaseBegan, CaseEnded, Observation, Record, StepBegan
from mountproof.history.state import State
from mountproof.plan.model import GATE, PlannedStep
from mountproof.scenario.ranges import Running
from mountproof.scenario.rules import AT_ONCE, CLEANUP, EXPECTED_HELD, SEEN_TWICE

CHECKS: tuple[type[Check], ...] = (
    Isolation,
    Mounts,
    Claims,
    StickyClaims,
    Attachments,
    HostVolumes,
    AllocDirs,
    Continuity,
    DataIntegrity,
    Protocol,
    Delivery,
    Records,
    OwedRecords,
    Agents,
    Expectations,
)
_OF_THE_MOMENT = (Isolation, Mounts, Claims, Attachments, AllocDirs, DataIntegrity)

Key = tuple[str, str, str, str]
_REMEDY = "if the machine is busy or slow, try fewer --jobs or a larger --time-scale"


class Judge:
    def __init__(self, case: CaseBegan, sets_aside: Callable[[Finding, State], str | None]) -> None:
        """`sets_aside` gives the name under which a finding is dropped, or None to keep it."""
        self._sets_aside = sets_aside
        self.state = State(case)
        self.findings: list[Finding] = []
        self.set_aside: set[str] = set()
        self.visited: list[tuple[PlannedStep | None, Running]] = []
        """Each step that was judged, with the versions that ran at its end."""
        self.waiting: list[str] = []
        """What keeps the current step from settling."""
        self.pending: list[tuple[Violation, float]] = []
        """The violations that are in their grace period, each with the time when it began."""
        self.wrong: list[Violation] = []
        """Every violation at the latest observation, whether or not it is excused or has been reported."""
        self.inconclusive: str | None = None
        """Why a deadline could not be judged, if one could not. The case is then an `error`."""
        self.judged: set[str] = set()
        """The IDs of the rules that have had something to judge."""
        self.ended: CaseEnded | None = None
        self._checks = [check() for check in CHECKS]
        self._deadlines = Deadlines(case.time_scale)
        self._reported: set[Key] = set()
        self._since: dict[Key, float] = {}
        self._in_flight = InFlight()
        self._excused: list[tuple[Violation, Excuse]] = []
        self._clean_observations = 0
        self._observations = 0
        self._own_wait_over: float | None = None

    @property
    def settled(self) -> bool:
        # The witnesses are asked in turn, so one clean observation may have missed what had just begun.
        return self._clean_observations >= 2

    @property
    def missed_its_call(self) -> bool:
        """Whether a sweep's hold caught no call. Nothing has been upgraded by then, so that is not Nomad's fault."""
        unheld = [each for each in self.findings if each.rule is EXPECTED_HELD]
        return self.state.plan.point is not None and any(each.violation.subject == GATE for each in unheld)

    def gaps(self) -> list[str]:
        """What is left unjudged as the history stands."""
        excused = [f"not judged, since {excuse.cause}: {violation.message}" for violation, excuse in self._excused]
        return [*excused, *(gap for check in self._checks for gap in check.gaps(self.state))]

    def wrong_with_storage(self) -> list[Violation]:
        """What is wrong with the mounts, claims, attachments and data as they stand, however briefly it has been so."""
        checks = (check for check in self._checks if isinstance(check, _OF_THE_MOMENT))
        return [violation for check in checks for violation in check.violations(self.state)]

    def take(self, record: Record) -> None:
        self.state.take(record)
        self._deadlines.note(record, self.state)
        for check in self._checks:
            check.note(record, self.state)
        if isinstance(record, StepBegan):
            self._in_flight.note(record)
            self._since, self._clean_observations, self._observations, self._own_wait_over = {}, 0, 0, None
        elif isinstance(record, Answered):
            self._clean_observations = 0
        elif isinstance(record, Observation):
            self._observe(record.time)
        elif isinstance(record, CaseEnded):
            self.ended = record

    def _observe(self, time: float) -> None:
        state = self.state
        self.visited[len(self.visited) - bool(self._observations) :] = [
            (state.planned, state.plan.running(state.builds, state.planned))
        ]
        self._observations += 1
        violations = {violation.key: violation for check in self._checks for violation in check.violations(state)}
        self.wrong = list(violations.values())
        violations = {key: violation for key, violation in violations.items() if key not in self._reported}
        if seconds := self._deadlines.stood_still:
            self.inconclusive = f"the cluster could not be seen for {seconds:.0f} s; {_REMEDY}"
            violations = {key: violation for key, violation in violations.items() if key[0] == "agents"}
        if self._own_wait_over is None and not any(key[0] == "expectation" for key in violations):
            self._own_wait_over = time
        excuses = self._in_flight.excuses(state)
        violations = self._without_excused(violations, excuses)
        self.judged |= {rule.id for check in self._checks for rule in check.judged(state)}
        self._since = {key: self._since.get(key, time) for key in violations}
        self.pending = [
            (violation, self._since[key])
            for key, violation in violations.items()
            if not self._counts(key, violation, time)
        ]
        self.waiting = [violation.message for violation, _ in self.pending]
        if self._own_wait_over is not None:
            self.waiting += self._open_calls(self._own_wait_over, time, excuses)
        self._clean_observations = 0 if self.waiting or self._own_wait_over is None else self._clean_observations + 1

    def _without_excused(self, violations: dict[Key, Violation], excuses: list[Excuse]) -> dict[Key, Violation]:
        """A standing rule's grace period runs only once the step's own wait is over, and while nothing excuses it."""
        kept, self._excused = {}, []
        for key, violation in violations.items():
            if violation.rule.check == "expectation" or violation.rule.grace in (AT_ONCE, SEEN_TWICE):
                kept[key] = violation
            elif excuse := next((each for each in excuses if each.covers(violation)), None):
                self._excused.append((violation, excuse))
            elif self._own_wait_over is not None:
                kept[key] = violation
        return kept

    def _counts(self, key: Key, violation: Violation, time: float) -> bool:
        """Record the violation as a finding if it has outlasted its grace period, and say whether it has."""
        state, since = self.state, self._since[key]
        if violation.rule.grace == SEEN_TWICE:
            if since == time or self._deadlines.slow_at == time:
                return False
        elif violation.rule.grace is not AT_ONCE:
            within = state.step.within if state.step and violation.rule.grace != math.inf else None
            outcome = self._deadlines.judge(since, violation.rule.grace if within is None else within, time)
            if outcome == "inconclusive":
                self.inconclusive = f"{violation.message}, but {self._deadlines.slow}; {_REMEDY}"
            elif outcome == "missed" and state.number == 0:
                self.inconclusive = f"the cluster did not come up: {violation.message}"
            if outcome != "missed" or state.number == 0:
                return False
        builds = state.builds
        if violation.node in builds and violation.node.startswith("client-"):
            builds = {
                node: build for node, build in builds.items() if node == violation.node or node.startswith("server-")
            }
        self._reported.add(key)
        running = state.plan.running(builds, state.planned)
        finding = Finding(_with_driver_error(violation, state), state.number, state.planned, running, state.now, time)
        if name := self._sets_aside(finding, state):
            self.set_aside.add(name)
        else:
            self.findings.append(finding)
        return True

    def _open_calls(self, since: float, time: float, excuses: list[Excuse]) -> list[str]:
        calls = [
            call
            for call in self.state.open_calls.values()
            if call.volume
            and not any(each.concerns(self.state.now.volume_named(call.volume), call.node) for each in excuses)
        ]
        outcome = self._deadlines.judge(since, CLEANUP, time) if calls else "missed"
        if outcome == "inconclusive":
            self.inconclusive = f"{self._deadlines.slow}; {_REMEDY}"
        return [] if outcome == "missed" else [f"a call to {call.rpc} is open" for call in calls]


def _with_driver_error(violation: Violation, state: State) -> Violation:
    """Quote the driver's latest error about the finding's volume or job, or else its latest error in this step."""
    volumes = {
        violation.subject,
        *(volume for each in state.now.allocs_of(violation.subject) for volume, _ in state.now.requests_of(each)),
    }
    # A call out of order may be Nomad's reaction to an error, even if a retry has succeeded by the time it is judged.
    mended_since = state.began if violation.rule.check == "protocol" else math.inf
    for call in reversed(state.storage.own_failures(mended_since)):
        is_expected = violation.rule.check == "expectation" and call.began >= state.began
        if is_expected or state.now.volume_named(call.volume) in volumes:
            return replace(violation, message=f"{violation.message}; {driver_errors.worded(call, state.scenario)}")
    return violation
