"""Tells a deadline that Nomad missed from one that a slow machine or a planted fault made it miss."""

import math
from typing import Literal

from mountproof.history.records import Observation, PluginEvent, Record, StepBegan
from mountproof.history.state import State

PROMPT = 3.0
"""Seconds within which an agent or the plugin answers on a machine that is fit to judge on."""
STANDSTILL = 20.0
"""After a gap of this many seconds between observations, the servers' heartbeat grace of 30 s may have run out."""
LONGEST_BACKOFF = 60.0
STRETCH = 4
"""A slow observation restarts a deadline, but a wait ends after this many, unless a planted delay is longer."""


class Deadlines:
    def __init__(self, scale: float) -> None:
        self._scale = scale
        self.slow_at = 0.0
        self._disturbed_at = 0.0
        self._delayed_since = math.inf
        """When the oldest call that a fault is delaying began."""
        self._long_delay_at = 0.0
        self._failures: list[float] = []
        self.slow = ""
        """What last failed to answer promptly."""
        self._watched_at = math.inf
        self.stood_still = 0.0
        """For how many seconds the machine stood still. Nomad may then rightly end tasks, so judging must stop."""

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan):
            self._watched_at = record.time
        elif isinstance(record, Observation):
            away, self._watched_at = record.time - self._watched_at, record.time
            if record.slow:
                self.slow_at, self.slow = record.time, record.slow
                if away > STANDSTILL * self._scale:
                    self.stood_still = max(self.stood_still, away)
            self._delayed_since = math.inf
            for call in state.open_calls.values():
                if record.time < call.free_from < math.inf:
                    self._disturbed_at = record.time
                    self._delayed_since = min(self._delayed_since, call.began)
                elif record.time - call.free_from > PROMPT * self._scale:
                    self.slow_at, self.slow = record.time, f"the plugin has not answered a call to {call.rpc}"
        elif isinstance(record, PluginEvent) and record.injected:
            self._disturbed_at = record.time
            self._failures = [*self._failures[:1], record.time]

    def judge(self, since: float, grace: float, now: float) -> Literal["wait", "missed", "inconclusive"]:
        """A deadline is missed once it has run its whole length with nothing slow and no fault at work."""
        grace *= self._scale
        if self._failures and self._failures[-1] > since - LONGEST_BACKOFF:
            # Nomad doubles its pause after each failure, so the next try is about as far off as the first is past.
            grace += min(self._failures[-1] - self._failures[0], LONGEST_BACKOFF)
        if now - max(since, self.slow_at, self._disturbed_at) >= grace:
            return "missed"
        limit = since + STRETCH * grace + (LONGEST_BACKOFF if self._disturbed_at > since else 0)
        if self._delayed_since < limit:
            self._long_delay_at = now
        if now < max(limit, self._long_delay_at + grace):
            return "wait"
        return "inconclusive" if now - self.slow_at < grace else "missed"
