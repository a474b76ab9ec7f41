"""Runs a command again in a process that outlives this one, and shows its progress until it lets go."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mountproof.cli.display import Display
from mountproof.errors import HarnessError

_MARK = "_MOUNTPROOF_BACKGROUND"
_EVENT = "\x1e"


def in_background() -> bool:
    return os.environ.pop(_MARK, None) is not None


def launch(arguments: Sequence[str]) -> int:
    """0 once the process has let go, or its exit status if it ends first. An interruption ends it too."""
    display = Display()
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "mountproof", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, _MARK: "1", "PYTHONIOENCODING": "utf-8"},
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    )
    assert process.stdout is not None
    complaints = []
    try:
        with display.cases():
            for line in process.stdout:
                if not line.startswith(_EVENT):
                    complaints.append(line)
                    continue
                method, *values = json.loads(line[1:])
                if method == "let_go":
                    return 0
                getattr(display, method)(*values)
    except BaseException:
        process.terminate()
        process.communicate()
        raise
    sys.stderr.writelines(complaints)
    if (status := process.wait()) < 0:
        raise HarnessError(f"the cluster's process was ended by signal {-status}")
    return status


class Relay(Display):
    """The display of the process in the background."""

    def __init__(self) -> None:
        super().__init__()
        self.since_letting_go: list[str] | None = None

    def show(self, lines: Iterable[str]) -> None:
        if self.since_letting_go is None:
            self._send("show", list(lines))
        else:
            self.since_letting_go += lines

    def note(self, line: str) -> None:
        self._send("note", line)

    def log(self, line: str) -> None:
        # The log ignores a broken pipe. `_send` would silence the pipe, and the next event would then not notice.
        print(_EVENT + json.dumps(["log", line]) + "\n", end="", flush=True)

    def busy(self, key: str, text: str) -> None:
        self._send("busy", key, text)

    def done(self, key: str) -> None:
        self._send("done", key)

    @contextlib.contextmanager
    def cases(self) -> Iterator[None]:
        yield

    downloads = cases

    def let_go(self) -> None:
        """If the command that started us was killed, this fails, and so no cluster stays that nobody was told of."""
        self._send("let_go")
        self.since_letting_go = []
        self._silence()

    def _send(self, *event: Any) -> None:
        try:
            print(_EVENT + json.dumps(event) + "\n", end="", flush=True)  # One write, since other threads log.
        except BrokenPipeError:
            self._silence()
            raise

    def _silence(self) -> None:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            for stream in (sys.stdout, sys.stderr):
                os.dup2(nowhere.fileno(), stream.fileno())
