"""CSI's controller service. It does what it is told, because judging the orchestrator is the harness's job."""

import time
from pathlib import Path
from typing import Any

from mountproof_plugin.csi import Fields, Request, describe
from mountproof_plugin.errors import CallFailed
from mountproof_plugin.folders import NO_BLOCK, Folders
from mountproof_plugin.names import id_for, own_context
from mountproof_plugin.settings import FakePluginSettings
from mountproof_plugin.state import records

_DEFAULT_CAPACITY = 1 << 30
_ADVERTISED = {
    "CREATE_DELETE_VOLUME": set(),
    "CLONE_VOLUME": set(),
    "PUBLISH_UNPUBLISH_VOLUME": {"controller-publish"},
    "PUBLISH_READONLY": {"controller-publish", "read_only_attach"},
    "LIST_VOLUMES": {"list"},
    "LIST_VOLUMES_PUBLISHED_NODES": {"list", "controller-publish"},
    "EXPAND_VOLUME": {"expand"},
    "CREATE_DELETE_SNAPSHOT": {"snapshots"},
    "LIST_SNAPSHOTS": {"snapshots"},
}
"""Maps each controller capability of CSI to the settings that must be on for the plugin to advertise it."""


class Controller:
    """A volume exists if its folder does. It may have no record, since the harness can make the folder itself."""

    def __init__(self, store: Path, settings: FakePluginSettings) -> None:
        self._store = store
        self._settings = settings
        self._volumes = Folders(store, "volume")
        self._snapshots = Folders(store, "snapshot")

    def controller_get_capabilities(self, request: Request) -> Fields:
        enabled = {*self._settings.capabilities, *["read_only_attach"] * self._settings.read_only_attach}
        return {"capabilities": [{"rpc": {"type": name}} for name, needs in _ADVERTISED.items() if needs <= enabled]}

    def create_volume(self, request: Request) -> Fields:
        _require(request, "name", "volume_capabilities")
        if _wants_block(request) and not self._settings.block:
            raise CallFailed("INVALID_ARGUMENT", NO_BLOCK)
        volume_id = id_for(request.name)
        least, most = _bounds(request.capacity_range)
        source = describe(request.volume_content_source) or None
        with records(self._store, "volumes") as volumes:
            if not self._volumes.has(volume_id):
                self._volumes.make(volume_id, self._content(request.volume_content_source))
                volumes.pop(volume_id, None)
            wanted = request.accessibility_requirements
            new = {
                "capacity": least or most or _DEFAULT_CAPACITY,
                "source": source,
                "topology": [describe(topology) for topology in wanted.requisite or wanted.preferred],
            }
            record = volumes[volume_id] = new | volumes.get(volume_id, {})
            if record["capacity"] < least or 0 < most < record["capacity"] or record["source"] != source:
                raise CallFailed("ALREADY_EXISTS", f"{request.name!r} exists with another capacity or source")
            return {"volume": self._volume(volume_id, record)}

    def delete_volume(self, request: Request) -> Fields:
        with records(self._store, "volumes") as volumes:
            self._volumes.remove(request.volume_id)
            volumes.pop(request.volume_id, None)
        return {}

    def validate_volume_capabilities(self, request: Request) -> Fields:
        _require(request, "volume_capabilities")
        self._volumes.find(request.volume_id)
        if _wants_block(request) and not self._settings.block:
            return {"message": NO_BLOCK}
        asked = describe(request)
        return {"confirmed": {key: asked.get(key) for key in ("volume_capabilities", "volume_context", "parameters")}}

    def controller_publish_volume(self, request: Request) -> Fields:
        _require(request, "node_id")
        with records(self._store, "volumes") as volumes:
            self._volumes.find(request.volume_id)
            record = volumes.setdefault(request.volume_id, {})
            record["nodes"] = sorted({*record.get("nodes", []), request.node_id})
        own = {"device": f"/dev/{request.volume_id}"} if self._settings.distinct_contexts else {}
        return {"publish_context": {"attached_to": request.node_id, **own}}

    def controller_unpublish_volume(self, request: Request) -> Fields:
        self._volumes.check(request.volume_id)
        with records(self._store, "volumes") as volumes:
            record = volumes.get(request.volume_id, {})
            # A request with no node ID detaches the volume from every node.
            record["nodes"] = [node for node in record.get("nodes", []) if request.node_id not in ("", node)]
        return {}

    def list_volumes(self, request: Request) -> Fields:
        with records(self._store, "volumes") as volumes:
            found = {volume_id: volumes.get(volume_id, {}) for volume_id in self._volumes.ids()}
        entries = [
            {"volume": self._volume(volume_id, record), "status": {"published_node_ids": record.get("nodes", [])}}
            for volume_id, record in found.items()
        ]
        return _page(entries, request)

    def controller_expand_volume(self, request: Request) -> Fields:
        least, most = _bounds(request.capacity_range)
        if not (least or most):
            raise CallFailed("INVALID_ARGUMENT", "capacity_range is required")
        with records(self._store, "volumes") as volumes:
            self._volumes.find(request.volume_id)
            record = volumes.setdefault(request.volume_id, {})
            record["capacity"] = max(record.get("capacity", 0), least) or most
            if 0 < most < record["capacity"]:
                raise CallFailed("OUT_OF_RANGE", f"the volume has {record['capacity']} bytes, and can't shrink")
        return {"capacity_bytes": record["capacity"], "node_expansion_required": True}

    def create_snapshot(self, request: Request) -> Fields:
        _require(request, "name")
        snapshot_id = id_for(request.name)
        with records(self._store, "volumes") as volumes, records(self._store, "snapshots") as snapshots:
            if snapshot_id not in snapshots:
                content = self._volumes.find(request.source_volume_id)
                self._snapshots.remove(snapshot_id)  # A killed process may have left a folder with no record.
                self._snapshots.make(snapshot_id, content)
                seconds, nanos = divmod(time.time_ns(), 10**9)
                snapshots[snapshot_id] = {
                    "snapshot_id": snapshot_id,
                    "source_volume_id": request.source_volume_id,
                    "size_bytes": volumes.get(request.source_volume_id, {}).get("capacity", 0),
                    "creation_time": {"seconds": seconds, "nanos": nanos},
                    "ready_to_use": True,
                }
            if snapshots[snapshot_id]["source_volume_id"] != request.source_volume_id:
                raise CallFailed("ALREADY_EXISTS", f"{request.name!r} is a snapshot of another volume")
            return {"snapshot": snapshots[snapshot_id]}

    def delete_snapshot(self, request: Request) -> Fields:
        # Taking the volumes' lock waits for any volume that is being made from this snapshot.
        with records(self._store, "volumes"), records(self._store, "snapshots") as snapshots:
            self._snapshots.remove(request.snapshot_id)
            snapshots.pop(request.snapshot_id, None)
        return {}

    def list_snapshots(self, request: Request) -> Fields:
        with records(self._store, "snapshots") as snapshots:
            entries = [
                {"snapshot": snapshot}
                for snapshot_id, snapshot in sorted(snapshots.items())
                if request.snapshot_id in ("", snapshot_id)
                and request.source_volume_id in ("", snapshot["source_volume_id"])
            ]
        return _page(entries, request)

    def _content(self, source: Request) -> Path | None:
        if source.HasField("snapshot"):
            if "snapshots" not in self._settings.capabilities:
                raise CallFailed("INVALID_ARGUMENT", "the capability snapshots is switched off")
            return self._snapshots.find(source.snapshot.snapshot_id)
        return self._volumes.find(source.volume.volume_id) if source.HasField("volume") else None

    def _volume(self, volume_id: str, record: dict[str, Any]) -> Fields:
        own = own_context(volume_id) if self._settings.distinct_contexts else {}
        return {
            "volume_id": volume_id,
            "capacity_bytes": record.get("capacity"),
            "content_source": record.get("source"),
            "accessible_topology": record.get("topology"),
            "volume_context": own | self._settings.volume_context,
        }


def _require(request: Request, *fields: str) -> None:
    for field in fields:
        if not getattr(request, field):
            raise CallFailed("INVALID_ARGUMENT", f"{field} is required")


def _wants_block(request: Request) -> bool:
    return any(capability.HasField("block") for capability in request.volume_capabilities)


def _bounds(capacity_range: Request) -> tuple[int, int]:
    least, most = capacity_range.required_bytes, capacity_range.limit_bytes
    if least < 0 or most < 0 or 0 < most < least:
        raise CallFailed("INVALID_ARGUMENT", f"no capacity is at least {least} and at most {most} bytes")
    return least, most


def _page(entries: list[Fields], request: Request) -> Fields:
    token = request.starting_token or "0"
    if request.max_entries < 0:
        raise CallFailed("INVALID_ARGUMENT", "max_entries is negative")
    if not token.isdecimal() or int(token) > len(entries):
        raise CallFailed("ABORTED", f"{token!r} is not a starting token")
    end = int(token) + (request.max_entries or len(entries))
    return {"entries": entries[int(token) : end], "next_token": str(end) if end < len(entries) else ""}
