"""The streams of supervisors that run on this machine."""

import os
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress

from mountproof.errors import HarnessError
from mountproof.hosts.inside import wire
from mountproof.hosts.link import TIMEOUT

_LAST_EXITS = 5.0
"""Seconds for supervisors that have closed their streams to finish exiting."""


class Starter:
    """The process that forks the supervisors. Each has a session of its own, so it outlives us and cleans up."""

    def __init__(self, argv: Sequence[str]) -> None:
        try:
            self.socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                self._process = subprocess.Popen(
                    argv,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    env={},
                    cwd="/",
                    start_new_session=True,
                )
        except OSError as error:
            raise HarnessError(f"could not start {argv[0]}: {error.strerror}") from error
        self._closing = threading.Lock()
        self._errors = b""

    def close(self) -> str:
        """End it after its supervisors, and return what it wrote to stderr."""
        with self._closing:
            if self._process.returncode is None:
                self.socket.shutdown(socket.SHUT_RDWR)
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_LAST_EXITS)
                self._process.kill()
                self._errors = self._process.communicate()[1]
                self.socket.close()
        return self._errors.decode(errors="replace").strip()


class LocalStream:
    def __init__(self, starter: Starter) -> None:
        self._closing = threading.Lock()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (close() closes it)
        self._socket, stream = socket.socketpair()
        self._socket.settimeout(None)
        self._alive, caller = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._alive.settimeout(TIMEOUT)
        try:
            with stream, caller:
                socket.send_fds(self._alive, [b"[[], {}]"], [stream.fileno(), stream.fileno(), self._errors.fileno()])
                socket.send_fds(starter.socket, [b"."], [caller.fileno()])
            self._pid = int(self._alive.recv(64))
        except (OSError, ValueError) as error:
            self._release()
            raise HarnessError(f"could not start a supervisor: {starter.close() or error}") from error

    def recv(self, size: int, /) -> bytes:
        return self._socket.recv(size)

    def sendall(self, data: bytes, /) -> None:
        self._socket.sendall(data)

    def offer(self, data: bytes, /) -> int:
        return wire.offer(self._socket, data)

    def exit_reason(self) -> str:
        with self._closing:
            if self._errors.closed:
                return ""
            self._errors.seek(0)
            return self._errors.read().decode(errors="replace").strip()

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        try:
            self._alive.recv(1)
        except TimeoutError:
            os.kill(self._pid, signal.SIGKILL)
        self._release()

    def _release(self) -> None:
        with self._closing:
            for each in (self._socket, self._alive, self._errors):
                each.close()
