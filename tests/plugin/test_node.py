import errno
import re
from pathlib import Path

import pytest

from mountproof_plugin.names import id_for
from mountproof_plugin.state import locked
from tests.plugin.mounting import Node
from tests.plugin.processes import eventually, startup_error

pytestmark = pytest.mark.root


@pytest.fixture
def start_node(host, start, store):
    store.add_volume("a")
    store.add_volume("b")
    return lambda: Node(start(*host.flags, prefix=host.enter), host.view)


@pytest.fixture
def node(start_node):
    return start_node()


def test_a_volumes_whole_life_shows_on_the_host_and_every_call_can_repeat(node, host, store):
    assert host.mounts() == []
    assert [node.stage(), node.stage(), node.publish(), node.publish()] == ["OK"] * 4
    assert host.mounts() == ["per-alloc/1", "staging/data"]
    host.path("per-alloc/1/note").write_text("hello")
    assert (store.path / "volumes/a/note").read_text() == "hello"

    assert [node.unpublish(), node.unpublish()] == ["OK"] * 2
    assert host.mounts() == ["staging/data"]
    assert not host.path("per-alloc/1").exists()
    assert [node.unstage(), node.unstage()] == ["OK"] * 2
    assert host.mounts() == []
    assert host.path("staging/data").is_dir()
    assert (store.path / "volumes/a/note").exists()


def test_a_shared_staging_path_hands_out_the_wrong_volume(node, host):
    assert [node.stage("a"), node.stage("b"), node.publish(volume_id="b")] == ["OK"] * 3
    assert host.path("per-alloc/1/owner").read_text() == "a"


def test_publish_binds_a_staging_path_that_is_not_mounted(node, host):
    assert node.publish() == "FAILED_PRECONDITION"
    host.path("staging/data").mkdir(parents=True)
    assert node.publish() == "OK"
    assert host.mounts() == ["per-alloc/1"]
    assert list(host.path("per-alloc/1").iterdir()) == []
    assert node.unpublish() == "OK"
    assert host.mounts() == []


def test_calls_at_once_stack_no_mounts(node, host, store):
    def waiting_for_the_lock():
        return len(re.findall(rf"-> FLOCK .* {node.plugin.process.pid} ", Path("/proc/locks").read_text()))

    # Holding the plugin's lock brings both calls to the same point before either mounts.
    with locked(store.path, f"mounts-{id_for('client-1')}"):
        calls = [node.plugin.begin("NodeStageVolume", volume_id="a", staging_target_path=node.staging) for _ in "ab"]
        eventually(lambda: waiting_for_the_lock() >= 2 or store.events("end"), "both calls to reach the lock")
        assert host.mounts() == []
    assert [call.code().name for call in calls] == ["OK", "OK"]
    assert host.mounts() == ["staging/data"]


@pytest.mark.parametrize("asked", [{"readonly": True}, {"volume_capability": {"mount": {"mount_flags": ["ro"]}}}])
def test_read_only_holds_on_the_host_and_for_that_mount_alone(node, host, asked):
    assert [node.stage(), node.publish("reader", **asked), node.publish("writer")] == ["OK"] * 3
    assert host.mounts() == ["per-alloc/reader", "per-alloc/writer", "staging/data"]
    with pytest.raises(OSError, match=f"Errno {errno.EROFS}"):
        host.path("per-alloc/reader/note").touch()
    host.path("per-alloc/writer/note").write_text("hello")
    assert host.path("per-alloc/reader/note").read_text() == "hello"
    assert node.unpublish("reader") == "OK"
    assert host.mounts() == ["per-alloc/writer", "staging/data"]


def test_mounts_outlive_the_plugin_and_its_successor_removes_them(start_node, host):
    first = start_node()
    assert [first.stage(), first.publish()] == ["OK"] * 2
    first.plugin.end()
    second = start_node()
    assert second.stage() == "OK"
    assert host.mounts() == ["per-alloc/1", "staging/data"]
    assert [second.unpublish(), second.unstage()] == ["OK"] * 2
    assert host.mounts() == []


def test_unstaging_leaves_a_published_mount(node, host):
    assert [node.stage(), node.publish(), node.unstage()] == ["OK"] * 3
    assert host.mounts() == ["per-alloc/1"]


def test_an_onlooker_does_not_make_unmounting_fail(node, host):
    assert [node.stage(), node.publish()] == ["OK"] * 2
    with host.path("per-alloc/1/owner").open():
        assert node.unpublish() == "OK"
    assert host.mounts() == ["staging/data"]


def test_without_staging_the_backing_folder_is_published(start_node, store, host):
    store.configure(capabilities=[])
    assert start_node().publish(staging_target_path="") == "OK"
    assert host.mounts() == ["per-alloc/1"]
    assert host.path("per-alloc/1/owner").read_text() == "a"


def test_stats_and_expand(node, host):
    where = {"volume_id": "a", "volume_path": f"{host.view}/per-alloc/1"}
    assert node.plugin.code("NodeGetVolumeStats", **where) == "NOT_FOUND"
    assert [node.stage(), node.publish()] == ["OK"] * 2
    assert node.plugin.call("NodeGetVolumeStats", **where).usage[0].total > 0
    assert node.plugin.call("NodeExpandVolume", **where, capacity_range={"required_bytes": 7}).capacity_bytes == 7


def test_a_path_or_id_that_escapes_is_refused(node, host, tmp_path):
    host.path("link").symlink_to(tmp_path)
    view = host.view
    for path in ["", "staging", f"{view}", f"{view}/../x", f"{view}-2/x", f"{view}/link/x", f"{host.folder}/x"]:
        assert node.plugin.code("NodeStageVolume", volume_id="a", staging_target_path=path) == "INVALID_ARGUMENT"
        assert node.plugin.code("NodeUnpublishVolume", volume_id="a", target_path=path) == "INVALID_ARGUMENT"
    assert [node.stage(".."), node.stage("missing")] == ["INVALID_ARGUMENT", "NOT_FOUND"]
    assert host.mounts() == []


def test_unpublish_deletes_no_data(node, host):
    host.path("per-alloc/1").mkdir(parents=True)
    host.path("per-alloc/1/stray").touch()
    assert node.unpublish() == "INTERNAL"
    assert host.path("per-alloc/1/stray").exists()


def test_nothing_is_deleted_through_a_mount(start_node, host, store):
    (store.path / "volumes/a/inner").mkdir()
    host.run("mount", "--bind", store.path / "volumes/b", store.path / "volumes/a/inner")
    assert start_node().plugin.code("DeleteVolume", volume_id="a") == "FAILED_PRECONDITION"
    assert (store.path / "volumes/b/owner").exists()


def test_the_view_stays_hidden_on_a_shared_mount_too(start_node, host):
    host.run("mount", "--make-shared", host.view.parent)
    assert start_node().stage() == "OK"
    assert host.mounts() == ["staging/data"]


def test_a_layout_that_would_mislead_the_checks_is_refused(host, store, sockets):
    def said(*flags):
        serve = ["serve", "--store", store.path, "--node", "n", "--type", "node", *flags]
        return startup_error(*serve, endpoint=f"unix://{sockets}/csi.sock", prefix=host.enter)

    assert "not on a shared mount" in said("--host-dir", host.top / "plain", "--view", host.view)
    assert "on the same mount" in said("--host-dir", host.folder, "--view", host.folder.parent / "view")
