"""Asks the site's own cluster, as Nomad's usual variables describe it. It can send nothing but GETs."""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from mountproof.errors import BadInput
from mountproof.releases.network_settings import proxy_as_nomad_would

ACLS_DISABLED = "acls-disabled"
"""The accessor of the token that recent releases show if ACLs are off. Earlier ones answer with an error."""
_DENIALS = ("Permission denied", "missing secret id")
_PAGE = 200
_TIMEOUT = 30.0
_TLS_REMEDY = "check NOMAD_CACERT, NOMAD_CLIENT_CERT, NOMAD_CLIENT_KEY and NOMAD_TLS_SERVER_NAME"


class Forbidden(Exception):
    """The token lacks a capability that the request needs."""


class NoAnswer(BadInput):
    """The cluster can't be reached, or has failed to answer a request."""


class SiteApi:
    def __init__(self, env: Mapping[str, str]) -> None:
        if not (address := env.get("NOMAD_ADDR", "").strip()):
            raise BadInput(
                "--live needs NOMAD_ADDR; set it to your cluster's address, as in https://nomad.example:4646"
            )
        try:
            url = urlsplit(address)
        except ValueError:
            url = urlsplit("")
        if url.scheme not in ("http", "https", "unix"):
            raise BadInput("NOMAD_ADDR must start with http://, https:// or unix://")
        self.address = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
        self.has_tls = url.scheme == "https"
        token, (user, _, password) = env.get("NOMAD_TOKEN", "").strip(), env.get("NOMAD_HTTP_AUTH", "").partition(":")
        if not token.isascii() or not token.isprintable():
            raise BadInput("NOMAD_TOKEN has characters that no token has; set it to the token's secret ID")
        self.has_token = bool(token)
        self._extensions = {"sni_hostname": name} if (name := env.get("NOMAD_TLS_SERVER_NAME")) else {}
        try:
            base = httpx.URL("http://localhost" if url.scheme == "unix" else address)
            transport = httpx.HTTPTransport(
                verify=_tls_context(env),
                uds=url.path if url.scheme == "unix" else None,
                proxy=proxy_as_nomad_would(base, env),
            )
            self._client = httpx.Client(
                base_url=base,
                transport=transport,
                headers={"X-Nomad-Token": token} if token else {},
                auth=(user, password) if user else None,
                params={"region": region} if (region := env.get("NOMAD_REGION")) else {},
                timeout=_TIMEOUT,
                trust_env=False,
            )
        except httpx.InvalidURL:
            raise BadInput("NOMAD_ADDR is no address; give one such as https://nomad.example:4646") from None

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, **query: str) -> Any:
        """Return the answer, or None for something that is not there."""
        return self._ask(path, query)[0]

    def pages(self, path: str, **query: str) -> Iterator[Any]:
        query, seen = query | {"per_page": str(_PAGE)}, {""}
        while True:
            items, following = self._ask(path, query)
            yield from items or ()
            if following in seen:
                return
            seen.add(following)
            query["next_token"] = following

    def why_absent(self, path: str) -> str | None:
        """Return what Nomad says of something that is not there, or None if it is."""
        answer = self._send(path, {})
        return None if answer.status_code == 200 else answer.text.strip()

    def _send(self, path: str, query: Mapping[str, str]) -> httpx.Response:
        try:
            answer = self._client.get(path, params=query, extensions=self._extensions)
        except httpx.HTTPError as error:
            is_tls = self.has_tls and any(word in str(error).upper() for word in ("SSL", "TLS", "CERT"))
            remedy = _TLS_REMEDY if is_tls else "check NOMAD_ADDR, and that this machine can reach it"
            raise NoAnswer(f"{self.address} did not answer: {error}; {remedy}") from None
        if answer.status_code in (403, 500) and ("token not found" in answer.text or "token expired" in answer.text):
            raise BadInput(f"{self.address} refused the token: {answer.text[:100]}; set NOMAD_TOKEN to a valid one")
        if answer.status_code in (403, 500) and any(each in answer.text for each in _DENIALS):
            raise Forbidden
        return answer

    def _ask(self, path: str, query: Mapping[str, str]) -> tuple[Any, str]:
        answer = self._send(path, query)
        if "ACL support disabled" in answer.text[:100]:
            return {"AccessorID": ACLS_DISABLED}, ""
        if answer.status_code == 404:
            return None, ""
        if answer.status_code == 200:
            with suppress(ValueError):
                return answer.json(), answer.headers.get("X-Nomad-NextToken", "")
        raise NoAnswer(
            f"{self.address} answered GET {path} with {answer.status_code}: {' '.join(answer.text.split())[:200]}; "
            "check that NOMAD_ADDR is the address of a Nomad agent, with the right scheme"
        )


def _tls_context(env: Mapping[str, str]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if env.get("NOMAD_SKIP_VERIFY", "").lower() in ("1", "t", "true"):
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif authority := env.get("NOMAD_CACERT"):
            context.load_verify_locations(authority)
        elif folder := env.get("NOMAD_CAPATH"):
            for path in filter(Path.is_file, sorted(Path(folder).iterdir())):
                context.load_verify_locations(path)
        else:
            context.load_default_certs()
        if certificate := env.get("NOMAD_CLIENT_CERT"):
            context.load_cert_chain(certificate, env.get("NOMAD_CLIENT_KEY"))
    except OSError as error:
        raise BadInput(f"a certificate or key can't be read: {error.strerror}; {_TLS_REMEDY}") from None
    return context
