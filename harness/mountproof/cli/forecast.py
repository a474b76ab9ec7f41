"""Says how much longer a batch of cases will take."""

import time
from collections.abc import Callable, Mapping

from mountproof.plural import counted

_FIRST_AFTER = 60.0
"""Seconds before the first forecast. Until then, too few cases have ended to tell, and a short run needs none."""


class Forecast:
    def __init__(self, weights: Mapping[str, int], until: float, clock: Callable[[], float] = time.monotonic) -> None:
        """`weights` has the estimated length of each case, and no case starts after the time `until`."""
        self._waiting, self._count, self._total = dict(weights), len(weights), sum(weights.values())
        self._clock, self._began, self._until = clock, clock(), until

    def after(self, folder: str) -> str | None:
        """Count a case as ended. The rest are taken to go at the pace of those that have."""
        now = self._clock()
        if not self._waiting.pop(folder, None) or not self._waiting or now - self._began < _FIRST_AFTER:
            return None
        rest = sum(self._waiting.values())
        seconds = min((now - self._began) * rest / (self._total - rest), self._until - now)
        left = f"about {counted(round(seconds / 60), 'minute')}" if seconds >= 45 else "under a minute"
        return f"{self._count - len(self._waiting)} of {self._count} cases have ended, with {left} to go"
