"""The harness's end of a stream to a helper, or to a supervisor and all its helpers."""

import itertools
import socket
import threading
from collections.abc import Mapping
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from mountproof.errors import HarnessError
from mountproof.hosts.inside import wire
from mountproof.hosts.inside.channels import Channels
from mountproof.hosts.interface import HostLost

TIMEOUT = 90.0
"""The seconds that an answer may take, on top of any wait that the call itself asks for."""


class Stream(Protocol):
    """The stdin and stdout of a program from `inside`: a socket, an attached container or an SSH channel.

    A stream that can write without blocking also has the method `offer`, which `wire.Sender` describes.
    """

    def recv(self, size: int, /) -> bytes:
        """Wait for output and return it. At the end of the stream, return nothing or raise `OSError`."""

    def sendall(self, data: bytes, /) -> None: ...

    def exit_reason(self) -> str:
        """Say why the program ended, for example with its stderr.

        This is called once, after `recv` has seen the end.
        """

    def close(self) -> None:
        """Close the program's input, which ends the program, and wake a blocked `recv`. This is called once."""


class Link:
    """Carries calls and connections from any number of threads. It owns the stream."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._sender = wire.Sender(stream.sendall, getattr(stream, "offer", None))
        self._channels = Channels(self._sender.send)
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._waiting: dict[int, tuple[int, SimpleQueue[wire.Frame]]] = {}
        self._lost: str | None = None
        self._closed = False
        wire.in_background(self._read)

    def call(
        self,
        host_id: int,
        who: str,
        operation: str,
        arguments: Mapping[str, Any],
        *,
        data: bytes = b"",
        wait: float = 0,
    ) -> tuple[Any, bytes]:
        """Return the result of an operation, and the bytes that came with it. An error message names `who`."""
        return self._call(self._next_number(), host_id, who, operation, arguments, data, wait)

    def connect(self, host_id: int, who: str, operation: str, arguments: Mapping[str, Any]) -> socket.socket | None:
        """Return a socket that is joined to what the operation opens, or None if the connection was refused."""
        number = self._next_number()
        ours, theirs = socket.socketpair()
        ours.settimeout(None)
        channel = self._channels.add(host_id, number, ours)
        opened = False
        try:
            opened, _ = self._call(number, host_id, who, operation, arguments, b"", 0)
        finally:
            if not opened:
                channel.discard()
                theirs.close()
        if not opened:
            return None
        channel.start()
        return theirs

    def close(self) -> None:
        with self._lock:
            if self._closed:
                return
            self._closed = True
        self._lose("its cluster was closed")
        self._sender.close()
        self._stream.close()

    def _next_number(self) -> int:
        with self._lock:
            return next(self._numbers)

    def _call(
        self,
        number: int,
        host_id: int,
        who: str,
        operation: str,
        arguments: Mapping[str, Any],
        data: bytes,
        wait: float,
    ) -> tuple[Any, bytes]:
        call = wire.Frame(wire.CALL, host_id, number, wire.pack([operation, arguments], data))
        answers: SimpleQueue[wire.Frame] = SimpleQueue()
        with self._lock:
            if self._lost is not None:
                raise HostLost(f"{who} is gone: {self._lost}")
            self._waiting[number] = host_id, answers
        try:
            self._sender.send(call)
            answer = answers.get(timeout=wait + TIMEOUT)
        except Empty:
            raise HostLost(f"{who} did not answer `{operation}` within {wait + TIMEOUT:g} s") from None
        finally:
            with self._lock:
                del self._waiting[number]
        if answer.kind == wire.GONE:
            raise HostLost(f"{who} is gone: {answer.body.decode(errors='replace')}")
        result, data = wire.unpack(answer.body)
        if answer.kind == wire.ERROR:
            raise HarnessError(f"{who}: {operation}: {result}")
        return result, data

    def _read(self) -> None:
        reason = "its stream broke"
        try:
            for frame in wire.frames(self._stream.recv):
                if frame.kind == wire.GONE and not frame.number:
                    self._fail(frame.host_id, frame.body)
                elif frame.kind not in (wire.RESULT, wire.ERROR, wire.GONE):
                    self._channels.deliver(frame)
                elif waiting := self._waiting.get(frame.number):
                    waiting[1].put(frame)
            reason = self._stream.exit_reason() or "its stream closed"
        except wire.OperationError as error:
            reason = str(error)
        finally:
            self._lose(reason)

    def _lose(self, reason: str) -> None:
        with self._lock:
            self._lost = reason = self._lost or reason
        self._fail(None, reason.encode(errors="replace"))

    def _fail(self, host_id: int | None, reason: bytes) -> None:
        """End the calls and connections of one host, or of all hosts if `host_id` is None."""
        with self._lock:
            for number, (called, answers) in self._waiting.items():
                if host_id in (None, called):
                    answers.put(wire.Frame(wire.GONE, called, number, reason))
        self._channels.drop(host_id)
