"""What each field of a volume, a plugin and a job's request must hold, under the names that Nomad's API gives them.

A field that is left out is one that the scenario does not decide. Allocations and nodes stand under their names.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mountproof.scenario import distinct_values
from mountproof.scenario.fields import on_node, split_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import Scenario
from mountproof.scenario.owed import calls, placement
from mountproof.scenario.setup import Job, Volume, storage_name
from mountproof.scenario.vocabulary import HOST_CREATE, HOST_DELETE, HOST_PLUGIN_ID, NO_MAXIMUM, PLUGIN_ID
from mountproof_plugin.names import id_for, own_context

Fields = dict[str, Any]
ASKING = " asking for "
"""Stands between a job and the label of one of its requests."""

NOT_FOLLOWED = {
    "it follows the clock": ("CreateIndex", "ModifyIndex", "CreateTime", "ModifyTime", "UpdateTime"),
    "Nomad chooses it": ("AllocID", "HealthDescription", "ResourceExhausted", "ControllerJobs", "NodeJobs", "NodePool"),
    "a scenario's volume can't set it, and a request does": ("CloneID", "SnapshotID", "Constraints"),
    "it needs SELinux": ("SELinuxLabel",),
}
"""By the reason, the API's fields of which the model says nothing. A test holds the two against the API's answer."""

_CONTROLLER = {
    "SupportsCreateDelete": "CREATE_DELETE_VOLUME",
    "SupportsAttachDetach": "PUBLISH_UNPUBLISH_VOLUME",
    "SupportsListVolumes": "LIST_VOLUMES",
    "SupportsGetCapacity": "GET_CAPACITY",
    "SupportsCreateDeleteSnapshot": "CREATE_DELETE_SNAPSHOT",
    "SupportsListSnapshots": "LIST_SNAPSHOTS",
    "SupportsClone": "CLONE_VOLUME",
    "SupportsReadOnlyAttach": "PUBLISH_READONLY",
    "SupportsExpand": "EXPAND_VOLUME",
    "SupportsListVolumesAttachedNodes": "LIST_VOLUMES_PUBLISHED_NODES",
    "SupportsCondition": "VOLUME_CONDITION",
    "SupportsGet": "GET_VOLUME",
}
_NODE = {
    "RequiresNodeStageVolume": "STAGE_UNSTAGE_VOLUME",
    "SupportsStats": "GET_VOLUME_STATS",
    "SupportsExpand": "EXPAND_VOLUME",
    "SupportsCondition": "VOLUME_CONDITION",
}
_EXTERNAL = {"CapacityBytes": "capacity_bytes", "VolumeContext": "volume_context"}
_SNAPSHOT = {"ExternalSourceVolumeID": "source_volume_id", "SizeBytes": "size_bytes", "IsReady": "ready_to_use"}


class Answer(NamedTuple):
    """A call that the plugin has carried out."""

    rpc: str
    node: str
    plugin_type: str
    request: Mapping[str, Any]
    response: Mapping[str, Any]


class Records:
    """`answers` has the latest first."""

    def __init__(self, scenario: Scenario, intent: Intent, answers: Sequence[Answer]) -> None:
        self._scenario, self._intent, self._answers = scenario, intent, answers
        self._knows_claims = placement.are_claims_known(intent, scenario)

    def volumes(self) -> Iterator[tuple[str, Fields]]:
        for name, volume in self._scenario.volumes.items():
            if name in self._intent.volumes and volume.is_dynamic:
                yield from (
                    (on_node(name, node), self._dynamic(name, node)) for node in self._scenario.clients_with(name)
                )
            elif name in self._intent.volumes and not volume.host:
                yield name, {} if volume.file else self._csi(name)

    def requests(self) -> Iterator[tuple[str, Fields]]:
        for name in self._intent.jobs:
            job = self._scenario.jobs[name]
            for label, source in () if job.file else job.volumes.items():
                volume = self._scenario.volumes[self._scenario.volume_of(name, source)]
                yield f"{name}{ASKING}{label}", _request(job, label, source, volume)

    def plugin(self, instances: Iterable[tuple[str, str]]) -> Iterator[tuple[str, Fields]]:
        """`instances` has the node and the type of each of the plugin's allocations."""
        info, health = self._latest("GetPluginInfo"), self._health()
        if not info or not health:
            return
        provider = {"Provider": info.get("name"), "ProviderVersion": info.get("vendor_version")}
        yield (
            PLUGIN_ID,
            {
                "Allocations": None,
                "ID": PLUGIN_ID,
                "Provider": info.get("name"),
                "Version": info.get("vendor_version"),
                **health,
            },
        )
        for node, plugin_type in instances:
            own = {"node": node, "plugin_type": plugin_type}
            for role in ("node", "controller"):
                if (theirs := self._latest(f"{role.title()}GetCapabilities", **own)) is not None:
                    services = _named(self._latest("GetPluginCapabilities", **own) or {}, "service")
                    fields = provider | {
                        "PluginID": PLUGIN_ID,
                        "Healthy": True,
                        "RequiresControllerPlugin": "CONTROLLER_SERVICE" in services,
                        "RequiresTopologies": "VOLUME_ACCESSIBILITY_CONSTRAINTS" in services,
                    }
                    table = _NODE if role == "node" else _CONTROLLER
                    fields |= {key: capability in _named(theirs, "rpc") for key, capability in table.items()}
                    fields |= _node_info(self._latest("NodeGetInfo", **own) or {}) if role == "node" else {}
                    yield on_node(f"the {role} plugin", node), fields

    def storage(self) -> Iterator[tuple[str, Fields]]:
        """What the plugin last listed is what Nomad must pass on."""
        for entry in (self._latest("ListVolumes") or {}).get("entries", ()):
            fields = {key: entry["volume"].get(theirs) for key, theirs in _EXTERNAL.items()}
            nodes = entry.get("status", {}).get("published_node_ids")
            yield f"the storage {entry['volume']['volume_id']}", fields | {"PublishedExternalNodeIDs": nodes}
        for entry in (self._latest("ListSnapshots") or {}).get("entries", ()):
            yield f"the snapshot {entry['snapshot']['snapshot_id']}", snapshot_fields(entry["snapshot"])

    def host_calls(self) -> Iterator[tuple[str, Answer, Fields]]:
        """Each call to the host volume plugin, with its volume and what it must have carried."""
        calls = [each for each in self._answers if each.rpc in (HOST_CREATE, HOST_DELETE)]
        paths = {each.request["id"]: each.response.get("path") for each in calls if each.rpc == HOST_CREATE}
        seen = set()
        for call in calls:
            name = f"{call.request['namespace']}/{call.request['name']}"
            if volume := self._scenario.volumes.get(name):
                fields: Fields = {"parameters": volume.parameters}
                if call.rpc == HOST_DELETE:
                    fields["created_path"] = paths.get(call.request["id"])
                elif (name, call.node) not in seen and name in self._intent.volumes:  # Earlier ones may be smaller.
                    capacity = self._intent.capacities.get(name, volume.capacity)
                    fields |= {"capacity_min": capacity, "capacity_max": capacity}
                yield on_node(name, call.node), call, fields
            seen.add((name, call.node))

    def _latest(self, rpc: str, asked: Mapping[str, str] | None = None, /, **by: str) -> Mapping[str, Any] | None:
        fitting = (
            each.response
            for each in self._answers
            if each.rpc == rpc and all(getattr(each, key) == value for key, value in by.items())
            if all(each.request.get(key) == value for key, value in (asked or {}).items())
        )
        return next(fitting, None)

    def _health(self) -> Fields:
        """Only a plugin that nothing disturbs is sure to be whole."""
        intent, plugin, clients = self._intent, self._scenario.plugin, self._scenario.cluster.clients
        if intent.drained or intent.killed or intent.cut or intent.faults:
            return {}
        controllers = {"monolith": clients, "split": plugin.controllers, "node-only": 0}[plugin.layout]
        counts = dict.fromkeys(("ControllersHealthy", "ControllersExpected"), controllers)
        return counts | {"NodesHealthy": clients, "NodesExpected": clients, "ControllerRequired": bool(controllers)}

    def _csi(self, name: str) -> Fields:
        scenario, (namespace, identifier) = self._scenario, split_name(name)
        volume, is_distinct = scenario.volume_as_sent(name), distinct_values.apply_to(scenario)
        volume = distinct_values.volume_with(name, volume) if is_distinct else volume
        wanted = distinct_values.topologies(name, scenario)
        required = [volume.topology] if volume.topology else wanted.required if wanted else []
        options, info = volume.mount_options, self._latest("GetPluginInfo") or {}
        fields: Fields = {
            "ID": identifier,
            "Namespace": namespace,
            "PluginID": PLUGIN_ID,
            "RequestedCapabilities": _capabilities((volume.access, *volume.other_access), volume.attachment),
            "RequestedCapacityMin": self._intent.capacities.get(name, volume.capacity),
            "RequestedCapacityMax": NO_MAXIMUM,
            "RequestedTopologies": {
                "Required": _segments(required),
                "Preferred": _segments(wanted and wanted.preferred),
            },
            "MountOptions": options and {"FSType": options.fs_type, "MountFlags": options.flags and ["[REDACTED]"]},
            "Parameters": volume.parameters,
            "Secrets": None,
        }
        if health := self._health():
            fields |= health | {"Provider": info.get("name"), "ProviderVersion": info.get("vendor_version")}
            fields["Schedulable"] = True
        if not scenario.plugin.is_own:  # A real driver's volumes get names of the proxy's own.
            fields |= self._from_the_plugin(name, volume, required)
        return fields | self._claims(name, volume)

    def _from_the_plugin(self, name: str, volume: Volume, required: list[dict[str, str]]) -> Fields:
        fields: Fields = {"Name": storage_name(name, volume)}
        if volume.shares:
            return fields
        external_id = id_for(fields["Name"])
        if made := (self._latest(calls.CREATE, {"name": fields["Name"]}) or {}).get("volume"):
            reached = [each["segments"] for each in made.get("accessible_topology", ())]
            fields |= {"Context": made.get("volume_context"), "Topologies": _segments(reached)}
            grown = name in self._intent.capacities and self._latest(calls.EXPAND, {"volume_id": external_id})
            fields["Capacity"] = (grown or made).get("capacity_bytes")
        else:
            own = own_context(external_id) if distinct_values.apply_to(self._scenario) else {}
            fields |= {"Context": volume.context | own, "Topologies": _segments(required)}
        return fields | {"ExternalID": external_id}

    def _claims(self, name: str, volume: Volume) -> Fields:
        if not self._knows_claims:
            return {}
        holders = sorted(placement.users(name, self._intent, self._scenario))
        readers = [job for job in holders if self._scenario.jobs[job].read_only]
        writers = [job for job in holders if job not in readers]
        return {
            "Allocations": holders,
            "ReadAllocs": readers,
            "WriteAllocs": writers,
            "CurrentReaders": len(readers),
            "CurrentWriters": len(writers),
            "AccessMode": holders and volume.access,
            "AttachmentMode": holders and volume.attachment,
        }

    def _dynamic(self, name: str, node: str) -> Fields:
        volume, (namespace, identifier) = self._scenario.volumes[name], split_name(name)
        capacity = self._intent.capacities.get(name, volume.capacity)
        modes = dict.fromkeys((volume.access, *volume.other_access, "single-node-reader-only"))
        fields: Fields = {
            "Name": identifier,
            "Namespace": namespace,
            "NodeID": node,
            "PluginID": {"mkdir": "mkdir", "fake": HOST_PLUGIN_ID}.get(volume.host or ""),
            "RequestedCapabilities": _capabilities(list(modes), "file-system"),
            "RequestedCapacityMinBytes": capacity,
            "RequestedCapacityMaxBytes": capacity,
        }
        fields |= {"Parameters": volume.parameters} if volume.parameters else {}
        fields |= {"State": "ready"} if self._intent.reachable(node) and not self._intent.faults else {}
        if made := self._latest(HOST_CREATE, {"name": identifier, "namespace": namespace}, node=node):
            fields |= {"HostPath": made.get("path"), "CapacityBytes": made.get("bytes")}
        if self._knows_claims and len(self._scenario.clients_with(name)) == 1:
            fields["Allocations"] = sorted(placement.users(name, self._intent, self._scenario))
        return fields


def snapshot_fields(snapshot: Mapping[str, Any]) -> Fields:
    """`snapshot` is the plugin's."""
    fields = {key: snapshot.get(theirs) for key, theirs in _SNAPSHOT.items()}
    return fields | {"ID": snapshot["snapshot_id"], "CreateTime": snapshot.get("creation_time", {}).get("seconds")}


def _request(job: Job, label: str, source: str, volume: Volume) -> Fields:
    fields: Fields = {
        "Name": label,
        "Type": "host" if volume.host else "csi",
        "Source": source,
        "ReadOnly": job.read_only,
        "PerAlloc": job.per_alloc,
        "Sticky": job.sticky and bool(volume.host),
        "Mount.Volume": label,
        "Mount.Destination": f"/volumes/{label}",
        "Mount.ReadOnly": job.read_only,
        "Mount.PropagationMode": job.propagation,
    }
    access = "single-node-reader-only" if volume.host and job.read_only else volume.access
    modes = {"AccessMode": access, "AttachmentMode": volume.attachment}
    fields |= modes if volume.needs_its_modes_named else dict.fromkeys(modes)
    options = None if volume.host else job.mount_options
    return fields | {"MountOptions": options and {"FSType": options.fs_type, "MountFlags": list(options.flags)}}


def _capabilities(modes: Sequence[str], attachment: str) -> list[Fields]:
    return [{"AccessMode": mode, "AttachmentMode": attachment} for mode in modes]


def _segments(topologies: Sequence[Mapping[str, str]] | None) -> list[Fields]:
    return [{"Segments": each} for each in topologies or ()]


def _named(response: Mapping[str, Any], kind: str) -> set[str]:
    return {each[kind].get("type") for each in response.get("capabilities", ()) if kind in each}


def _node_info(response: Mapping[str, Any]) -> Fields:
    """A plugin with no limit has the largest that Nomad can store."""
    topology = {"Segments": response.get("accessible_topology", {}).get("segments")}
    limit = response.get("max_volumes_per_node") or 2**63 - 1
    return {"ID": response.get("node_id"), "MaxVolumes": limit, "AccessibleTopology": topology}
