"""A controller service that refuses what the specification's tables of errors say it must."""

from pathlib import Path

from mountproof_plugin.controller import Controller
from mountproof_plugin.csi import Fields, Request, describe
from mountproof_plugin.errors import CallFailed
from mountproof_plugin.names import id_for
from mountproof_plugin.settings import FakePluginSettings
from mountproof_plugin.state import records
from mountproof_plugin.strict.access_modes import mode_of
from mountproof_plugin.strict.usage import Usage, VolumeUsage, differences, locked_usage


class StrictController(Controller):
    def __init__(self, store: Path, settings: FakePluginSettings) -> None:
        super().__init__(store, settings)
        with locked_usage(store) as usage:
            usage.attaches = "controller-publish" in settings.capabilities

    def create_volume(self, request: Request) -> Fields:
        asked, volume_id = describe(request), id_for(request.name)
        self._check_topology(asked.get("accessibility_requirements", {}))
        with locked_usage(self._store) as usage:
            if self._volumes.has(volume_id):
                _check_same_volume(usage.of(volume_id), asked)
            else:
                usage.volumes[volume_id] = VolumeUsage(created_with=asked)
                self._fit_source(request)
            return super().create_volume(request)

    def delete_volume(self, request: Request) -> Fields:
        with locked_usage(self._store) as usage:
            volume = usage.volumes.pop(request.volume_id, VolumeUsage())
            # A detached volume is free even if its node, which may be dead, never unmounted it.
            users = volume.attached if usage.attaches else [node for node, paths in volume.mounted.items() if paths]
            if users:
                raise CallFailed("FAILED_PRECONDITION", f"the volume is in use on {', '.join(users)}")
            return super().delete_volume(request)

    def validate_volume_capabilities(self, request: Request) -> Fields:
        answer = super().validate_volume_capabilities(request)
        with locked_usage(self._store) as usage:
            for capability in describe(request)["volume_capabilities"]:
                if reason := usage.of(request.volume_id).why_unsupported(capability):
                    return {"message": reason}
        return answer

    def controller_publish_volume(self, request: Request) -> Fields:
        asked = describe(request)
        with locked_usage(self._store) as usage:
            self._volumes.find(request.volume_id)
            if request.node_id not in usage.nodes:
                raise CallFailed("NOT_FOUND", f"there is no node {request.node_id!r}")
            volume = usage.of(request.volume_id)
            volume.require_support(asked, "INVALID_ARGUMENT")
            if earlier := volume.attached.get(request.node_id):
                if changed := differences(earlier, asked, "volume_capability", "readonly"):
                    raise CallFailed("ALREADY_EXISTS", f"the volume is attached to the node with another {changed}")
            else:
                _check_other_nodes(volume, asked)
                self._check_volume_limit(usage, request.node_id)
            volume.attached[request.node_id] = asked
            return super().controller_publish_volume(request)

    def controller_unpublish_volume(self, request: Request) -> Fields:
        with locked_usage(self._store) as usage:
            if volume := usage.volumes.get(request.volume_id):
                volume.attached = {
                    node: asked for node, asked in volume.attached.items() if request.node_id not in ("", node)
                }
            return super().controller_unpublish_volume(request)

    def controller_expand_volume(self, request: Request) -> Fields:
        with locked_usage(self._store) as usage:
            self._volumes.find(request.volume_id)
            usage.of(request.volume_id).require_support(describe(request), "INVALID_ARGUMENT")
            return super().controller_expand_volume(request)

    def _check_topology(self, requirements: Fields) -> None:
        requisite, preferred = requirements.get("requisite", []), requirements.get("preferred", [])
        if (requisite or preferred) and not self._settings.topology:
            raise CallFailed(
                "INVALID_ARGUMENT", "the plugin has no topology, so it takes no accessibility_requirements"
            )
        if not requisite:
            return
        if any(topology not in requisite for topology in preferred):
            raise CallFailed("INVALID_ARGUMENT", "each preferred topology must also be a requisite one")
        nodes = self._settings.topology.values()
        if not any(topology.get("segments", {}).items() <= node.items() for topology in requisite for node in nodes):
            raise CallFailed("RESOURCE_EXHAUSTED", "no node is in any of the requisite topologies")

    def _fit_source(self, request: Request) -> None:
        """Make the request ask for at least the size of the snapshot or the volume that it copies."""
        source = request.volume_content_source
        with records(self._store, "volumes") as volumes, records(self._store, "snapshots") as snapshots:
            size = max(
                volumes.get(source.volume.volume_id, {}).get("capacity", 0),
                snapshots.get(source.snapshot.snapshot_id, {}).get("size_bytes", 0),
            )
        if 0 < request.capacity_range.limit_bytes < size:
            raise CallFailed("OUT_OF_RANGE", f"the source has {size} bytes, which is more than limit_bytes")
        if 0 <= request.capacity_range.required_bytes < size:
            request.capacity_range.required_bytes = size

    def _check_volume_limit(self, usage: Usage, node: str) -> None:
        attached = sum(node in volume.attached for volume in usage.volumes.values())
        if 0 < self._settings.volume_limit <= attached:
            raise CallFailed("RESOURCE_EXHAUSTED", f"{node} has reached its limit of {attached} attached volumes")


def _check_same_volume(volume: VolumeUsage, asked: Fields) -> None:
    """Refuse to create a volume again with other arguments. `Controller` compares the capacity and the source."""
    if volume.created_with is None:
        return
    name = asked["name"]
    if differences(volume.created_with, asked, "parameters"):
        raise CallFailed("ALREADY_EXISTS", f"{name!r} exists with other parameters")
    for capability in asked["volume_capabilities"]:
        if reason := volume.why_unsupported(capability):
            raise CallFailed("ALREADY_EXISTS", f"{name!r} exists, and {reason}")
    had, wanted = (each.get("accessibility_requirements", {}) for each in (volume.created_with, asked))
    topologies = had.get("requisite") or had.get("preferred")
    if topologies and "requisite" in wanted and not any(each in topologies for each in wanted["requisite"]):
        raise CallFailed("ALREADY_EXISTS", f"{name!r} exists in another topology")


def _check_other_nodes(volume: VolumeUsage, asked: Fields) -> None:
    for node, earlier in volume.attached.items():
        modes = [mode_of(each["volume_capability"]) for each in (earlier, asked)]
        if not all(mode.multi_node for mode in modes):
            raise CallFailed("FAILED_PRECONDITION", f"the volume is for a single node, and is attached to {node}")
        both_write = not (earlier.get("readonly") or asked.get("readonly"))
        if both_write and min(mode.writers for mode in modes) == 1:
            raise CallFailed("FAILED_PRECONDITION", f"the volume is for a single writer, which is on {node}")
