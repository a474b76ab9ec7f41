"""Writes STORE/journal.jsonl, which all of a cluster's plugin processes append to."""

import fcntl
import json
import time
from collections.abc import Mapping
from pathlib import Path

from mountproof_plugin.secret_tags import secret_tag


class Journal:
    def __init__(self, store: Path) -> None:
        self._path = store / "journal.jsonl"
        self._tag_key = store / "tag.key"

    def tags_of(self, secrets: Mapping[str, str]) -> dict[str, object]:
        """Return the journal's field for a request's secrets, if it has any and the harness has left a key."""
        if not secrets or not self._tag_key.exists():
            return {}
        key = self._tag_key.read_bytes()
        return {"secret_tags": {name: secret_tag(key, value) for name, value in sorted(secrets.items())}}

    def record(self, event: str, **fields: object) -> None:
        """Append one line in one write."""
        with self._path.open("ab", buffering=0) as file:
            # The time is read under the lock, so that the order of the lines is the order of their times.
            fcntl.flock(file, fcntl.LOCK_EX)
            line = {"format": 1, "event": event, "time": time.time(), **fields}
            file.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")
