"""The scenario's own steps got what they expect, in time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mountproof.checks.base import Check, Violation
from mountproof.checks.expectation import assertions, deployments, jobs, nodes
from mountproof.checks.expectation.answers import judge_answer, rule_of_answer
from mountproof.checks.expectation.registry import rule_of, unmet
from mountproof.checks.expectation.unawaited import Unawaited
from mountproof.history.records import Answered, Observation, Record, StepBegan
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps.base import Expectation, Wait
from mountproof.scenario.steps.jobs import Settle
from mountproof.scenario.steps.nodes import ClientsReady, PluginHealthy

__all__ = ["Expectations", "assertions", "deployments", "jobs", "nodes"]  # Importing these registers their waits.

_STILL_WATCHING = Rule("expectation", "watch", "expectation", math.inf, "")
"""Keeps a step from settling early. It never becomes a finding, so it is not among `RULES`."""


class Expectations(Check):
    def __init__(self) -> None:
        self._answers: dict[int | None, list[Violation]] = {}
        self._answer_rules: set[Rule] = set()
        self._met_at: float | None = None
        self._unmet: list[Violation] = []
        """What the current step still waited for at the latest observation."""
        self._unawaited = Unawaited()
        self._is_last_observation = False

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan):
            self._unawaited.note_step(record.planned, state, {each.subject for each in self._unmet})
            self._is_last_observation = record.planned is None and state.number > 0 and not record.by_hand
            self._met_at, self._unmet = None, []
            self._answers.clear()
        elif isinstance(record, Answered):
            wrong = [replace(each, expected_by=record.planned) for each in judge_answer(record)]
            self._answers[record.planned.number] = wrong
            self._answer_rules.add(rule_of_answer(record.planned.step))
            if wrong:
                self._unawaited.note_refusal(record.planned)
        elif isinstance(record, Observation):
            self._unawaited.note_observation(state)

    def violations(self, state: State) -> Iterator[Violation]:
        for violations in self._answers.values():
            yield from violations
        if self._is_last_observation or isinstance(state.step, Settle):
            yield from self._unawaited.violations(state)
            if self._unawaited.is_busy(state):
                yield Violation(_STILL_WATCHING, "", "an allocation is still being placed, started or stopped")
        elif not self._answers.get(state.number):  # What Nomad refused will not come about.
            self._unmet = self._own(state)
            for each in self._unmet:
                yield replace(each, instance=f"{state.number} {each.instance}", expected_by=state.planned)

    def judged(self, state: State) -> set[Rule]:
        waited = set(map(rule_of, state.step.waits_for() if state.step else ()))
        return self._answer_rules | (waited if state.plan.has_plugin else waited - {rules.EXPECTED_PLUGIN})

    def gaps(self, state: State) -> Iterator[str]:
        return self._unawaited.gaps(state) if self._is_last_observation else iter(())

    def _own(self, state: State) -> list[Violation]:
        step = state.step
        watch = step.throughout if isinstance(step, Expectation) and step.throughout else 0.0
        if (step and not step.waits) or (self._met_at is not None and not watch):
            return []
        violations = [each for wait in _waits(state) for each in unmet(wait, state)]
        if self._met_at is None:
            if violations:
                return violations
            self._met_at = state.time
        if violations:
            return [each.with_grace(rules.AT_ONCE) for each in violations]
        watching = state.time - self._met_at < watch * state.case.time_scale
        return [Violation(_STILL_WATCHING, "", "it must stay so for a while")] if watching else []


def _waits(state: State) -> Sequence[Wait]:
    if state.step:
        return state.step.waits_for()
    return [] if state.number else [PluginHealthy() if state.plan.has_plugin else ClientsReady()]
