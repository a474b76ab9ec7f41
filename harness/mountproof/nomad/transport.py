"""Carries HTTP requests to one agent, through its host. `client.py` and `reader.py` say what the requests are."""

import json
import socket
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

import h11
from pydantic_core import from_json

from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.hosts.interface import Host
from mountproof.scenario.fields import split_name

HTTP_PORT = 4646
_UNQUOTED = "/?&=%*:,+@"


class Unanswered(HarnessError):
    """The agent is not listening, did not answer in time, or answered with an error."""


@dataclass
class Credentials:
    """The ACL token and the TLS context that the agents of one cluster ask for. They are never saved."""

    token: str | None = None
    tls: ssl.SSLContext | None = None


def object_path(prefix: str, name: str, suffix: str = "", **query: str) -> str:
    """Return the API path of a job or a volume, from its `NAMESPACE/ID`."""
    namespace, identifier = split_name(name)
    return f"{prefix}/{quote(identifier, safe='')}{suffix}?{urlencode({'namespace': namespace, **query})}"


class Transport:
    """Every method may be called from several threads at once."""

    def __init__(self, host: Host, credentials: Credentials, timeout: float) -> None:
        self.name = host.name
        self._host = host
        self._credentials = credentials
        self._timeout = timeout
        self._idle: list[socket.socket] = []

    def request(
        self, method: str, path: str, body: Any = None, *, listen: float | None = None, token: str | None = None
    ) -> Sample:
        """Return the agent's answer, whatever its status. A body that is not text is sent as JSON.

        With `listen`, the answer is a stream, and is cut off once it has begun and so many seconds have passed.
        `token` is sent in place of the management token.
        """
        return self._exchange(method, path, body, listen, token)[0]

    def await_change(self, path: str, index: int, seconds: float) -> int:
        """Make a blocking query, and return the list's index once it is past `index`, or after `seconds`."""
        response = self._exchange("GET", f"{path}?index={index}&wait={seconds:g}s", None)[1]
        return int(dict(response.headers).get(b"x-nomad-index", index))

    def get_all(self, paths: Sequence[str]) -> list[Sample]:
        """Pipeline the requests, so that they take one round trip to the host. The agent answers them in order."""
        if self._credentials.tls:
            return [self.request("GET", path) for path in paths]
        # h11 does not pipeline, so each request gets a state machine of its own, which hands on the bytes it left.
        parsers = [h11.Connection(h11.CLIENT) for _ in paths]
        requests = b"".join(
            self._encode(parser, "GET", path, None, close=parser is parsers[-1])
            for parser, path in zip(parsers, paths, strict=True)
        )
        answers = []
        try:
            unread = self._host.exchange(HTTP_PORT, requests, self._timeout)
            for parser in parsers:
                parser.receive_data(unread)
                answers.append(_read_answer(parser, lambda: b"")[0])
                unread = parser.trailing_data[0]
        except (OSError, h11.RemoteProtocolError) as error:
            raise Unanswered(f"{self.name} did not answer GET {paths[len(answers)]}: {error}") from None
        return answers

    def get_json(self, path: str) -> Any:
        return self.json_of(self.request("GET", path), f"GET {path}")

    def json_of(self, answer: Sample, request: str, *, optional: bool = False) -> Any:
        """Decode an answer that has to be a success. With `optional`, a 404 gives None."""
        if optional and answer.status == 404:
            return None
        if answer.status != 200:
            raise Unanswered(f"{self.name} answered {request} with {answer.status}: {answer.text[:300]}")
        return from_json(answer.text or "null")

    def disconnect(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _exchange(
        self, method: str, path: str, body: Any, listen: float | None = None, token: str | None = None
    ) -> tuple[Sample, h11.Response]:
        parser, began = h11.Connection(h11.CLIENT), time.monotonic()
        connection, reusable = None, False

        def receive() -> bytes | None:
            """The deadline is for the whole answer, so an answer that trickles in can't put it off."""
            assert connection is not None
            limit = listen if listen is not None and parser.their_state is h11.SEND_BODY else self._timeout
            with suppress(TimeoutError):
                if (left := began + limit - time.monotonic()) > 0:
                    connection.settimeout(left)
                    return connection.recv(1 << 16)
            if listen is None or parser.their_state is not h11.SEND_BODY:
                raise TimeoutError(f"timed out after {self._timeout:g} s")
            return None

        try:
            connection = self._connect()
            connection.settimeout(self._timeout)
            connection.sendall(self._encode(parser, method, path, body, token=token))
            answer = _read_answer(parser, receive)
            reusable = parser.their_state is h11.DONE
        except (OSError, h11.RemoteProtocolError) as error:
            raise Unanswered(f"{self.name} did not answer {method} {path}: {error}") from None
        finally:
            if connection and reusable:
                self._idle.append(connection)
            elif connection:
                connection.close()
        return answer

    def _encode(
        self,
        parser: h11.Connection,
        method: str,
        path: str,
        body: Any,
        *,
        close: bool = False,
        token: str | None = None,
    ) -> bytes:
        payload = b"" if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
        headers = [("Host", f"localhost:{HTTP_PORT}"), ("Content-Length", str(len(payload)))]
        if token := token or self._credentials.token:
            headers.append(("X-Nomad-Token", token))
        if close:
            headers.append(("Connection", "close"))
        request = h11.Request(method=method, target=quote(path, safe=_UNQUOTED), headers=headers)
        return parser.send(request) + parser.send(h11.Data(payload)) + parser.send(h11.EndOfMessage())

    def _connect(self) -> socket.socket:
        try:
            return self._idle.pop()
        except IndexError:
            connection = self._host.dial(HTTP_PORT)
        connection.settimeout(self._timeout)
        tls = self._credentials.tls
        return tls.wrap_socket(connection, server_hostname="localhost") if tls else connection


def _read_answer(parser: h11.Connection, receive: Callable[[], bytes | None]) -> tuple[Sample, h11.Response]:
    """Read one response. `receive` returns no bytes once the connection has ended, and None to stop listening."""
    response, body = None, bytearray()
    while not isinstance(event := parser.next_event(), h11.EndOfMessage):
        if event is h11.NEED_DATA:
            if (data := receive()) is None:
                break
            if not data and response is None:
                raise ConnectionError("the connection ended before the answer")
            parser.receive_data(data)
        elif isinstance(event, h11.Response):
            response = event
        elif isinstance(event, h11.Data):
            body += event.data
    assert response is not None
    return Sample(status=response.status_code, text=body.decode(errors="replace")), response
