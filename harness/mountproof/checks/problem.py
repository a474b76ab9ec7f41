"""What a check is, and what it can say."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal

from mountproof.history.records import Record
from mountproof.history.state import State

AT_ONCE = None
"""The rule must hold at every moment."""
SEEN_TWICE = 0.0
"""The rule must hold at every moment, but spans hosts that are read in turn, so the next look must agree."""
CLEANUP = 15.0
"""Seconds for what Nomad does in the background, which takes under one in a healthy run."""

Level = Literal["must", "should"]


@dataclass(frozen=True)
class Problem:
    """A rule that does not hold now: broken, or not yet."""

    rule: str
    subject: str
    """A volume, a job, a node or a step. The same in every run."""
    message: str
    patience: float | None = AT_ONCE
    """How many seconds it may last before it is a finding."""
    node: str | None = None
    instance: str = ""
    """Tells a problem that persists from a new one with the same subject."""
    path: str | None = None
    """The mount to point at."""
    level: Level = "must"


class Check:
    """Pure. A rule holds when `problems` has nothing to say about it."""

    name: ClassVar[str]

    def note(self, record: Record, state: State) -> None:
        """Remember what later looks will need. The state has already taken the record."""

    def problems(self, state: State) -> Iterable[Problem]:
        raise NotImplementedError
