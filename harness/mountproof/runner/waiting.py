"""Waits for what the harness itself needs. What Nomad owes is waited for by the judge."""

import time
from collections.abc import Callable, Iterator

from mountproof.errors import HarnessError
from mountproof.nomad.transport import Unanswered

SHORTEST_PAUSE = 0.06
LONGEST_PAUSE = 0.6
_LONGEST_IN_A_START = 0.2


class WaitTimedOut(HarnessError):
    """A wait ran out."""


def pauses(longest: float = LONGEST_PAUSE) -> Iterator[float]:
    """Short at first, when things tend to happen, and cheap in a long wait."""
    pause = SHORTEST_PAUSE
    while True:
        yield pause
        pause = min(pause * 1.6, longest)


def wait_until(what: str, condition: Callable[[], object], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for pause in pauses(_LONGEST_IN_A_START):
        try:
            if seen := condition():
                return
        except Unanswered as error:
            seen = error
        if time.monotonic() > deadline:
            raise WaitTimedOut(f"waited {seconds:g} s for {what}" + (f"; last seen: {seen}" if seen else ""))
        time.sleep(pause)
