"""Finds the function that judges a wait, by the wait's class."""

from collections.abc import Iterator
from functools import singledispatch

from mountproof.checks.base import Violation
from mountproof.history.state import State
from mountproof.scenario.steps.base import Wait


@singledispatch
def unmet(wait: Wait, state: State) -> Iterator[Violation]:
    """What keeps the wait from being over. It yields nothing once the condition holds."""
    raise NotImplementedError(f"nothing judges the wait {type(wait).__name__}")
