"""Proxy and certificate variables, as sites really set them. Only the test's own addresses are dialled."""

import os
import socket

import httpx
import pytest

from mountproof.errors import BadInput, HarnessError
from mountproof.releases.network_settings import proxy_as_nomad_would, proxy_for


@pytest.fixture(autouse=True)
def no_proxies(mirror, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_ranges_in_no_proxy_are_read(mirror, releases, monkeypatch, closed_port):
    mirror.publish("1.7.7")
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{closed_port}")
    monkeypatch.setenv("NO_PROXY", "fd00::/8, .example, 127.0.0.0/8")
    assert releases.resolve("1.7.7").version == "1.7.7"
    assert proxy_for(httpx.URL("http://[fd00::1]/")) is None
    assert proxy_for(httpx.URL("http://mirror.example/")) is None
    assert proxy_for(httpx.URL("http://mirror.invalid/")).url.port == closed_port


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("ALL_PROXY", "socks5://127.0.0.1:{port}", "could not get .*Connection refused"),
        ("HTTP_PROXY", "127.0.0.1:{port}", "could not get .*Connection refused"),
        ("ALL_PROXY", "socks4://me:hunter2@127.0.0.1:{port}", "ALL_PROXY is not the URL of an http"),
    ],
)
def test_a_proxy_that_does_not_work_is_named(mirror, releases, monkeypatch, closed_port, variable, value, said):
    mirror.publish("1.7.7")
    monkeypatch.setenv(variable, value.format(port=closed_port))
    with pytest.raises((BadInput, HarnessError), match=said) as refusal:
        releases.resolve("1.7.7")
    assert "hunter2" not in str(refusal.value)


def test_a_missing_file_of_certificates_is_named(mirror, releases, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    monkeypatch.setenv("MOUNTPROOF_MIRROR", mirror.url.replace("http:", "https:"))
    with pytest.raises((BadInput, HarnessError), match=r"SSL_CERT_FILE names .*absent.pem, which can't be used"):
        releases.resolve("1.7.7")


@pytest.mark.parametrize(
    ("url", "env", "is_proxied"),
    [
        ("https://10.1.2.3:4646", {}, True),
        ("https://10.1.2.3:4646", {"NO_PROXY": "example.com, 10.0.0.0/8"}, False),
        ("https://10.1.2.3:4646", {"NO_PROXY": "10.0.0.0/8", "no_proxy": "other"}, False),
        ("https://[fd00::1]:4646", {"no_proxy": "fd00::/8"}, False),
        ("https://nomad.corp.example", {"NO_PROXY": "*.corp.example"}, False),
        ("https://nomad.corp.example", {"NO_PROXY": "corp.example:443"}, False),
        ("https://nomad.corp.example", {"NO_PROXY": "corp.example:4646"}, True),
        ("https://nomad.corp.example", {"NO_PROXY": "*"}, False),
        ("https://127.0.0.2:4646", {}, False),
        ("http://10.1.2.3:4646", {"ALL_PROXY": "proxy.invalid:3128"}, False),
    ],
)
def test_a_token_goes_through_a_proxy_only_where_nomads_own_would(url, env, is_proxied):
    assert bool(proxy_as_nomad_would(httpx.URL(url), {"HTTPS_PROXY": "proxy.invalid:3128", **env})) == is_proxied
