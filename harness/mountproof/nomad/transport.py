"""A thin client of one agent's HTTP API, reached through its host."""

import http.client
import json
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from pydantic_core import from_json

from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.hosts.interface import Host
from mountproof.nomad.responses import split_responses
from mountproof.scenario.fields import split_name

HTTP_PORT = 4646
_SAFE = "/?&=%*:,+@"


class Unanswered(HarnessError):
    """The agent is not listening, did not answer in time, or answered with an error."""


@dataclass
class Credentials:
    """How to be let in. Never saved."""

    token: str | None = None
    tls: ssl.SSLContext | None = None


def named(prefix: str, name: str, suffix: str = "", **query: str) -> str:
    """The path of a job or a volume, from its `NAMESPACE/ID`."""
    namespace, identifier = split_name(name)
    return f"{prefix}/{quote(identifier, safe='')}{suffix}?{urlencode({'namespace': namespace, **query})}"


class Api:
    def __init__(self, host: Host, credentials: Credentials, timeout: float) -> None:
        self._host = host
        self._credentials = credentials
        self._timeout = timeout
        self._idle: list[http.client.HTTPConnection] = []

    def request(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Sample:
        """Any status is an answer. Safe to call from several threads."""
        return self._send(method, path, body, dict(headers or {}))[0]

    def await_change(self, path: str, index: int, seconds: float) -> int:
        """A blocking query: returns the index of a list once it is past that one, or after that long."""
        headers = self._send("GET", f"{path}?index={index}&wait={seconds:g}s", None, {})[1]
        return int(headers.get("X-Nomad-Index", index))

    def _send(
        self, method: str, path: str, body: Any, headers: dict[str, str]
    ) -> tuple[Sample, http.client.HTTPMessage]:
        if self._credentials.token:
            headers["X-Nomad-Token"] = self._credentials.token
        payload = None if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
        connection = None
        try:
            connection = self._connection()
            connection.request(method, quote(path, safe=_SAFE), payload, headers)
            response = connection.getresponse()
            answer = Sample(status=response.status, text=response.read().decode(errors="replace"))
        except (OSError, http.client.HTTPException) as error:
            if connection:
                connection.close()
            raise Unanswered(f"{self._host.name} did not answer {method} {path}: {error}") from None
        if not response.will_close:
            self._idle.append(connection)
        return answer, response.headers

    def get_all(self, paths: Sequence[str]) -> list[Sample]:
        """In one round trip to the host. The agent answers them one after the other, in this order."""
        if self._credentials.tls:
            return [self.request("GET", path) for path in paths]
        token = f"\r\nX-Nomad-Token: {self._credentials.token}" if self._credentials.token else ""
        heads = [f"GET {quote(path, safe=_SAFE)} HTTP/1.1\r\nHost: localhost:{HTTP_PORT}{token}" for path in paths]
        requests = "\r\n\r\n".join(heads) + "\r\nConnection: close\r\n\r\n"
        try:
            return split_responses(self._host.exchange(HTTP_PORT, requests.encode(), self._timeout), len(paths))
        except (OSError, ValueError) as error:
            raise Unanswered(f"{self._host.name} did not answer GET {paths[0]}: {error}") from None

    def call(self, method: str, path: str, body: Any = None) -> Any:
        """The JSON of an answer that has to be a success."""
        return self.json_of(self.request(method, path, body), f"{method} {path}")

    def find(self, path: str) -> Any:
        """The JSON of something that may not exist, or None."""
        return self.json_of(self.request("GET", path), f"GET {path}", optional=True)

    def json_of(self, answer: Sample, request: str, *, optional: bool = False) -> Any:
        if optional and answer.status == 404:
            return None
        if answer.status != 200:
            raise Unanswered(f"{self._host.name} answered {request} with {answer.status}: {answer.text[:300]}")
        return from_json(answer.text or "null")

    def disconnect(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _connection(self) -> http.client.HTTPConnection:
        try:
            return self._idle.pop()
        except IndexError:
            stream = self._host.dial(HTTP_PORT)
        stream.settimeout(self._timeout)
        tls = self._credentials.tls
        connection = http.client.HTTPConnection("localhost", HTTP_PORT)
        # Left to itself, it would reconnect to this machine's own port, where the user's Nomad may be.
        connection.auto_open = 0
        connection.sock = tls.wrap_socket(stream, server_hostname="localhost") if tls else stream
        return connection
