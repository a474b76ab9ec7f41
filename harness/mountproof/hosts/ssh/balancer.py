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
        """Choose the machine that is least busy for its size.

        Equal machines take turns, so that even one job tests each.
        """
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
        """Put a machine last.

        A machine that is down is always the least busy, and would otherwise get every later case.
        """
        with self._lock:
            self._failed.add(name)
