"""Takes from an agent's log its warnings and errors, and packs the whole log for the page's search."""

import base64
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import regex

_STAMP = regex.compile(rb"^ *(\d{4}-\d\d-\d\dT(\d\d:\d\d:\d\d\.\d+)(?:Z|[+-]\d\d:?\d\d)) ", regex.M | regex.REVERSE)
_ALARMS = (b"[ERROR]", b"[WARN]", b"panic", b"fatal error")
POLLING = b"http: request complete: method=GET"
"""Most of a log is these lines, which only record that mountproof observed the cluster."""


@dataclass(frozen=True)
class Alarm:
    """A WARN or ERROR line, or the first line of a panic."""

    file: str
    time: float
    clock: str
    text: str


def alarms_in(name: str, log: bytes) -> Iterator[Alarm]:
    for start in sorted({log.rfind(b"\n", 0, at) + 1 for word in _ALARMS for at in _places(word, log)}):
        end = log.find(b"\n", start) % (len(log) + 1)
        # A line with no time, such as one of a stack trace, has that of the line before it.
        stamp = _STAMP.search(log, 0, end)
        text = log[max(start, stamp.end()) if stamp else start : end].decode(errors="replace").rstrip()
        yield Alarm(name, _seconds(stamp[1].decode()), stamp[2].decode(), text) if stamp else Alarm(name, 0, "", text)


def _places(word: bytes, log: bytes) -> Iterator[int]:
    at = -1
    while (at := log.find(word, at + 1)) >= 0:
        yield at


def _seconds(stamp: str) -> float:
    try:
        # The log has whole milliseconds, so a line may be stamped just before the step that it belongs to.
        return datetime.fromisoformat(stamp).timestamp() + 0.001
    except ValueError:
        return 0.0


def packed(log: bytes) -> str:
    """Return the log deflated and in Base64. The polling lines are left empty, so the others keep their numbers."""
    kept = b"\n".join([b"" if POLLING in line else line for line in log.split(b"\n")])
    return base64.b64encode(zlib.compress(kept, 1)).decode()
