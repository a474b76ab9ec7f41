"""Reads the environment variables that say how to reach the internet: the proxies and the trusted certificates.

httpx can read them too, but it crashes on a range of IPv6 addresses in NO_PROXY and ignores a range of IPv4 addresses.
"""

import os
import ssl
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx

from mountproof.releases.source import Unreachable


class EnvironmentTransport(httpx.BaseTransport):
    """Chooses the proxy for each request, because a redirect may lead to a host that needs another choice."""

    def __init__(self) -> None:
        self._opened: list[httpx.HTTPTransport] = []

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        # A mirror on plain HTTP must work even if the certificates are unusable.
        verify = trusted_certificates() if request.url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        transport = httpx.HTTPTransport(verify=verify, proxy=proxy_for(request.url))
        self._opened.append(transport)
        return transport.handle_request(request)

    def close(self) -> None:
        for transport in self._opened:
            transport.close()


def trusted_certificates() -> ssl.SSLContext:
    """Load the certificates that SSL_CERT_FILE or SSL_CERT_DIR names, or else the usual ones."""
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        variable = "SSL_CERT_FILE" if os.environ.get("SSL_CERT_FILE") else "SSL_CERT_DIR"
        cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise Unreachable(
            f"{variable} names {os.environ.get(variable)}, which can't be used ({cause}). Correct it, or unset it"
        ) from error


def proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """Return the proxy that the environment sets for a URL, or None if the URL is to be reached directly."""
    proxies = getproxies()
    kind = url.scheme if proxies.get(url.scheme) else "all"
    address = proxies.get(kind)
    if not address or any(_matches(entry.strip(), url) for entry in proxies.get("no", "").split(",")):
        return None
    return _proxy(address, kind)


def proxy_as_nomad_would(url: httpx.URL, env: Mapping[str, str]) -> httpx.Proxy | None:
    """Go has no ALL_PROXY, prefers the names in upper case, and uses no proxy for this machine."""
    address, excluded = (env.get(name.upper()) or env.get(name, "") for name in (f"{url.scheme}_proxy", "no_proxy"))
    with_port = url.copy_with(scheme="any", port=url.port or (443 if url.scheme == "https" else 80))
    if not address or is_loopback(url.host) or any(_matches(each.strip(), with_port) for each in excluded.split(",")):
        return None
    return _proxy(address, url.scheme)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _proxy(address: str, kind: str) -> httpx.Proxy:
    try:
        return httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        # The message leaves the value out, because it may hold a password.
        raise Unreachable(
            f"{kind.upper()}_PROXY is not the URL of an http, https, socks5 or socks5h proxy. Correct it, or unset it"
        ) from None


def _matches(no_proxy_entry: str, url: httpx.URL) -> bool:
    entry = no_proxy_entry.removeprefix(f"{url.scheme}://").replace("*.", ".", 1)
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(entry.strip("[]"), strict=False)
    return bool(proxy_bypass_environment(url.netloc.decode(), {"no": entry}))
