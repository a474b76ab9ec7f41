"""Writes a case's folder as the case runs, and shows each record to the judge."""

import threading
import time
from collections.abc import Iterable
from pathlib import Path

from mountproof.checks.judge import Judge
from mountproof.history import file
from mountproof.history.records import CaseBegan, CaseEnded, Outcome, Record
from mountproof.plan.listing import format_plan

REDACTED = "<redacted>"
_SHORTEST_SECRET = 4
"""Anything shorter is found in too much else."""


class Recorder:
    def __init__(self, case: CaseBegan, folder: Path) -> None:
        self.judge = Judge(case)
        self.folder = folder
        self.machine: str | None = None
        self._secrets: set[str] = set()
        self._started = time.monotonic()
        self._epoch = time.time() - self._started
        self._lock = threading.Lock()
        self.save("plan.txt", format_plan(case.plan))
        self._history = (folder / file.NAME).open("w", encoding="utf-8", errors="replace", buffering=1)
        file.append(self._history, case)

    def set_clock(self, now: float) -> None:
        """From here on, times are the hosts', as those of the plugin's journal and of Nomad are."""
        self._epoch = now - time.monotonic()

    def now(self) -> float:
        return round(self._epoch + time.monotonic(), 4)

    def record(self, record: Record) -> None:
        with self._lock:
            file.append(self._history, record)
            self.judge.take(record)

    def keep_secret(self, values: Iterable[str]) -> None:
        self._secrets = self._secrets | {value for value in values if len(value) >= _SHORTEST_SECRET}

    def redact(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
        return text

    def save(self, name: str, text: str, *, append: bool = False) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a" if append else "w", encoding="utf-8", errors="replace") as out:
            out.write(self.redact(text))

    def end(self, outcome: Outcome, reason: str | None = None) -> None:
        seconds = round(time.monotonic() - self._started, 1)
        ended = CaseEnded(seconds=seconds, outcome=outcome, reason=reason and self.redact(reason), machine=self.machine)
        self.judge.take(ended)
        with self._history:
            file.append(self._history, ended)
