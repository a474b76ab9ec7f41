"""The scenario's own steps got what they expect, in time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mountproof.checks.base import Check, Violation
from mountproof.checks.expectation import assertions, jobs, nodes
from mountproof.checks.expectation.answers import judge_answer
from mountproof.checks.expectation.registry import unmet
from mountproof.history.records import Answered, Record, StepBegan
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.steps.base import Expectation, Wait
from mountproof.scenario.steps.nodes import PluginHealthy

__all__ = ["Expectations", "assertions", "jobs", "nodes"]  # Importing those modules registers their waits.

_STILL_WATCHING = rules.Rule("expectation", "watch", "expectation", math.inf, "")
"""Keeps a step with `throughout` from settling early. It never becomes a finding, so it is not among `RULES`."""


class Expectations(Check):
    def __init__(self) -> None:
        self._answers: dict[int | None, list[Violation]] = {}
        self._met_at: float | None = None

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan):
            self._met_at = None
            self._answers.clear()
        elif isinstance(record, Answered):
            self._answers[record.planned.number] = list(judge_answer(record))

    def violations(self, state: State) -> Iterator[Violation]:
        for violations in self._answers.values():
            yield from violations
        if not self._answers.get(state.number):  # What Nomad refused will not come about.
            yield from (replace(each, instance=str(state.number)) for each in self._own(state))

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
    starting = state.number == 0
    return [PluginHealthy()] if starting else []
