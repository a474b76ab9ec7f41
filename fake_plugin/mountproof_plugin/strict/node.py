"""A node service that refuses what the specification's tables of errors say it must.

The kernel says which volume is mounted where, since a reboot removes mounts without a call. The records of usage add
only the arguments that each mount was made with.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mountproof_plugin.block import device_in
from mountproof_plugin.csi import Fields, Request, describe
from mountproof_plugin.errors import CallFailed
from mountproof_plugin.mounts import is_mounted
from mountproof_plugin.node import Node
from mountproof_plugin.settings import FakePluginSettings
from mountproof_plugin.state import records
from mountproof_plugin.strict.access_modes import mode_of
from mountproof_plugin.strict.usage import VolumeUsage, differences, locked_usage


class StrictNode(Node):
    def __init__(self, store: Path, settings: FakePluginSettings, name: str, view: Path | None) -> None:
        super().__init__(store, settings, name, view)
        self._store = store
        with locked_usage(store) as usage:
            usage.nodes = sorted({*usage.nodes, name})
            for volume in usage.volumes.values():
                self._forget_lost_mounts(volume)

    def node_stage_volume(self, request: Request) -> Fields:
        staging, asked = self._path(request, "staging_target_path"), describe(request)
        with self._mounting(request) as mounts:
            if not staging.is_dir():
                raise CallFailed("FAILED_PRECONDITION", f"the staging path {staging} is not a folder that exists")
            self._check_same_mount(staging, asked, mounts)
            mounts[str(staging)] = asked
            return super().node_stage_volume(request)

    def node_unstage_volume(self, request: Request) -> Fields:
        with self._unmounting(request, "staging_target_path") as has_another_volume:
            return {} if has_another_volume else super().node_unstage_volume(request)

    def node_publish_volume(self, request: Request) -> Fields:
        target, asked = self._path(request, "target_path"), describe(request)
        with self._mounting(request) as mounts:
            if "staging" in self._settings.capabilities:
                self._check_staged(request)
            if not target.parent.is_dir():
                raise CallFailed("FAILED_PRECONDITION", f"the parent of the target path {target} does not exist")
            self._check_same_mount(target, asked, mounts)
            for path, earlier in mounts.items():
                shareable = all(mode_of(each["volume_capability"]).multi_node for each in (earlier, asked))
                if "target_path" in earlier and path != str(target) and not shareable:
                    raise CallFailed("FAILED_PRECONDITION", f"the volume is for a single node, and is in use at {path}")
            mounts[str(target)] = asked
            return super().node_publish_volume(request)

    def node_unpublish_volume(self, request: Request) -> Fields:
        with self._unmounting(request, "target_path") as has_another_volume:
            return {} if has_another_volume else super().node_unpublish_volume(request)

    def node_expand_volume(self, request: Request) -> Fields:
        self._check_at_volume_path(request)
        with locked_usage(self._store) as usage, records(self._store, "volumes") as volumes:
            usage.of(request.volume_id).require_support(describe(request), "INVALID_ARGUMENT")
            capacity = volumes.get(request.volume_id, {}).get("capacity")
        if capacity and capacity < request.capacity_range.required_bytes:
            raise CallFailed("OUT_OF_RANGE", f"the controller has given the volume only {capacity} bytes")
        return super().node_expand_volume(request)

    def node_get_volume_stats(self, request: Request) -> Fields:
        self._check_at_volume_path(request)
        return super().node_get_volume_stats(request)

    @contextmanager
    def _mounting(self, request: Request) -> Iterator[dict[str, Fields]]:
        """Check that the volume may be mounted on this node, and yield the requests behind its mounts here."""
        with locked_usage(self._store) as usage:
            self._volumes.find(request.volume_id)
            volume = usage.of(request.volume_id)
            volume.require_support(describe(request), "FAILED_PRECONDITION")
            if usage.attaches and self._name not in volume.attached:
                raise CallFailed("FAILED_PRECONDITION", f"the volume is not attached to {self._name}")
            self._forget_lost_mounts(volume)
            yield volume.mounted[self._name]

    @contextmanager
    def _unmounting(self, request: Request, field: str) -> Iterator[bool]:
        """Yield whether the path holds another volume. The call must then succeed, and leave that volume alone."""
        path = self._path(request, field)
        with locked_usage(self._store) as usage:
            self._volumes.find(request.volume_id)
            yield is_mounted(path) and not self._holds(path, request.volume_id)
            self._forget_lost_mounts(usage.of(request.volume_id))

    def _forget_lost_mounts(self, volume: VolumeUsage) -> None:
        mounts = volume.mounted.get(self._name, {})
        volume.mounted[self._name] = {path: asked for path, asked in mounts.items() if is_mounted(Path(path))}

    def _holds(self, path: Path, volume_id: str) -> bool:
        folder = self._volumes.find(volume_id)
        ours = folder if path.is_dir() else device_in(folder, self._name)
        return is_mounted(path) and ours.exists() and path.samefile(ours)

    def _check_staged(self, request: Request) -> None:
        if not request.staging_target_path:
            raise CallFailed("FAILED_PRECONDITION", "staging_target_path is required")
        staging = self._path(request, "staging_target_path")
        if not self._holds(staging, request.volume_id):
            raise CallFailed("FAILED_PRECONDITION", f"the volume is not staged at {staging}")

    def _check_same_mount(self, path: Path, asked: Fields, mounts: dict[str, Fields]) -> None:
        """Refuse a path that is mounted already, unless the call repeats the one that mounted it."""
        if is_mounted(path) and not self._holds(path, asked["volume_id"]):
            raise CallFailed("ALREADY_EXISTS", f"another volume is mounted at {path}")
        if changed := differences(mounts.get(str(path), asked), asked, "volume_capability", "readonly"):
            raise CallFailed("ALREADY_EXISTS", f"the volume is mounted at {path} with another {changed}")

    def _check_at_volume_path(self, request: Request) -> None:
        self._volumes.find(request.volume_id)
        is_absolute = request.volume_path.startswith("/")
        if not (is_absolute and self._holds(self._path(request, "volume_path"), request.volume_id)):
            raise CallFailed("NOT_FOUND", f"the volume is neither staged nor published at {request.volume_path}")
