"""One connection to a cluster's control socket: a request and its answer, each a line of JSON."""

import contextlib
import json
import socket
from typing import Any

from mountproof.errors import BadInput, HarnessError
from mountproof.live.registry import RegisteredCluster

FORMAT = 1
"""The version of this protocol. It is checked, because a cluster can outlast an upgrade of mountproof."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.unread = b""
        """The bytes that were received after the last line."""

    def send(self, **message: Any) -> None:
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> dict[str, Any] | None:
        """Return the next message, or None if the other side has gone."""
        parts = [self.unread]
        while b"\n" not in parts[-1]:
            parts.append(b"")
            with contextlib.suppress(ConnectionError):
                parts[-1] = self.socket.recv(1 << 16)
            if not parts[-1]:
                return None
        line, _, self.unread = b"".join(parts).partition(b"\n")
        return dict(json.loads(line))

    def close(self) -> None:
        self.socket.close()


def open_call(entry: RegisteredCluster, operation: str, **arguments: Any) -> tuple[Any, Channel]:
    """Call an operation, and return its result with the connection, which stays open."""
    with contextlib.ExitStack() as cleanup:
        channel = Channel(cleanup.enter_context(socket.socket(socket.AF_UNIX)))
        answer = None
        with contextlib.suppress(ConnectionError, FileNotFoundError):
            channel.socket.connect(str(entry.socket))
            channel.send(format=FORMAT, operation=operation, arguments=arguments)
            answer = channel.receive()
        if answer is None:
            raise HarnessError(f"the cluster {entry.name} has gone")
        if "error" in answer:
            raise (BadInput if answer["bad_input"] else HarnessError)(answer["error"])
        cleanup.pop_all()
        return answer["result"], channel


def call(entry: RegisteredCluster, operation: str, **arguments: Any) -> Any:
    result, channel = open_call(entry, operation, **arguments)
    channel.close()
    return result
