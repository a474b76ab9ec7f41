"""Writes to the terminal. An interactive terminal gets live progress, and a pipe gets plain lines."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from rich.console import Console
from rich.progress import (
    BarColumn,
    DownloadColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)
from rich.table import Column
from rich.text import Text

from mountproof.plural import counted
from mountproof.report.text import printable

_STYLES = {
    "GO": "bold green",
    "GO IF YOU [A-Z ]+?(?=  )": "bold yellow",
    "DON'T GO( YET)?": "bold red",
    "NO FINDING": "bold green",
    "[0-9]+ FINDINGS?": "bold red",
    "UP": "bold blue",
    "PASS": "bold green",
    "KNOWN-BUG": "bold yellow",
    "UNEXPECTED-PASS": "bold magenta",
    "FAIL": "bold red",
    "ERROR": "bold red",
    "VARIES": "bold magenta",
    "SKIP": "dim",
    "UNSUPPORTED": "bold cyan",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Discard further output when the reader has gone, as with `| head`.

        The run goes on to its usual exit status.
        """
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


class Display:
    def __init__(self, *, stderr: bool = False, is_brief: bool = False) -> None:
        """With `stderr`, all output goes to standard error, which leaves standard output free for a program to read.

        A brief display has only the answer on standard output.
        """
        self._is_brief = is_brief
        self._out = _Console(highlight=False, soft_wrap=True, stderr=stderr)
        self._err = _Console(highlight=False, soft_wrap=True, stderr=True)
        self._lock = threading.Lock()
        self._live: Progress | None = None
        self._rows: dict[str, TaskID] = {}
        self._next_forecast = 0.0

    def show(self, lines: Iterable[str]) -> None:
        if not self._is_brief:
            self.answer(lines)

    def tell(self, line: str) -> None:
        """Show a line that even a brief display does not leave out."""
        if self._is_brief:
            self.note(line)
        else:
            self.answer([line])

    def answer(self, lines: Iterable[str]) -> None:
        texts = [Text(printable(line)) for line in lines]
        if not texts:
            return
        text = Text("\n").join(texts)
        for verdict, style in _STYLES.items():
            text.highlight_regex(rf"(?m)^{verdict}(?= )", style)
        text.highlight_regex(r"✗.*", "bold red")
        self._out.print(text)

    def note(self, line: str) -> None:
        """Show a line that is not a result, such as a warning."""
        console = self._out if self._live and self._err.is_terminal else self._err
        console.print(Text(printable(line), style="dim"))

    def log(self, line: str) -> None:
        """Show one line of a case's `harness.log`."""
        self.note(line)

    @contextlib.contextmanager
    def downloads(self) -> Iterator[None]:
        columns = (_text_column(), BarColumn(), DownloadColumn())
        with self._showing(Progress(*columns, console=self._err, transient=True)):
            yield

    def download(self, label: str, done: int, total: int | None) -> None:
        if label not in self._rows:
            self.note(f"downloading {label}")
        self._update(label, label, completed=done, total=total)

    @contextlib.contextmanager
    def counting(self) -> Iterator[Callable[[str, int, int], None]]:
        """Yield a function that moves a bar, given what is counted, how much is done, and how much there is."""
        columns = (BarColumn(), MofNCompleteColumn(), _text_column())
        with self._showing(Progress(*columns, console=self._err, transient=True)):
            yield lambda what, done, total: self._update("", what, completed=done, total=total)

    @contextlib.contextmanager
    def cases(self) -> Iterator[None]:
        columns = (SpinnerColumn(), TimeElapsedColumn(), _text_column())
        with self._showing(Progress(*columns, console=self._out, transient=True, refresh_per_second=4)):
            yield

    def busy(self, key: str, text: str) -> None:
        self._update(key, text, completed=0, total=None)

    def remaining(self, text: str) -> None:
        """A terminal keeps the forecast in view, and a log gets it once a minute."""
        if self._live:
            self.busy("", text)
        elif time.monotonic() >= self._next_forecast:
            self._next_forecast = time.monotonic() + 60
            self.note(text)

    def done(self, key: str) -> None:
        with self._lock:
            row = self._rows.pop(key, None)
            if self._live and row is not None:
                self._live.remove_task(row)

    @contextlib.contextmanager
    def _showing(self, progress: Progress) -> Iterator[None]:
        if not progress.console.is_interactive:
            yield
            return
        self._live, self._rows = progress, {}
        try:
            with progress:
                yield
        finally:
            self._live, self._rows = None, {}

    def _update(self, key: str, text: str, *, completed: int, total: int | None) -> None:
        with self._lock:
            if key not in self._rows:
                self._rows[key] = self._live.add_task("", total=None) if self._live else TaskID(0)
            if self._live:
                self._live.update(self._rows[key], description=printable(text), completed=completed, total=total)


def _text_column() -> TextColumn:
    return TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, overflow="ellipsis"))


_FIRST_AFTER = 60.0
"""Seconds before the first forecast. A short run needs none."""
_FIRST_SHARE = 0.03
"""The share of the work that must have ended first. Until then, most of the time went to cases that still run."""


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
        if self._total - rest < _FIRST_SHARE * self._total:
            return None
        seconds = min((now - self._began) * rest / (self._total - rest), self._until - now)
        left = f"about {counted(round(seconds / 60), 'minute')}" if seconds >= 45 else "under a minute"
        return f"{self._count - len(self._waiting)} of {self._count} cases have ended, with {left} to go"
