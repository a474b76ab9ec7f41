"""Finds the function that judges a wait, and the rule that it judges, by the wait's class."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from mountproof.checks.base import Violation
from mountproof.history.state import State
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps.base import Wait

_Judge = TypeVar("_Judge", bound=Callable[[Any, State], Iterator[Violation]])

JUDGES: dict[type[Wait], tuple[Rule, Callable[[Any, State], Iterator[Violation]]]] = {}


def judges(kind: type[Wait], rule: Rule) -> Callable[[_Judge], _Judge]:
    """Registers the function that yields what keeps such a wait from being over."""

    def register(function: _Judge) -> _Judge:
        JUDGES[kind] = (rule, function)
        return function

    return register


def unmet(wait: Wait, state: State) -> Iterator[Violation]:
    """What keeps the wait from being over. It yields nothing once the condition holds."""
    return JUDGES[type(wait)][1](wait, state)


def rule_of(wait: Wait) -> Rule:
    return JUDGES[type(wait)][0]
