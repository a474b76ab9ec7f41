"""What a recogniser is, and what it returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass

from mountproof.bugs.place import Place
from mountproof.history.calls import Call


@dataclass(frozen=True)
class Cause:
    """One time that a bug struck, with the records that prove it."""

    time: float
    evidence: Sequence[str]
    """Two or three short statements, in the order in which they happened."""
    _: KW_ONLY
    calls: Sequence[Call] = ()
    """The calls that the bug made wrong. A finding about one of them is the bug itself."""
    harmed: frozenset[str] = frozenset()
    """The allocations, staging paths and volumes that it left broken. A finding about them follows from it."""
    lost: str = ""
    """The field that those calls lack, if that is what is wrong with them."""
    is_the_finding: bool = False
    """Whether the recogniser has looked at the finding, and found it to be the bug itself."""


Recogniser = Callable[[Place], Iterator[Cause]]
"""States a bug's cause as a pattern of events, with no version number. When in doubt, it yields nothing."""

RECOGNISERS: dict[str, Recogniser] = {}
"""By the ID of a bug of the catalogue."""


IN_AUDITS: dict[str, Recogniser] = {}
"""Those that find the cause in the mounts as they stand, since an audit sees no calls and no restarts."""


def recognises(bug: str, among: dict[str, Recogniser] = RECOGNISERS) -> Callable[[Recogniser], Recogniser]:
    def register(recogniser: Recogniser) -> Recogniser:
        among[bug] = recogniser
        return recogniser

    return register
