"""Carries HTTP requests to one agent, through its host. `client.py` and `reader.py` say what the requests are."""

import json
import socket
import ssl
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from httptools import HttpParserError, HttpResponseParser
from pydantic_core import from_json

from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.hosts.interface import Host
from mountproof.scenario.fields import split_name

HTTP_PORT = 4646
_ENDED = "the connection ended before the answer"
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
        answers, began, connection = _Answers(), time.monotonic(), None
        try:
            connection = self._connect()
            connection.settimeout(self._timeout)
            connection.sendall(self._encode(method, path, body, token=token))
            return self._read(connection, answers, began, listen)
        except (OSError, HttpParserError) as error:
            raise Unanswered(f"{self.name} did not answer {method} {path}: {error}") from None
        finally:
            if connection and answers.keeps_alive:
                self._idle.append(connection)
            elif connection:
                connection.close()

    def get_all(self, paths: Sequence[str]) -> list[Sample]:
        """Pipeline the requests, so that they take one round trip to the host. The agent answers them in order."""
        if self._credentials.tls:
            return [self.request("GET", path) for path in paths]
        requests = (self._encode("GET", path, close=index == len(paths)) for index, path in enumerate(paths, 1))
        answers = _Answers()
        try:
            answers.parser.feed_data(self._host.exchange(HTTP_PORT, b"".join(requests), self._timeout))
            if len(answers.whole) < len(paths):
                raise ConnectionError(_ENDED)
        except (OSError, HttpParserError) as error:
            raise Unanswered(f"{self.name} did not answer GET {paths[len(answers.whole)]}: {error}") from None
        return answers.whole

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

    def _read(self, connection: socket.socket, answers: "_Answers", began: float, listen: float | None) -> Sample:
        """The deadline is for the whole answer, so an answer that trickles in can't put it off."""
        while not answers.whole:
            limit = listen if listen is not None and answers.status else self._timeout
            try:
                if (left := began + limit - time.monotonic()) <= 0:
                    raise TimeoutError
                connection.settimeout(left)
                data = connection.recv(1 << 16)
            except TimeoutError:
                if listen is not None and answers.status:
                    return answers.so_far()
                raise TimeoutError(f"timed out after {self._timeout:g} s") from None
            if not data:
                raise ConnectionError(_ENDED)
            answers.parser.feed_data(data)
        return answers.whole[0]

    def _encode(
        self, method: str, path: str, body: Any = None, *, close: bool = False, token: str | None = None
    ) -> bytes:
        payload = b"" if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
        lines = [f"{method} {quote(path, safe=_UNQUOTED)} HTTP/1.1", f"Host: localhost:{HTTP_PORT}"]
        lines.append(f"Content-Length: {len(payload)}")
        if token := token or self._credentials.token:
            lines.append(f"X-Nomad-Token: {quote(token)}")
        return "\r\n".join([*lines, *["Connection: close"] * close, "", ""]).encode() + payload

    def _connect(self) -> socket.socket:
        try:
            return self._idle.pop()
        except IndexError:
            connection = self._host.dial(HTTP_PORT)
        connection.settimeout(self._timeout)
        tls = self._credentials.tls
        return tls.wrap_socket(connection, server_hostname="localhost") if tls else connection


class _Answers:
    """Collects what `parser` finds in the bytes that it is fed."""

    def __init__(self) -> None:
        self.parser = HttpResponseParser(self)
        # The event stream of Nomad 1.11.2 answers as HTTP/0.0: https://github.com/hashicorp/nomad/pull/27586
        self.parser.set_dangerous_leniencies(lenient_version=True)
        self.whole: list[Sample] = []
        self.status = 0
        """That of the latest answer whose headers have come."""
        self.keeps_alive = False
        self._body = bytearray()

    def so_far(self) -> Sample:
        return Sample(status=self.status, text=self._body.decode(errors="replace"))

    def on_headers_complete(self) -> None:
        self.status, self._body = self.parser.get_status_code(), bytearray()

    def on_body(self, data: bytes) -> None:
        self._body += data

    def on_message_complete(self) -> None:
        self.whole.append(self.so_far())
        self.keeps_alive = self.parser.should_keep_alive()
