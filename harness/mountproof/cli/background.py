"""Runs the current command again in a background process, and shows that process's progress until it detaches."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mountproof.cli.display import Display
from mountproof.errors import HarnessError

_BACKGROUND_VARIABLE = "_MOUNTPROOF_BACKGROUND"
_EVENT_PREFIX = "\x1e"


def in_background() -> bool:
    return os.environ.pop(_BACKGROUND_VARIABLE, None) is not None


def launch(arguments: Sequence[str]) -> int:
    """Start the background process.

    Return 0 once it has detached, or its exit status if it ends before that. An interruption before then ends the
    background process too.
    """
    display = Display()
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "mountproof", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, _BACKGROUND_VARIABLE: "1", "PYTHONIOENCODING": "utf-8"},
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    )
    assert process.stdout is not None
    other_output = []
    try:
        with display.cases():
            for line in process.stdout:
                if not line.startswith(_EVENT_PREFIX):
                    other_output.append(line)
                    continue
                method, *values = json.loads(line[1:])
                if method == "detach":
                    return 0
                getattr(display, method)(*values)
    except BaseException:
        process.terminate()
        process.communicate()
        raise
    sys.stderr.writelines(other_output)
    if (status := process.wait()) < 0:
        raise HarnessError(f"the cluster's process was ended by signal {-status}")
    return status


class BackgroundDisplay(Display):
    """Sends the background process's output to the command that started it, as events on standard output."""

    def __init__(self) -> None:
        super().__init__()
        self.lines_since_detach: list[str] | None = None

    def show(self, lines: Iterable[str]) -> None:
        if self.lines_since_detach is None:
            self._send("show", list(lines))
        else:
            self.lines_since_detach += lines

    def note(self, line: str) -> None:
        self._send("note", line)

    def log(self, line: str) -> None:
        # The log ignores a broken pipe. `_send` would silence the pipe, and the next event would then not notice.
        print(_EVENT_PREFIX + json.dumps(["log", line]) + "\n", end="", flush=True)

    def busy(self, key: str, text: str) -> None:
        self._send("busy", key, text)

    def done(self, key: str) -> None:
        self._send("done", key)

    @contextlib.contextmanager
    def cases(self) -> Iterator[None]:
        yield

    downloads = cases

    def detach(self) -> None:
        """Tell the starting command that it may exit.

        If that command was killed, this raises, so no cluster stays up that the user was not told about.
        """
        self._send("detach")
        self.lines_since_detach = []
        self._silence()

    def _send(self, *event: Any) -> None:
        try:
            print(_EVENT_PREFIX + json.dumps(event) + "\n", end="", flush=True)  # One write, since other threads log.
        except BrokenPipeError:
            self._silence()
            raise

    def _silence(self) -> None:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            for stream in (sys.stdout, sys.stderr):
                os.dup2(nowhere.fileno(), stream.fileno())
