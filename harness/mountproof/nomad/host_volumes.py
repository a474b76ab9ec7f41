"""Host volumes, as Nomad's API takes them and gives them back."""

from typing import Any

from mountproof.history.views import HostVolume, NodeVolume
from mountproof.nomad import layout
from mountproof.scenario.fields import split_name
from mountproof.scenario.setup import Setup, Volume
from mountproof.scenario.vocabulary import HOST_PLUGIN_ID

_Json = dict[str, Any]
_PLUGINS = {"mkdir": "mkdir", "fake": HOST_PLUGIN_ID}
_OWNED_BY_TASKS = {"uid": "65534", "gid": "65533"}
"""By default only root may enter what `mkdir` makes, and a task runs as `nobody`. The two differ, to show a mix-up."""


def folder_of(name: str, volume: Volume) -> str:
    """Where the harness makes a static or registered volume. A static one belongs to no namespace."""
    return f"{layout.HOST_FOLDERS}/{split_name(name)[1] if volume.host == 'static' else name.replace('/', '.')}"


def static_volumes(scenario: Setup, node: str) -> dict[str, NodeVolume]:
    return {
        split_name(name)[1]: NodeVolume(path=folder_of(name, volume), read_only=not volume.mode.writers)
        for name, volume in scenario.volumes.items()
        if volume.host == "static" and node in scenario.clients_with(name)
    }


def host_volume_json(name: str, volume: Volume, node_id: str, existing: str, capacity: int | None) -> _Json:
    """Return a dynamic volume as the API takes it. With the ID of an `existing` volume, that one is updated."""
    namespace, identifier = split_name(name)
    modes = dict.fromkeys((volume.access, *volume.other_access, "single-node-reader-only"))
    spec = {
        "ID": existing,
        "Namespace": namespace,
        "Name": identifier,
        "NodeID": node_id,
        "RequestedCapabilities": [{"AccessMode": mode, "AttachmentMode": "file-system"} for mode in modes],
        "RequestedCapacityMinBytes": capacity or volume.capacity,
        "RequestedCapacityMaxBytes": capacity or volume.capacity,
        "Parameters": volume.parameters or (_OWNED_BY_TASKS if volume.host == "mkdir" else None),
    }
    plugin = _PLUGINS.get(volume.host or "")
    return spec | ({"PluginID": plugin} if plugin else {"HostPath": folder_of(name, volume)})


def node_volumes(node: _Json) -> dict[str, NodeVolume]:
    return {
        name: NodeVolume(path=each["Path"], read_only=each["ReadOnly"], id=each.get("ID") or "")
        for name, each in (node.get("HostVolumes") or {}).items()
    }


def host_volume(record: _Json, node: str, claims: list[_Json]) -> HostVolume:
    """`claims` are the sticky claims on every volume."""
    asked = (record.get("Parameters") or {}) if record["PluginID"] == "mkdir" else {}
    own = (each for each in claims if each["VolumeID"] == record["ID"])
    return HostVolume(
        id=record["ID"],
        name=f"{record['Namespace']}/{record['Name']}",
        node=node,
        plugin=record["PluginID"],
        state=record["State"],
        path=record["HostPath"],
        mode=_number(asked.get("mode", ""), 8),
        uid=_number(asked.get("uid", "")),
        gid=_number(asked.get("gid", "")),
        users=tuple(sorted(each["ID"] for each in record.get("Allocations") or ())),
        sticky=tuple(sorted((f"{each['Namespace']}/{each['JobID']}", each["TaskGroupName"]) for each in own)),
    )


def _number(text: str, base: int = 10) -> int | None:
    """To `mkdir`, -1 means that the user or the group is left as it is."""
    try:
        return None if text == "-1" else int(text, base)
    except ValueError:
        return None
