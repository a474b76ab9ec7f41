"""A container that lasts as long as our connection to it, which is also the stream of its program."""

import socket
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from docker.types import LogConfig, Mount

from mountproof.errors import HarnessError
from mountproof.hosts.docker.engine import Engine
from mountproof.hosts.docker.leftovers import remove_container

_HEADER = struct.Struct("!B3xI")
_STDOUT = 1
_STDERR_KEPT = 4000


def volume(name: str, target: str, labels: Mapping[str, str], *, read_only: bool = False) -> Mount:
    """The engine makes it, with these labels, along with the first container that mounts it."""
    return Mount(target, name, labels=dict(labels), read_only=read_only)


class Container:
    def __init__(
        self,
        engine: Engine,
        name: str,
        image: str,
        argv: Sequence[str],
        labels: Mapping[str, str],
        limits: Mapping[str, Any],
        **settings: Any,
    ) -> None:
        """Start it. `limits` goes into the SDK's host configuration, and `settings` into the container's own."""
        self.name = name
        self._engine = engine
        self._errors = b""
        self._left = 0
        api = engine.api
        with engine.errors_while_asked_to(f"start the container {name}"):
            # The engine closes stdin when our connection ends, however it ends. The program then exits, and the
            # container removes itself.
            self.id: str = api.create_container(
                image,
                name=name,
                entrypoint=list(argv),
                labels=dict(labels),
                stdin_open=True,
                user="0:0",
                working_dir="/",
                healthcheck={"test": ["NONE"]},
                use_config_proxy=False,
                host_config=api.create_host_config(
                    auto_remove=True, init=False, userns_mode="host", log_config=LogConfig(type="none"), **limits
                ),
                **settings,
            )["Id"]
            self._attached: Any = api.attach_socket(self.id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            self._socket: socket.socket = getattr(self._attached, "_sock", self._attached)
            self._socket.settimeout(None)
            try:
                api.start(self.id)
            except BaseException:
                self._disconnect()
                raise

    def recv(self, size: int, /) -> bytes:
        """From stdout. The engine sends it and stderr in turns, each piece behind a header."""
        while not self._left:
            source, length = _HEADER.unpack(self._exactly(_HEADER.size))
            if source == _STDOUT:
                self._left = length
            else:
                self._errors = (self._errors + self._exactly(length))[-_STDERR_KEPT:]
        chunk = self._socket.recv(min(size, self._left))
        self._left -= len(chunk)
        return chunk

    def sendall(self, data: bytes, /) -> None:
        self._socket.sendall(data)

    def exit_reason(self) -> str:
        return self._errors.decode(errors="replace").strip() or (
            f"its container {self.name} was stopped from outside, or the connection to the Docker engine broke. "
            "See that the engine is up and has memory to spare, and run the case again"
        )

    def close(self) -> None:
        try:
            with suppress(HarnessError):  # Whoever owns it removes all that has its label, and reports what stays.
                remove_container(self._engine, self.id)
        finally:
            self._disconnect()

    def _disconnect(self) -> None:
        with suppress(OSError, EOFError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._attached._response.close()
        self._socket.close()

    def _exactly(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := self._socket.recv(size - len(data))):
                raise ConnectionResetError
            data += chunk
        return data
