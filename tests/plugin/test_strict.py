"""What the strict plugin refuses, and with which of the specification's codes."""

import pytest

from tests.plugin.mounting import Node
from tests.plugin.processes import WRITER

SHARED = {"mount": {}, "access_mode": {"mode": "MULTI_NODE_MULTI_WRITER"}}


@pytest.fixture
def store(store):
    store.configure(strict=True, volume_limit=2)
    return store


def attach(plugin, volume_id, node="client-1", capability=WRITER, **fields):
    return plugin.code(
        "ControllerPublishVolume", volume_id=volume_id, node_id=node, volume_capability=capability, **fields
    )


def test_missing_and_malformed_fields_are_invalid(plugin):
    requests = [
        ("CreateVolume", {"name": "a"}),
        ("CreateVolume", {"name": "a" * 129, "volume_capabilities": [WRITER]}),
        ("CreateVolume", {"name": "a", "volume_capabilities": [{"mount": {}}]}),
        ("CreateVolume", {"name": "a", "volume_capabilities": [WRITER], "secrets": {"a b": "c"}}),
        ("CreateVolume", {"name": "a", "volume_capabilities": [WRITER], "parameters": {"a": "b" * 4096}}),
        ("ControllerPublishVolume", {"volume_id": "a", "node_id": "client-1"}),
        ("NodeStageVolume", {"volume_id": "a", "staging_target_path": "/a"}),
        ("NodeUnpublishVolume", {"volume_id": "a"}),
    ]
    assert [plugin.code(rpc, **fields) for rpc, fields in requests] == ["INVALID_ARGUMENT"] * len(requests)


def test_a_volume_is_created_again_only_with_the_same_arguments(plugin):
    assert plugin.create("a").volume_id == plugin.create("a").volume_id
    for changed in ({"volume_capabilities": [SHARED]}, {"volume_capabilities": [WRITER], "parameters": {"a": "b"}}):
        assert plugin.code("CreateVolume", name="a", **changed) == "ALREADY_EXISTS"


def test_attachments_are_enforced(plugin, start):
    start(node="client-2", kind="node")
    one, two, three = (plugin.create(name).volume_id for name in "abc")
    assert [attach(plugin, "absent"), attach(plugin, one, "absent")] == ["NOT_FOUND"] * 2
    assert attach(plugin, one, capability=SHARED) == "INVALID_ARGUMENT"
    assert [attach(plugin, one), attach(plugin, one), attach(plugin, two)] == ["OK"] * 3
    assert attach(plugin, one, readonly=True) == "ALREADY_EXISTS"
    assert attach(plugin, three) == "RESOURCE_EXHAUSTED"
    assert [attach(plugin, one, "client-2"), plugin.code("DeleteVolume", volume_id=one)] == ["FAILED_PRECONDITION"] * 2
    plugin.call("ControllerUnpublishVolume", volume_id=one, node_id="client-1")
    assert [attach(plugin, one, "client-2"), attach(plugin, three)] == ["OK"] * 2


@pytest.mark.root
def test_a_node_mounts_only_in_order_and_only_where_nomad_has_made_the_folder(host, start, store):
    for name in "ab":
        store.add_volume(name)
    node = Node(start(*host.flags, prefix=host.enter), host.view)

    def publish(alloc="1", volume_id="a"):
        return node.publish(alloc, volume_id, volume_capability=WRITER)

    assert attach(node.plugin, "a") == "OK"
    assert node.stage() == "FAILED_PRECONDITION"  # There is no staging folder.
    host.path("staging/data").mkdir(parents=True)
    assert [node.stage("b"), publish()] == ["FAILED_PRECONDITION"] * 2  # One is not attached, and one not staged.
    assert [node.stage(), node.stage(), attach(node.plugin, "b")] == ["OK"] * 3
    assert node.stage("b") == "ALREADY_EXISTS"
    assert publish() == "FAILED_PRECONDITION"  # The target has no parent.
    host.path("per-alloc").mkdir()
    assert [publish(), publish()] == ["OK"] * 2
    assert [publish("2"), publish("2", "b")] == ["FAILED_PRECONDITION"] * 2
    assert node.plugin.code("NodeGetVolumeStats", volume_id="b", volume_path=node.staging) == "NOT_FOUND"
    assert host.mounts() == ["per-alloc/1", "staging/data"]
    assert [node.unpublish(), node.unstage(), host.mounts()] == ["OK", "OK", []]
    stages = [event for event in store.events("start") if event["rpc"] == "NodeStageVolume"]
    assert [event["folder_exists"] for event in stages[:2]] == [False, True]
