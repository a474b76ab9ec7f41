"""Downloads over HTTP, for both sources of releases."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from socksio import SOCKSError

from mountproof.errors import HarnessError
from mountproof.releases.network_settings import EnvironmentTransport
from mountproof.releases.source import Archive, Unreachable

_TIMEOUT = httpx.Timeout(60, connect=10)


def read(url: str) -> bytes | None:
    """Return a small document, or None if the server doesn't have it."""
    with _get(url) as response:
        if response.status_code == httpx.codes.NOT_FOUND:
            return None
        _require_success(url, response)
        return response.read()


def download(archive: Archive, target: Path, progress: Callable[[int, int | None], None]) -> None:
    """Save an archive and check it against its published SHA-256."""
    digest = hashlib.sha256()
    done = 0
    with _get(archive.url) as response, target.open("wb") as file:
        _require_success(archive.url, response)
        length = response.headers.get("content-length", "")
        total = int(length) if length.isdecimal() else archive.size
        progress(done, total)
        for chunk in response.iter_bytes(1 << 18):
            file.write(chunk)
            digest.update(chunk)
            done += len(chunk)
            progress(done, total)
    if done != total:
        progress(done, done)
    if digest.hexdigest() != archive.sha256:
        raise HarnessError(
            f"{shown(archive.url)} has the SHA-256 {digest.hexdigest()}, but {archive.sha256} is published for it. "
            "The download was thrown away."
        )


def shown(url: str) -> str:
    """Return a URL without the password that a private mirror may need."""
    return str(httpx.URL(url).copy_with(userinfo=b""))


@contextmanager
def _get(url: str) -> Iterator[httpx.Response]:
    try:
        # Archives are compressed already, and a second encoding would make Content-Length useless for progress.
        headers = {"Accept-Encoding": "identity"}
        with (
            httpx.Client(transport=EnvironmentTransport(), timeout=_TIMEOUT, follow_redirects=True) as client,
            client.stream("GET", url, headers=headers) as response,
        ):
            yield response
    except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, UnicodeError) as error:
        raise Unreachable(f"could not get {shown(url)}: {str(error) or type(error).__name__}") from error


def _require_success(url: str, response: httpx.Response) -> None:
    if not response.is_success:
        raise Unreachable(f"could not get {shown(url)}: HTTP {response.status_code} {response.reason_phrase}")
