"""Frames on a byte stream. Both ends always come from one version of this file."""

import json
import os
import socket
import stat
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple

# An answer has the number of its call. If a call opens a channel, the channel has that number too.
CALL, RESULT, ERROR, DATA, TAKEN, END, RESET, GONE = range(8)

SUPERVISOR = 0
"""The `host_id` that addresses the supervisor itself.

Its hosts are numbered from 1. A helper that has a stream of its own answers to any number.
"""

_HEADER = struct.Struct("!BHQI")


class Frame(NamedTuple):
    kind: int
    host_id: int
    number: int
    body: bytes = b""


LACKS = "the machine lacks "
"""The start of an error after which the case is `unsupported`."""


class OperationError(Exception):
    """A call could not be done, for a reason that a person can read."""


def pack(value: Any, data: bytes = b"") -> bytes:
    """Make the body of a call or an answer, which is a line of JSON followed by raw bytes."""
    return json.dumps(value).encode() + b"\n" + data


def unpack(body: bytes) -> tuple[Any, bytes]:
    line, _, data = body.partition(b"\n")
    return json.loads(line), data


def frames(receive: Callable[[int], bytes]) -> Iterator[Frame]:
    """Yield each frame of a stream, until the stream ends or breaks."""
    buffer = bytearray()
    while True:
        try:
            chunk = receive(65536)
        except (OSError, EOFError):
            return
        if not chunk:
            return
        buffer += chunk
        while len(buffer) >= _HEADER.size:
            kind, host_id, number, size = _HEADER.unpack_from(buffer)
            if kind > GONE:
                raise OperationError(f"something else wrote to the stream: {bytes(buffer[:200])!r}")
            if len(buffer) < (end := _HEADER.size + size):
                break
            yield Frame(kind, host_id, number, bytes(buffer[_HEADER.size : end]))
            del buffer[:end]


def answer(call: Frame, perform: Callable[[str, dict[str, Any]], Any]) -> Frame:
    """Do a call, and put its result or the cause of its failure in a frame."""
    (operation, arguments), data = unpack(call.body)
    try:
        result = perform(operation, {**arguments, "data": data} if data else arguments)
        body = pack(None, result) if isinstance(result, bytes) else pack(result)
    except Exception as error:  # The caller is waiting, whatever went wrong.
        cause = str(error) if isinstance(error, OSError | OperationError) else repr(error)
        return Frame(ERROR, call.host_id, call.number, pack(cause))
    return Frame(RESULT, call.host_id, call.number, body)


class Sender:
    """Writes frames in order. What would block is left to a thread, so that a stalled peer blocks nobody."""

    def __init__(self, write: Callable[[bytes], object], offer: Callable[[bytes], int] | None = None) -> None:
        """`offer` writes as much as it can without blocking, and says how much that was."""
        self._offer = offer
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._queued = 0
        self._lock = threading.Lock()
        self._thread = in_background(self._drain, write)

    def send(self, frame: Frame) -> None:
        data = _HEADER.pack(frame.kind, frame.host_id, frame.number, len(frame.body)) + frame.body
        with self._lock:
            if self._offer and not self._queued:
                data = data[self._offer(data) :]
            if data:
                self._queued += 1
                self._queue.put(data)

    def close(self, timeout: float = 0) -> None:
        """Stop after the frames that are queued, and wait that long for them to be written."""
        with self._lock:
            self._offer = None
            self._queue.put(b"")
        self._thread.join(timeout)

    def _drain(self, write: Callable[[bytes], object]) -> None:
        while data := self._queue.get():
            with suppress(OSError, EOFError):  # Whoever reads this stream sees it end, and says why.
                write(data)
            with self._lock:
                self._queued -= 1


def offer(connection: socket.socket, data: bytes) -> int:
    """Send what fits without blocking, and return its size. The blocking write that follows reports any failure."""
    try:
        return connection.send(data, socket.MSG_DONTWAIT)
    except OSError:
        return 0


def socket_sender(connection: socket.socket) -> Sender:
    return Sender(connection.sendall, partial(offer, connection))


def in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def standard_stream() -> tuple[Iterator[Frame], Sender]:
    """Return the frames that arrive on stdin, and a sender to stdout."""
    incoming = frames(partial(os.read, 0))
    if stat.S_ISSOCK(os.fstat(1).st_mode):
        return incoming, socket_sender(socket.socket(fileno=os.dup(1)))
    return incoming, Sender(partial(write_all, 1))
