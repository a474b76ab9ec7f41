"""A container that lasts as long as our connection to it. That connection is also the stream of its program."""

import os
import socket
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from docker.types import LogConfig, Mount
from testcontainers.core.labels import create_labels

from mountproof.errors import HarnessError
from mountproof.hosts.docker.engine import Engine
from mountproof.hosts.docker.leftovers import remove_container

_HEADER = struct.Struct("!B3xI")
_STDOUT = 1
_STDERR_KEPT = 4000


def volume(name: str, target: str, labels: Mapping[str, str], *, read_only: bool = False) -> Mount:
    """Describe the mount of a volume. The engine makes the volume along with the first container that mounts it."""
    return Mount(target, name, labels=create_labels("", dict(labels)), read_only=read_only)


class Container:
    def __init__(
        self, engine: Engine, name: str, image: str, argv: Sequence[str], labels: Mapping[str, str], **options: Any
    ) -> None:
        """Start the container. `options` are passed to `Engine.create_container`."""
        self.name = name
        self._engine = engine
        self._stderr = b""
        self._unread = 0
        with engine.errors_while_asked_to(f"start the container {name}"):
            # The engine closes stdin when our connection ends, however it ends. The program then exits, and the
            # container removes itself. We attach before the start, so the container never runs unattached.
            created = engine.create_container(
                image,
                name=name,
                entrypoint=list(argv),
                labels=labels,
                stdin_open=True,
                user="0:0",
                working_dir="/",
                healthcheck={"test": ["NONE"]},
                init=False,
                log_config=LogConfig(type="none"),
                **options,
            )
            self.id = str(created.id)
            self._attached: Any = engine.api.attach_socket(self.id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            self._socket = _writable(self._attached)
            self._socket.settimeout(None)
            try:
                engine.testcontainers.start(created)
            except BaseException:
                self._disconnect()
                raise

    def recv(self, size: int, /) -> bytes:
        """Read from stdout. The engine interleaves it with stderr, and puts a header before each piece."""
        while not self._unread:
            source, length = _HEADER.unpack(self._recv_exactly(_HEADER.size))
            if source == _STDOUT:
                self._unread = length
            else:
                self._stderr = (self._stderr + self._recv_exactly(length))[-_STDERR_KEPT:]
        chunk = self._socket.recv(min(size, self._unread))
        self._unread -= len(chunk)
        return chunk

    def sendall(self, data: bytes, /) -> None:
        self._socket.sendall(data)

    def exit_reason(self) -> str:
        return self._stderr.decode(errors="replace").strip() or (
            f"its container {self.name} was stopped from outside, or the connection to the Docker engine broke. "
            "See that the engine is up and has memory to spare, and run the case again"
        )

    def close(self) -> None:
        try:
            with suppress(HarnessError):  # The owner then removes everything with its label, and reports what stays.
                remove_container(self._engine, self.id)
        finally:
            self._disconnect()

    def _disconnect(self) -> None:
        with suppress(OSError, EOFError):
            self._socket.shutdown(socket.SHUT_RDWR)
        # The SDK has no public way to close the HTTP response, which holds a descriptor. For this private attribute,
        # pyproject.toml bounds the SDK's version, and a test counts the descriptors.
        self._attached._response.close()
        self._socket.close()

    def _recv_exactly(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := self._socket.recv(size - len(data))):
                raise ConnectionResetError
            data += chunk
        return data


def _writable(attached: Any) -> socket.socket:
    """Over TLS or SSH the SDK returns a socket or a channel. Over a plain connection it returns a read-only file."""
    return socket.socket(fileno=os.dup(attached.fileno())) if isinstance(attached, socket.SocketIO) else attached
