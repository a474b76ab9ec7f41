"""CSI's node service, with bind mounts.

Like many real drivers, it asks only whether a path is mounted, not what is mounted there. That is what lets an
orchestrator's mistake through to the mount table, where the harness finds it.
"""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from mountproof_plugin import block
from mountproof_plugin.csi import Fields, Request
from mountproof_plugin.errors import CallFailed
from mountproof_plugin.folders import NO_BLOCK, Folders
from mountproof_plugin.mounts import bind, is_mounted, unmount
from mountproof_plugin.names import id_for
from mountproof_plugin.settings import FakePluginSettings
from mountproof_plugin.state import locked


class Node:
    def __init__(self, store: Path, settings: FakePluginSettings, name: str, view: Path | None) -> None:
        self._settings = settings
        self._name = name
        self._base = view.resolve() if view else Path("/")
        self._volumes = Folders(store, "volume")
        # Nomad up to 1.9.7 sends two stage calls at once, and two stacked mounts would look like a leak.
        self._mount_lock = partial(locked, store, f"mounts-{id_for(name)}")

    def node_get_capabilities(self, request: Request) -> Fields:
        optional = {"staging": "STAGE_UNSTAGE_VOLUME", "expand": "EXPAND_VOLUME"}
        names = [name for capability, name in optional.items() if capability in self._settings.capabilities]
        return {"capabilities": [{"rpc": {"type": name}} for name in (*names, "GET_VOLUME_STATS")]}

    def node_get_info(self, request: Request) -> Fields:
        segments = self._settings.topology.get(self._name)
        return {
            "node_id": self._name,
            "max_volumes_per_node": self._settings.volume_limit,
            "accessible_topology": {"segments": segments} if segments else None,
        }

    def node_stage_volume(self, request: Request) -> Fields:
        staging = self._path(request, "staging_target_path")
        self._mount(self._backing(request), staging, read_only=False)
        return {}

    def node_unstage_volume(self, request: Request) -> Fields:
        self._volumes.check(request.volume_id)
        staging = self._path(request, "staging_target_path")
        with self._mount_lock():
            unmount(staging)  # The folder is the orchestrator's to remove.
        return {}

    def node_publish_volume(self, request: Request) -> Fields:
        target = self._path(request, "target_path")
        source = self._backing(request)
        if "staging" in self._settings.capabilities:
            if not request.staging_target_path:
                raise CallFailed("FAILED_PRECONDITION", "staging_target_path is required")
            source = self._path(request, "staging_target_path")
        if request.volume_capability.HasField("block"):
            source = block.device_in(source, self._name)
        self._mount(source, target, read_only=request.readonly or "ro" in request.volume_capability.mount.mount_flags)
        return {}

    def node_unpublish_volume(self, request: Request) -> Fields:
        self._volumes.check(request.volume_id)
        target = self._path(request, "target_path")
        with self._mount_lock():
            unmount(target)
            with suppress(FileNotFoundError):
                (target.unlink if target.is_file() else target.rmdir)()
        return {}

    def node_expand_volume(self, request: Request) -> Fields:
        self._path(request, "volume_path")
        self._volumes.find(request.volume_id)
        return {"capacity_bytes": request.capacity_range.required_bytes}

    def node_get_volume_stats(self, request: Request) -> Fields:
        path = self._path(request, "volume_path")
        self._volumes.find(request.volume_id)
        if not is_mounted(path):
            raise CallFailed("NOT_FOUND", f"nothing is mounted at {path}")
        disk = os.statvfs(path)
        counts = {
            "BYTES": [blocks * disk.f_frsize for blocks in (disk.f_blocks, disk.f_bfree, disk.f_bavail)],
            "INODES": [disk.f_files, disk.f_ffree, disk.f_favail],
        }
        return {
            "usage": [
                {"unit": unit, "total": total, "used": total - free, "available": available}
                for unit, (total, free, available) in counts.items()
            ]
        }

    def _mount(self, source: Path, target: Path, *, read_only: bool) -> None:
        with self._mount_lock():
            if is_mounted(target):
                return
            if not source.exists():
                raise CallFailed("FAILED_PRECONDITION", f"{source} does not exist")
            (target if source.is_dir() else target.parent).mkdir(mode=0o750, parents=True, exist_ok=True)
            if not source.is_dir():
                target.touch()
            bind(source, target, read_only=read_only)

    def _backing(self, request: Request) -> Path:
        is_block = request.volume_capability.HasField("block")
        if is_block and not self._settings.block:
            raise CallFailed("FAILED_PRECONDITION", NO_BLOCK)
        folder = self._volumes.find(request.volume_id)
        if is_block:
            with self._mount_lock():
                block.attach(folder, self._name)
        return folder

    def _path(self, request: Request, field: str) -> Path:
        text: str = getattr(request, field)
        if text.startswith("/") and "\0" not in text and ".." not in text.split("/"):
            path = Path(text).resolve()
            if self._base in path.parents:
                return path
        raise CallFailed("INVALID_ARGUMENT", f"{field} must be a path below {self._base}, not {text!r}")
