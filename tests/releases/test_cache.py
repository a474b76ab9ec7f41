import os
import pwd
from pathlib import Path

import pytest

from mountproof.releases import Releases
from mountproof.releases.cache import cache_folder
from tests.releases.mirror import lookalike

CALLER = 54321


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The home of someone who ran `sudo -E`."""
    home = tmp_path / "home"
    home.mkdir()
    os.chown(home, CALLER, CALLER)
    for name, value in {"HOME": home, "SUDO_UID": CALLER, "SUDO_GID": CALLER}.items():
        monkeypatch.setenv(name, str(value))
    for name in ("XDG_CACHE_HOME", "MOUNTPROOF_CACHE"):
        monkeypatch.delenv(name, raising=False)
    return home


def test_the_setting_is_made_absolute(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOUNTPROOF_CACHE", "here")
    assert cache_folder() == tmp_path / "here"


@pytest.mark.root
def test_under_sudo_the_default_is_roots_own(home, monkeypatch):
    assert cache_folder() == Path(pwd.getpwuid(0).pw_dir, ".cache/mountproof")
    monkeypatch.delenv("SUDO_UID")
    assert cache_folder() == home / ".cache/mountproof"


@pytest.mark.root
def test_under_sudo_a_cache_in_the_callers_home_is_theirs(home, monkeypatch, mirror, tmp_path):
    monkeypatch.setenv("MOUNTPROOF_CACHE", str(home / "deep/cache"))
    mirror.publish("1.7.7")
    (tmp_path / "nomad").write_bytes(lookalike())
    releases = Releases(source="hashicorp", architecture="amd64")
    builds = [releases.resolve("1.7.7"), releases.resolve(f"{tmp_path}/nomad@1.8.0")]
    assert all(home in build.path.parents for build in builds)
    assert {path.lstat().st_uid for path in home.rglob("*")} == {CALLER}
