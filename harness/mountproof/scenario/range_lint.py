"""Finds the ranges of a scenario that can't mean what their author meant.

This is no part of validating a range, because a saved history must open whatever ranges its scenario had.
"""

from collections.abc import Iterator

from mountproof.scenario.document import Keys
from mountproof.scenario.model import Scenario
from mountproof.scenario.ranges import Condition, PlainRange, describe_range, is_empty, range_warning


def _ranges(scenario: Scenario) -> Iterator[tuple[Keys, PlainRange]]:
    conditions: dict[Keys, Condition | None] = {("requires",): scenario.requires}
    conditions |= {("known_bugs", index): bug for index, bug in enumerate(scenario.known_bugs)}
    for phase, index, step in scenario.all_steps():
        conditions |= {(phase, index, "when"): step.when, (phase, index, "unless"): step.unless}
    for keys, condition in conditions.items():
        if condition:
            yield from (((*keys, key), wanted) for key, wanted in condition.ranges().items())


def range_problems(scenario: Scenario) -> list[tuple[Keys, str]]:
    """An error for each range that no version is in, with the keys that lead to the range."""
    hint = "a comma means `and`, so write alternatives as a list"
    return [
        (keys, f"{keys[-1]}: no version is in the range `{describe_range(wanted)}`; {hint}")
        for keys, wanted in _ranges(scenario)
        if is_empty(wanted)
    ]


def range_warnings(scenario: Scenario) -> list[tuple[Keys, str]]:
    """A warning for each range that is valid and probably a mistake, with the keys that lead to the range."""
    return [
        (keys, f"{keys[-1]}: {warning}") for keys, wanted in _ranges(scenario) if (warning := range_warning(wanted))
    ]
