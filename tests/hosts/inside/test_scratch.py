import pytest

from mountproof.hosts.inside import scratch
from mountproof.hosts.inside.wire import OperationError
from mountproof.mountinfo import MountInfo


@pytest.fixture(autouse=True)
def table(monkeypatch):
    mounts = []
    monkeypatch.setattr(scratch, "own_mounts", lambda: mounts)
    return mounts


def test_a_folder_with_a_mount_in_it_is_left_whole(tmp_path, table):
    ours = scratch.Scratch.create(tmp_path)
    (ours.folder / "store").mkdir()
    (ours.folder / "store/precious").touch()
    table.append(MountInfo(30, "8:1", "/", str(ours.folder / "store"), ["rw"], [], "ext4", [], 1, "/dev/sda1"))
    with pytest.raises(OperationError, match="something is mounted at"):
        ours.remove(timeout=0)
    assert scratch.sweep(str(tmp_path)) == []
    assert (ours.folder / "store/precious").exists()
    table.clear()
    assert scratch.sweep(str(tmp_path)) == [str(ours.folder)]


def test_a_sweep_leaves_what_only_has_a_name_like_ours(tmp_path):
    (tmp_path / "other").mkdir(0o700)
    (tmp_path / "other/precious").touch()
    (tmp_path / f"{scratch.PREFIX}link").symlink_to("other")
    (tmp_path / f"{scratch.PREFIX}notes").mkdir()
    (tmp_path / f"{scratch.PREFIX}notes").chmod(0o755)
    assert scratch.sweep(str(tmp_path)) == []
    assert len(list(tmp_path.iterdir())) == 3
    assert (tmp_path / "other/precious").exists()
