"""Writes a case's `harness.log`, which says what the harness started, asked and waited for."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mountproof.checks.judge import Judge
from mountproof.history.records import AgentChanged, DriverSeen, Observation, Record, StepBegan

NAME = "harness.log"
_LONGEST_MESSAGE = 4000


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


class ProgressLog:
    """Logs what the history's records mean for the case: its steps, what each one waits for, and the findings."""

    def __init__(self, log: logging.Logger, judge: Judge) -> None:
        self._log = log
        self._judge = judge
        self._waiting: list[str] = []
        self._slow = ""
        self._findings = 0
        self._started = False
        log.info("case %s, %s", judge.state.scenario.name, judge.state.plan.describe_versions())

    def note(self, record: Record) -> None:
        """Take a record that the judge has just taken."""
        match record:
            case StepBegan():
                self._waiting = []
                self._log.info("%s", self._describe_step(record))
                self._started = True
            case AgentChanged(event="stopped" | "rebooted" | "died" | "panicked"):
                detail = f": {record.detail}" if record.detail else ""
                self._log.info("the agent on %s %s%s", record.node, record.event, detail)
            case DriverSeen():
                capabilities = ", ".join(record.capabilities) or "no optional capability"
                self._log.info("the CSI driver is %s %s, with %s", record.name, record.version, capabilities)
            case Observation():
                self._note_observation(record)

    def _describe_step(self, record: StepBegan) -> str:
        if record.planned:
            return f"step {record.planned.number}: {self._judge.state.plan.describe(record.planned)}"
        if record.by_hand:
            return "paused, until a command takes the cluster down"
        return "making the last observation" if self._started else "starting the agents, the plugin and the volumes"

    def _note_observation(self, record: Observation) -> None:
        if record.slow and record.slow != self._slow:
            self._log.info("not judging deadlines, because %s", record.slow)
        for finding in self._judge.findings[self._findings :]:
            self._log.info("found %s: %s", finding.full_rule, finding.violation.message)
        if self._judge.waiting and self._judge.waiting != self._waiting:
            self._log.info("waiting, because %s", "; ".join(self._judge.waiting))
        self._slow, self._findings, self._waiting = record.slow, len(self._judge.findings), self._judge.waiting


class _RedactingFormatter(logging.Formatter):
    """Starts each message with its time in UTC, in the format of Nomad's own logs."""

    converter = staticmethod(time.gmtime)
    default_time_format = "%Y-%m-%dT%H:%M:%S"
    default_msec_format = "%s.%03dZ"

    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__()
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        # A long message is cut only after it is redacted, since half of a secret would not be recognized.
        text = self._redact(record.getMessage())[:_LONGEST_MESSAGE]
        # Further lines are indented, so that text from Nomad or from a user cannot pass for a message of its own.
        message = "\n    ".join(text.splitlines())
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
