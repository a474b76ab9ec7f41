"""Asks a CSI driver for its name, its version and its capabilities."""

import time
from typing import Any

from mountproof_plugin.csi import Fields, describe
from mountproof_plugin.errors import CallFailed, CannotStart
from mountproof_plugin.proxy.upstream import Upstream

_CONTROLLER = {
    "CREATE_DELETE_VOLUME": "create",
    "PUBLISH_UNPUBLISH_VOLUME": "controller-publish",
    "PUBLISH_READONLY": "read-only-attach",
    "LIST_VOLUMES": "list",
    "EXPAND_VOLUME": "expand",
    "CREATE_DELETE_SNAPSHOT": "snapshots",
    "LIST_SNAPSHOTS": "list-snapshots",
}
_NODE = {"STAGE_UNSTAGE_VOLUME": "staging", "EXPAND_VOLUME": "node-expand", "GET_VOLUME_STATS": "stats"}


def query_capabilities(upstream: Upstream, plugin_type: str, deadline: float) -> Fields:
    def ask(rpc: str) -> Any:
        try:
            return upstream.call(rpc, timeout=deadline - time.monotonic())
        except CallFailed as error:
            raise CannotStart(f"the plugin opened its socket, and failed {rpc} with {error.code}: {error}") from None

    def listed(rpc: str, kind: str) -> list[Any]:
        return [each.get(kind, {}).get("type") for each in describe(ask(rpc)).get("capabilities", ())]

    info = ask("GetPluginInfo")
    found: Fields = {"name": info.name, "version": info.vendor_version}
    abilities = []
    if plugin_type != "node" and "CONTROLLER_SERVICE" in listed("GetPluginCapabilities", "service"):
        abilities += ["controller", *map(_CONTROLLER.get, listed("ControllerGetCapabilities", "rpc"))]
    if plugin_type != "controller":
        abilities += map(_NODE.get, listed("NodeGetCapabilities", "rpc"))
        node = ask("NodeGetInfo")
        found |= {"node_id": node.node_id, "topology": dict(node.accessible_topology.segments)}
    return found | {"abilities": sorted(filter(None, abilities))}
