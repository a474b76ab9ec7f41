"""The programs that a helper starts."""

import errno
import fcntl
import os
import select
import signal
import socket
import subprocess
import termios
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from mountproof.hosts import paths
from mountproof.hosts.inside.wire import OperationError, in_background, write_all


def _start(argv: list[str], env: dict[str, str], **options: Any) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(argv, env={"PATH": paths.PATH, **env}, cwd="/", start_new_session=True, **options)


def _signal_group(process: "subprocess.Popen[bytes]", number: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def run(argv: list[str], env: dict[str, str], timeout: float, data: bytes = b"") -> tuple[int | None, str, str]:
    stdin = subprocess.PIPE if data else subprocess.DEVNULL  # `nomad operator api` sends a POST if it is given a pipe.
    with _start(argv, env, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            stdout, stderr = process.communicate(data or None, timeout)
            status = process.poll()
        except subprocess.TimeoutExpired as expired:
            status = process.poll()  # It may have ended, and left a child that holds its output open.
            _signal_group(process, signal.SIGKILL)
            stdout, stderr = expired.stdout or b"", expired.stderr or b""
    return status, stdout.decode(errors="replace"), stderr.decode(errors="replace")


class Programs:
    """The programs that run in the background."""

    def __init__(self) -> None:
        self._started: dict[int, tuple[subprocess.Popen[bytes], threading.Thread]] = {}

    def spawn(self, argv: list[str], env: dict[str, str], log: str) -> int:
        Path(log).parent.mkdir(parents=True, exist_ok=True)
        with Path(log).open("ab") as output:
            process = _start(argv, env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        self._started[process.pid] = process, in_background(process.wait)
        return process.pid

    def wait(self, pid: int, timeout: float) -> int | None:
        if pid not in self._started:
            raise OperationError(f"no program was spawned with pid {pid} since this host started")
        process, waiter = self._started[pid]
        waiter.join(timeout)
        return process.returncode


class Terminal:
    """A program on a pseudo-terminal, as the endpoint of a channel."""

    def __init__(self, argv: list[str], env: dict[str, str], rows: int, columns: int) -> None:
        self._master, slave = os.openpty()
        try:
            termios.tcsetwinsize(slave, (rows, columns))
            self._process = _start(argv, env, stdin=slave, stdout=slave, stderr=slave, preexec_fn=_take_terminal)
        except BaseException:
            os.close(self._master)
            raise
        finally:
            os.close(slave)
        self._ended, alive = os.pipe()
        in_background(self._wait, alive)

    def recv(self, size: int, /) -> bytes:
        ready = select.poll()
        ready.register(self._master, select.POLLIN)
        ready.register(self._ended, select.POLLIN)
        ready.poll()
        # Poll again, because the program may have written and ended after the first poll checked the terminal.
        if self._master not in dict(ready.poll(0)):
            return b""
        try:
            return os.read(self._master, size)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return b""

    def sendall(self, data: bytes, /) -> None:
        write_all(self._master, data)

    def shutdown(self, how: int, /) -> None:
        if how == socket.SHUT_WR and self._process.returncode is None:
            _signal_group(self._process, signal.SIGHUP)

    def close(self) -> None:
        os.close(self._master)
        os.close(self._ended)

    def _wait(self, alive: int) -> None:
        self._process.wait()
        os.close(alive)


def _take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
