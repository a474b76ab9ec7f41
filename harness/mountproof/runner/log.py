"""Writes a case's `harness.log`, which says what the harness started, asked and waited for."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

NAME = "harness.log"


def open_log(folder: Path, redact: Callable[[str], str], echo: Callable[[str], None] | None = None) -> logging.Logger:
    """Return the logger of one case. Each message is redacted, written to the file, and passed to `echo`."""
    # `getLogger` would keep the logger of every case for as long as the process lives.
    log = logging.Logger(str(folder), logging.INFO)
    log.addHandler(_FileHandler(folder / NAME, "w", encoding="utf-8", errors="replace"))
    if echo:
        log.addHandler(_EchoHandler(echo))
    for handler in log.handlers:
        handler.setFormatter(_RedactingFormatter(redact))
    return log


def close_log(log: logging.Logger) -> None:
    for handler in log.handlers:
        with suppress(OSError):
            handler.close()


class _RedactingFormatter(logging.Formatter):
    """Starts each message with its time in UTC, in the format of Nomad's own logs."""

    converter = staticmethod(time.gmtime)
    default_time_format = "%Y-%m-%dT%H:%M:%S"
    default_msec_format = "%s.%03dZ"

    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__()
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        # Further lines are indented, so that text from Nomad or from a user cannot pass for a message of its own.
        message = "\n    ".join(self._redact(record.getMessage()).splitlines())
        return f"{self.formatTime(record)} {message}"


class _FileHandler(logging.FileHandler):
    def emit(self, record: logging.LogRecord) -> None:
        # A full disk is reported by the next write to the history. `logging` would print a traceback for each line.
        with suppress(OSError):
            if self.stream:
                self.stream.write(self.format(record) + "\n")
                self.stream.flush()


class _EchoHandler(logging.Handler):
    def __init__(self, echo: Callable[[str], None]) -> None:
        super().__init__()
        self._echo = echo

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A closed terminal must not interrupt a case, least of all during its cleanup.
            for line in self.format(record).splitlines():
                self._echo(line)
