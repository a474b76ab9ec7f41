import os
import re

import pytest

from tests.plugin.processes import WRITER


def test_create_is_idempotent_across_processes(start, store):
    plugins = [start(node="a"), start(node="b")]
    calls = [plugin.begin("CreateVolume", name="data", volume_capabilities=[WRITER]) for plugin in plugins * 4]
    (volume_id,) = {call.result().volume.volume_id for call in calls}
    (folder,) = (store.path / "volumes").iterdir()
    assert (folder.name, folder.stat().st_mode & 0o777, list(folder.iterdir())) == (volume_id, 0o777, [])


def test_any_name_gets_a_safe_id_of_its_own(plugin):
    names = ["a/b", "a-b", "../..", "vol[0]", "дані", "x" * 500]
    ids = {plugin.create(name).volume_id for name in names}
    assert len(ids) == len(names)
    assert all(re.fullmatch(r"\w[\w-]{8,60}", volume_id, re.ASCII) for volume_id in ids)


def test_create_and_expand_agree_on_capacity(plugin):
    volume_id = plugin.create("data", capacity_range={"required_bytes": 10, "limit_bytes": 99}).volume_id
    larger = {"required_bytes": 20}
    again = {"name": "data", "volume_capabilities": [WRITER], "capacity_range": larger}
    assert plugin.code("CreateVolume", **again) == "ALREADY_EXISTS"
    expanded = plugin.call("ControllerExpandVolume", volume_id=volume_id, capacity_range=larger)
    assert (expanded.capacity_bytes, expanded.node_expansion_required) == (20, True)
    assert plugin.call("CreateVolume", **again).volume.capacity_bytes == 20
    smaller = {"required_bytes": 5, "limit_bytes": 9}
    assert plugin.code("ControllerExpandVolume", volume_id=volume_id, capacity_range=smaller) == "OUT_OF_RANGE"


def test_delete_is_idempotent_and_follows_no_link(plugin, store, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").touch()
    folder = store.add_volume("data")
    (folder / "link").symlink_to(tmp_path / "outside")
    assert [plugin.code("DeleteVolume", volume_id="data") for _ in range(2)] == ["OK", "OK"]
    assert not folder.exists()
    assert (tmp_path / "outside/file").exists()


def test_an_id_that_leaves_its_folder_is_refused(plugin, store):
    kept = store.add_volume("data")
    (store.path / "volumes/link").symlink_to(kept)
    for bad in ["", ".", "..", "../volumes/data", str(kept), "a\0b", "x" * 300]:
        assert plugin.code("DeleteVolume", volume_id=bad) == "INVALID_ARGUMENT"
        assert plugin.code("DeleteSnapshot", snapshot_id=bad) == "INVALID_ARGUMENT"
        assert plugin.code("CreateSnapshot", name="s", source_volume_id=bad) == "INVALID_ARGUMENT"
    assert plugin.code("DeleteVolume", volume_id="link") == "INVALID_ARGUMENT"
    assert (kept / "owner").exists()
    assert [entry.volume.volume_id for entry in plugin.call("ListVolumes").entries] == ["data"]


def test_attaching_is_recorded_and_not_policed(plugin, store):
    def attached():
        return list(plugin.call("ListVolumes").entries[0].status.published_node_ids)

    store.add_volume("data")
    for node in ("a", "b", "b", "c"):
        plugin.call("ControllerPublishVolume", volume_id="data", node_id=node, volume_capability=WRITER)
    assert attached() == ["a", "b", "c"]
    for _ in range(2):
        plugin.call("ControllerUnpublishVolume", volume_id="data", node_id="a")
    assert attached() == ["b", "c"]
    plugin.call("ControllerUnpublishVolume", volume_id="data")
    assert attached() == []
    assert plugin.code("ControllerPublishVolume", volume_id="gone", node_id="a") == "NOT_FOUND"
    assert plugin.code("ControllerUnpublishVolume", volume_id="gone", node_id="a") == "OK"


def test_validate_confirms_all_but_block_access(plugin, store):
    def validate(capability):
        return plugin.call("ValidateVolumeCapabilities", volume_id="data", volume_capabilities=[capability])

    store.add_volume("data")
    assert validate({"mount": {"fs_type": "ext4"}}).confirmed.volume_capabilities[0].mount.fs_type == "ext4"
    assert not validate({"block": {}}).HasField("confirmed")
    assert plugin.code("ValidateVolumeCapabilities", volume_id="gone", volume_capabilities=[WRITER]) == "NOT_FOUND"
    assert plugin.code("CreateVolume", name="raw", volume_capabilities=[{"block": {}}]) == "INVALID_ARGUMENT"


def test_lists_come_in_pages(plugin, store):
    for volume_id in "abc":
        store.add_volume(volume_id)
    first = plugin.call("ListVolumes", max_entries=2)
    second = plugin.call("ListVolumes", max_entries=2, starting_token=first.next_token)
    assert [[entry.volume.volume_id for entry in page.entries] for page in (first, second)] == [["a", "b"], ["c"]]
    assert second.next_token == ""
    assert plugin.code("ListVolumes", starting_token="nonsense") == "ABORTED"


def test_a_snapshot_keeps_the_data_of_its_moment(plugin, store):
    folder = store.add_volume("data")
    store.add_volume("other")
    os.mkfifo(folder / "pipe")
    snapshot = plugin.call("CreateSnapshot", name="monday", source_volume_id="data").snapshot
    (folder / "owner").write_text("changed")
    assert plugin.call("CreateSnapshot", name="monday", source_volume_id="data").snapshot == snapshot
    assert plugin.code("CreateSnapshot", name="monday", source_volume_id="other") == "ALREADY_EXISTS"
    assert [entry.snapshot for entry in plugin.call("ListSnapshots").entries] == [snapshot]
    assert not plugin.call("ListSnapshots", source_volume_id="other").entries

    source = {"snapshot": {"snapshot_id": snapshot.snapshot_id}}
    restored = plugin.create("restored", volume_content_source=source)
    assert (store.path / "volumes" / restored.volume_id / "owner").read_text() == "data"

    assert [plugin.code("DeleteSnapshot", snapshot_id=snapshot.snapshot_id) for _ in range(2)] == ["OK", "OK"]
    assert not plugin.call("ListSnapshots").entries
    late = {"name": "late", "volume_capabilities": [WRITER], "volume_content_source": source}
    assert plugin.code("CreateVolume", **late) == "NOT_FOUND"


@pytest.mark.root
def test_a_clone_keeps_the_owners_of_its_files(plugin, store):
    os.chown(store.add_volume("data") / "owner", 65534, 65534)
    clone = plugin.create("clone", volume_content_source={"volume": {"volume_id": "data"}})
    assert (store.path / "volumes" / clone.volume_id / "owner").stat().st_uid == 65534
