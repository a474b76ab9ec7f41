"""Folds a history through the checks: says when a step has settled, and what has been found."""

import math

from mountproof.checks.agents import Agents
from mountproof.checks.base import Check, Violation
from mountproof.checks.claims import Claims
from mountproof.checks.continuity import Continuity
from mountproof.checks.data import DataIntegrity
from mountproof.checks.deadlines import Deadlines
from mountproof.checks.expectation import Expectations
from mountproof.checks.finding import Finding
from mountproof.checks.isolation import Isolation
from mountproof.checks.mounts import Mounts
from mountproof.checks.protocol import Protocol
from mountproof.history.records import Answered, CaseBegan, CaseEnded, Observation, Record, StepBegan
from mountproof.history.state import State
from mountproof.plan.model import PlannedStep
from mountproof.scenario.ranges import Running
from mountproof.scenario.rules import AT_ONCE, CLEANUP, SEEN_TWICE
from mountproof.scenario.steps.base import Action
from mountproof.scenario.vocabulary import ATTACH, DETACH, PUBLISH, STAGE, UNPUBLISH, UNSTAGE

CHECKS: tuple[type[Check], ...] = (Isolation, Mounts, Claims, Continuity, DataIntegrity, Protocol, Agents, Expectations)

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


class Judge:
    def __init__(self, case: CaseBegan) -> None:
        self.state = State(case)
        self.findings: list[Finding] = []
        self.visited: list[tuple[PlannedStep | None, Running]] = []
        """Each step that was judged, with the versions that ran at its end."""
        self.waiting: list[str] = []
        """What keeps the current step from settling."""
        self.inconclusive: str | None = None
        """Why a deadline could not be judged, if one could not. The case is then an `error`."""
        self.ended: CaseEnded | None = None
        self._checks = [check() for check in CHECKS]
        self._deadlines = Deadlines(case.time_scale)
        self._reported: set[Key] = set()
        self._since: dict[Key, float] = {}
        self._left_running = False
        self._clean_observations = 0
        self._observations = 0
        self._own_wait_over: float | None = None

    @property
    def settled(self) -> bool:
        # The witnesses are asked in turn, so one clean observation may have missed what had just begun.
        return self._clean_observations >= 2

    @property
    def in_flight(self) -> bool:
        """The scenario itself keeps Nomad from finishing, so only the rules for every moment are judged."""
        state = self.state
        failing = any(
            fault.error and fault.times is None and fault.rpc in _NEEDED_TO_CLEAN_UP for fault in state.intent.faults
        )
        return self._left_running or failing or any(call.gate for call in state.open_calls.values())

    def take(self, record: Record) -> None:
        self.state.take(record)
        self._deadlines.note(record, self.state)
        for check in self._checks:
            check.note(record, self.state)
        if isinstance(record, StepBegan):
            step = self.state.step
            waits = step is None or step.waits
            self._left_running = not waits or (self._left_running and step is not None and not isinstance(step, Action))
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
        violations = {
            (violation.rule.check, violation.rule.name, violation.subject, violation.instance): violation
            for check in self._checks
            for violation in check.violations(state)
        }
        violations = {key: violation for key, violation in violations.items() if key not in self._reported}
        if seconds := self._deadlines.stood_still:
            self.inconclusive = f"the cluster could not be seen for {seconds:.0f} s; {_REMEDY}"
            violations = {key: violation for key, violation in violations.items() if key[0] == "agents"}
        if self._own_wait_over is None and not any(key[0] == "expectation" for key in violations):
            self._own_wait_over = time
        if self.in_flight or self._own_wait_over is None:
            violations = {
                key: violation
                for key, violation in violations.items()
                if key[0] == "expectation" or violation.rule.grace in (AT_ONCE, SEEN_TWICE)
            }
        self._since = {key: self._since.get(key, time) for key in violations}
        self.waiting = [
            violation.message for key, violation in violations.items() if not self._counts(key, violation, time)
        ]
        if not self.in_flight and self._own_wait_over is not None:
            self.waiting += self._open_calls(self._own_wait_over, time)
        self._clean_observations = 0 if self.waiting or self._own_wait_over is None else self._clean_observations + 1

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
        self.findings.append(
            Finding(violation, state.number, state.planned, state.plan.running(builds, state.planned), state.now)
        )
        return True

    def _open_calls(self, since: float, time: float) -> list[str]:
        calls = [call for call in self.state.open_calls.values() if call.volume]
        outcome = self._deadlines.judge(since, CLEANUP, time) if calls else "missed"
        if outcome == "inconclusive":
            self.inconclusive = f"{self._deadlines.slow}; {_REMEDY}"
        return [] if outcome == "missed" else [f"a call to {call.rpc} is open" for call in calls]
