"""Chooses the machine for each cluster."""

import threading
from collections import Counter
from collections.abc import Mapping


class Balancer:
    def __init__(self, capacities: Mapping[str, int]) -> None:
        self.capacity = sum(capacities.values())
        self._capacities = dict(capacities)
        self._running: Counter[str] = Counter()
        self._taken: Counter[str] = Counter()
        self._failed: set[str] = set()
        self._lock = threading.Lock()

    def acquire(self) -> str:
        """The least busy for its size. Among equals they take turns, so that each is tested even with one job."""
        with self._lock:
            name = min(
                self._capacities,
                key=lambda name: (
                    name in self._failed,
                    self._running[name] / self._capacities[name],
                    self._taken[name],
                ),
            )
            self._running[name] += 1
            self._taken[name] += 1
            return name

    def release(self, name: str) -> None:
        with self._lock:
            self._running[name] -= 1

    def mark_failed(self, name: str) -> None:
        """A machine that is down is always the least busy, and would get every case that is left."""
        with self._lock:
            self._failed.add(name)
