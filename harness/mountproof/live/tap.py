"""Follows the HTTP requests on a connection that is being carried, without a say in them."""

from collections.abc import Callable
from contextlib import suppress
from threading import Lock

import h11

Answer = Callable[[int], None]
Witness = Callable[[str, str, bytes | None], Answer]
"""Gets a request's method, target and body before Nomad has all of it, and returns what then gets the status.

The body is None if it is too long to keep, or if the connection goes on in another protocol.
"""

_LONGEST_BODY = 2**20


class Tap:
    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._requests, self._answers = h11.Connection(h11.SERVER), h11.Connection(h11.CLIENT)
        self._request: h11.Request | None = None
        self._body = bytearray()
        self._answer: Answer = lambda status: None
        self._lock = Lock()

    def asked(self, data: bytes) -> None:
        with self._lock, suppress(h11.ProtocolError):
            if self._requests.their_state in (h11.IDLE, h11.SEND_BODY, h11.DONE):
                self._requests.receive_data(data)
                while (event := self._requests.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
                    assert isinstance(event, h11.Event)
                    self._answers.send(event)
                    self._take(event)

    def answered(self, data: bytes) -> None:
        with self._lock, suppress(h11.ProtocolError):
            if self._answers.their_state in (h11.SEND_RESPONSE, h11.SEND_BODY):
                self._answers.receive_data(data)
                while (event := self._answers.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
                    assert isinstance(event, h11.Event)
                    self._requests.send(event)
                    if isinstance(event, h11.Response):
                        self._answer(event.status_code)
                    elif isinstance(event, h11.EndOfMessage):
                        self._requests.start_next_cycle()
                        self._answers.start_next_cycle()

    def _take(self, event: h11.Event) -> None:
        if isinstance(event, h11.Request):
            self._request, self._body = event, bytearray()
        elif isinstance(event, h11.Data) and len(self._body) <= _LONGEST_BODY:
            self._body += event.data
        elif isinstance(event, h11.EndOfMessage) and (request := self._request):
            is_whole = len(self._body) <= _LONGEST_BODY and b"upgrade" not in dict(request.headers)
            body = bytes(self._body) if is_whole else None
            self._answer = self._witness(request.method.decode(), request.target.decode(), body)
