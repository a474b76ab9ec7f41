"""The stream of a program that runs on this machine."""

import socket
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress

from mountproof.errors import HarnessError
from mountproof.hosts.inside import wire
from mountproof.hosts.link import TIMEOUT


class LocalStream:
    def __init__(self, argv: Sequence[str]) -> None:
        self._closing = threading.Lock()
        try:
            self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (close() closes it)
            self._socket, theirs = socket.socketpair()
            self._socket.settimeout(None)
            with theirs:
                stream = theirs.fileno()
                # In a session of its own, it survives a signal to our process group, and cleans up after us.
                self._process = subprocess.Popen(
                    argv, stdin=stream, stdout=stream, stderr=self._errors, env={}, cwd="/", start_new_session=True
                )
        except OSError as error:
            raise HarnessError(f"could not start {argv[0]}: {error.strerror}") from error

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
            self._process.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        with self._closing:
            self._socket.close()
            self._errors.close()
