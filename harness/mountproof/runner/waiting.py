"""Waits for what the harness itself needs. What Nomad is expected to do is waited for by the judge."""

import logging
import time
from collections.abc import Callable, Iterator

from mountproof.errors import HarnessError
from mountproof.nomad.transport import Unanswered

SHORTEST_PAUSE = 0.06
LONGEST_PAUSE = 0.6
_LONGEST_STARTUP_PAUSE = 0.2


class WaitTimedOut(HarnessError):
    """A condition was not met by its deadline."""


def pauses(longest: float = LONGEST_PAUSE) -> Iterator[float]:
    """Yield pauses that are short at first, when things tend to happen, and grow so that a long wait costs little."""
    pause = SHORTEST_PAUSE
    while True:
        yield pause
        pause = min(pause * 1.6, longest)


def wait_until(what: str, condition: Callable[[], object], seconds: float, log: logging.Logger) -> None:
    """Poll until `condition` returns a true value. An agent that does not answer counts as "not yet"."""
    began = time.monotonic()
    log.info("waiting up to %g s for %s", seconds, what)
    for pause in pauses(_LONGEST_STARTUP_PAUSE):
        try:
            if seen := condition():
                log.info("waited %.2f s for %s", time.monotonic() - began, what)
                return
        except Unanswered as error:
            seen = error
        if time.monotonic() > began + seconds:
            timeout = WaitTimedOut(f"waited {seconds:g} s for {what}" + (f"; last seen: {seen}" if seen else ""))
            log.info("gave up, having %s", timeout)
            raise timeout
        time.sleep(pause)
