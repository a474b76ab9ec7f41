import pytest

from mountproof_plugin.csi import RPCS, describe
from mountproof_plugin.settings import CAPABILITIES
from tests.plugin.processes import WRITER


def advertised(plugin, rpc):
    entries = describe(plugin.call(rpc)).get("capabilities", [])
    return {value["type"] for entry in entries for value in entry.values()}


def unimplemented(plugin):
    return {rpc.name for rpc in RPCS.values() if plugin.code(rpc.name) == "UNIMPLEMENTED"}


def test_by_default_every_call_is_answered(plugin):
    assert {plugin.code(rpc.name) for rpc in RPCS.values()} == {"OK", "INVALID_ARGUMENT"}
    assert advertised(plugin, "GetPluginCapabilities") == {"CONTROLLER_SERVICE", "ONLINE"}
    assert describe(plugin.call("NodeGetInfo")) == {"node_id": "client-1"}


@pytest.mark.parametrize(
    ("capability", "asked_by", "name"),
    [
        ("staging", "NodeGetCapabilities", "STAGE_UNSTAGE_VOLUME"),
        ("controller-publish", "ControllerGetCapabilities", "PUBLISH_UNPUBLISH_VOLUME"),
        ("list", "ControllerGetCapabilities", "LIST_VOLUMES"),
        ("expand", "ControllerGetCapabilities", "EXPAND_VOLUME"),
        ("snapshots", "ControllerGetCapabilities", "CREATE_DELETE_SNAPSHOT"),
    ],
)
def test_a_capability_can_be_switched_off(start, store, capability, asked_by, name):
    assert name in advertised(start(node="with"), asked_by)
    store.configure(capabilities=[other for other in CAPABILITIES if other != capability])
    without = start(node="without")
    assert name not in advertised(without, asked_by)
    assert unimplemented(without) == set(CAPABILITIES[capability])


@pytest.mark.parametrize(("kind", "absent"), [("node", "Controller"), ("controller", "Node")])
def test_a_split_plugin_has_only_its_own_service(start, kind, absent):
    plugin = start(kind=kind)
    assert unimplemented(plugin) == {rpc.name for rpc in RPCS.values() if rpc.service == absent}
    assert ("CONTROLLER_SERVICE" in advertised(plugin, "GetPluginCapabilities")) == (kind == "controller")


def test_topology_context_and_limit_come_from_the_settings(start, store):
    store.configure(topology={"client-1": {"zone": "a", "rack": "1"}}, volume_context={"k": "v"}, volume_limit=2)
    plugin = start()
    assert describe(plugin.call("NodeGetInfo")) == {
        "node_id": "client-1",
        "max_volumes_per_node": 2,
        "accessible_topology": {"segments": {"zone": "a", "rack": "1"}},
    }
    assert "VOLUME_ACCESSIBILITY_CONSTRAINTS" in advertised(plugin, "GetPluginCapabilities")
    volume = describe(plugin.create("data", accessibility_requirements={"requisite": [{"segments": {"zone": "a"}}]}))
    assert volume["accessible_topology"] == [{"segments": {"zone": "a"}}]
    assert volume["volume_context"] == {"k": "v"}


def test_with_distinct_contexts_no_two_volumes_get_the_same_answers(start, store):
    store.configure(distinct_contexts=True)
    plugin = start()
    one, two = plugin.create("one"), plugin.create("two")
    attached = [
        plugin.call("ControllerPublishVolume", volume_id=each.volume_id, node_id="a", volume_capability=WRITER)
        for each in (one, two)
    ]
    assert dict(one.volume_context) != dict(two.volume_context)
    assert dict(attached[0].publish_context) != dict(attached[1].publish_context)
