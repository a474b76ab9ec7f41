"""Connections carried over the stream. The same code runs at both ends."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Protocol

from mountproof.hosts.inside.wire import DATA, END, RESET, TAKEN, Frame, in_background

_CHUNK = 65536
_WINDOW = 16
"""The most chunks in flight on one channel.

A connection that nobody reads then neither fills memory nor blocks the others.
"""


class Endpoint(Protocol):
    """A socket, or something that behaves as one."""

    def recv(self, size: int, /) -> bytes: ...

    def sendall(self, data: bytes, /) -> None: ...

    def shutdown(self, how: int, /) -> None: ...

    def close(self) -> None: ...


class Channels:
    """The open channels of one stream."""

    def __init__(self, send: Callable[[Frame], None]) -> None:
        self._send = send
        self._open: dict[int, Channel] = {}

    def add(self, host_id: int, number: int, endpoint: Endpoint) -> "Channel":
        """Add a channel, which owns the endpoint. The channel keeps what arrives until it is started or discarded."""
        channel = self._open[number] = Channel(
            host_id,
            endpoint,
            lambda kind, body: self._send(Frame(kind, host_id, number, body)),
            lambda: self._forget(number),
        )
        return channel

    def deliver(self, frame: Frame) -> None:
        if channel := self._open.get(frame.number):
            channel.receive(frame.kind, frame.body)

    def drop(self, host_id: int | None) -> None:
        """End the channels of one host, or of all hosts if `host_id` is None."""
        for channel in self._open.copy().values():
            if host_id in (None, channel.host_id):
                channel.receive(RESET, b"")
                channel.receive(END, b"")

    def _forget(self, number: int) -> None:
        del self._open[number]


class Channel:
    def __init__(
        self, host_id: int, endpoint: Endpoint, send: Callable[[int, bytes], None], forget: Callable[[], None]
    ) -> None:
        self.host_id = host_id
        self._endpoint = endpoint
        self._send = send
        self._forget = forget
        self._arrived: SimpleQueue[bytes] = SimpleQueue()
        self._credit = threading.Semaphore(_WINDOW)
        self._reset = False
        self._closing = threading.Lock()

    def start(self) -> None:
        in_background(self._carry)

    def discard(self) -> None:
        self._forget()
        with self._closing:
            self._endpoint.close()

    def receive(self, kind: int, body: bytes) -> None:
        if kind == TAKEN:
            self._credit.release(_WINDOW // 2)
        elif kind == RESET:
            self._reset = True
            self._credit.release()
            with self._closing, suppress(OSError):
                self._endpoint.shutdown(socket.SHUT_RD)
        else:
            self._arrived.put(body)  # The body of an END frame is empty.

    def _carry(self) -> None:
        inward = in_background(self._carry_in)
        with suppress(OSError):
            while self._credit.acquire() and not self._reset and (chunk := self._endpoint.recv(_CHUNK)):
                self._send(DATA, chunk)
        self._send(END, b"")
        inward.join()
        self.discard()

    def _carry_in(self) -> None:
        try:
            for count, chunk in enumerate(iter(self._arrived.get, b""), start=1):
                self._endpoint.sendall(chunk)
                if count % (_WINDOW // 2) == 0:
                    self._send(TAKEN, b"")
            self._endpoint.shutdown(socket.SHUT_WR)
        except OSError:
            self._send(RESET, b"")  # The other end stops sending, but still gets what our endpoint wrote.
