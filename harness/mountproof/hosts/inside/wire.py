"""Frames on a byte stream. Both ends always come from one version of this file."""

import json
import os
import struct
import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import Any, NamedTuple

# A call is answered under its own number. One that opens a channel lends the channel that number.
CALL, RESULT, ERROR, DATA, TAKEN, END, RESET, GONE = range(8)

KEEPER = 0
"""The seat of the keeper itself. Its hosts sit at 1 and up. A helper on a stream of its own answers for any seat."""

_HEADER = struct.Struct("!BHQI")


class Frame(NamedTuple):
    kind: int
    seat: int
    number: int
    body: bytes = b""


class Refusal(Exception):
    """A call could not be done, for a reason that a person can read."""


def pack(value: Any, data: bytes = b"") -> bytes:
    """The body of a call or an answer: a line of JSON, then raw bytes."""
    return json.dumps(value).encode() + b"\n" + data


def unpack(body: bytes) -> tuple[Any, bytes]:
    line, _, data = body.partition(b"\n")
    return json.loads(line), data


def frames(receive: Callable[[int], bytes]) -> Iterator[Frame]:
    """Each frame of a stream, until it ends or breaks."""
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
            kind, seat, number, size = _HEADER.unpack_from(buffer)
            if kind > GONE:
                raise Refusal(f"something else wrote to the stream: {bytes(buffer[:200])!r}")
            if len(buffer) < (end := _HEADER.size + size):
                break
            yield Frame(kind, seat, number, bytes(buffer[_HEADER.size : end]))
            del buffer[:end]


def answer(call: Frame, perform: Callable[[str, dict[str, Any]], Any]) -> Frame:
    """Do a call, and put its result or the cause of its failure in a frame."""
    (operation, arguments), data = unpack(call.body)
    try:
        result = perform(operation, {**arguments, "data": data} if data else arguments)
        body = pack(None, result) if isinstance(result, bytes) else pack(result)
    except Exception as error:  # The caller is waiting, whatever went wrong.
        cause = str(error) if isinstance(error, OSError | Refusal) else repr(error)
        return Frame(ERROR, call.seat, call.number, pack(cause))
    return Frame(RESULT, call.seat, call.number, body)


class Sender:
    """Writes frames in order from a thread of its own, so that a stalled peer blocks nobody."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._queue: SimpleQueue[Frame | None] = SimpleQueue()
        self._thread = in_background(self._drain, write)

    def send(self, frame: Frame) -> None:
        self._queue.put(frame)

    def close(self, timeout: float = 0) -> None:
        """Stop after the frames that are queued, and wait that long for them to be written."""
        self._queue.put(None)
        self._thread.join(timeout)

    def _drain(self, write: Callable[[bytes], object]) -> None:
        while frame := self._queue.get():
            try:
                write(_HEADER.pack(frame.kind, frame.seat, frame.number, len(frame.body)) + frame.body)
            except (OSError, EOFError):
                continue  # Whoever reads this stream sees it end, and says why.


def in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def standard_stream() -> tuple[Iterator[Frame], Sender]:
    """The frames on stdin, and a sender to stdout."""
    return frames(lambda size: os.read(0, size)), Sender(lambda data: write_all(1, data))
