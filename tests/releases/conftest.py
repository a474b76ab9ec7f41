import threading

import pytest

from mountproof.releases import Releases
from tests.releases.mirror import Mirror


@pytest.fixture(autouse=True)
def mirror(monkeypatch):
    """Every test gets this mirror, so that none can reach the real site."""
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("MOUNTPROOF_MIRROR", server.url)
        monkeypatch.setenv("MOUNTPROOF_SIGNING_KEY", server.fingerprint)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MOUNTPROOF_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def releases(cache):
    return Releases(source="hashicorp", architecture="amd64")
