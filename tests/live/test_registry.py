import os
import stat
import tempfile

import pytest

from mountproof.errors import BadInput
from mountproof.live import registry


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"mountproof-{os.geteuid()}"


def test_a_cluster_is_private_and_found_only_while_it_is_up(home):
    with registry.registered("../a b", "1.7.7") as entry:
        assert registry.find(None) == entry == registry.RegisteredCluster(home / "a-b")
        assert stat.S_IMODE(home.stat().st_mode) == 0o700
    with pytest.raises(BadInput, match="no cluster is up"):
        registry.find(None)


def test_several_are_told_apart():
    with registry.registered("web", "old"), registry.registered("web", "new"):
        assert registry.find("web-2").about == "new"
        with pytest.raises(BadInput, match=r"several[^$]*--cluster web +old\n +--cluster web-2 +new"):
            registry.find(None)
        with pytest.raises(BadInput, match="no cluster is named `db`"):
            registry.find("db")


def test_what_a_dead_owner_left_goes_and_nothing_else(home):
    home.mkdir(0o700)
    for file in ("dead/socket", "dead/about", "other/notes"):
        (home / file).parent.mkdir(exist_ok=True)
        (home / file).touch()
    assert registry.clusters() == []
    assert sorted(path.name for path in home.rglob("*")) == ["notes", "other"]


@pytest.mark.parametrize("kind", ["open", "link"])
def test_a_folder_that_others_could_reach_is_refused(home, kind):
    if kind == "open":
        home.mkdir()
        home.chmod(0o777)
    else:
        home.with_name("elsewhere").mkdir(0o700)
        home.symlink_to("elsewhere")
    with pytest.raises(BadInput, match="only you can enter"):
        registry.clusters()
