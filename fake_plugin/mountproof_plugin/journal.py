"""Writes STORE/journal.jsonl, which all of a cluster's plugin processes append to."""

import fcntl
import json
import time
from pathlib import Path


class Journal:
    def __init__(self, store: Path) -> None:
        self._path = store / "journal.jsonl"

    def record(self, event: str, **fields: object) -> None:
        """Append one line in one write."""
        with self._path.open("ab", buffering=0) as file:
            # The time is read under the lock, so that the order of the lines is the order of their times.
            fcntl.flock(file, fcntl.LOCK_EX)
            line = {"format": 1, "event": event, "time": time.time(), **fields}
            file.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")
