"""What a history says about the storage behind the mounts.

The fake plugin's mounts show which volume they are. A user's CSI driver may mount anything, so there the same
questions are answered from its calls and from what tasks read. An audit has neither, and goes by the paths. The
checks ask `State.storage`, and never know which.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from mountproof.history.calls import Call
from mountproof.history.lineage import Lineage
from mountproof.history.moment import Moment, Use
from mountproof.history.records import DriverSeen, HostSeen, PluginEvent
from mountproof.history.views import MountView
from mountproof.scenario import csi_layout
from mountproof.scenario.model import Scenario
from mountproof.scenario.vocabulary import HEALTH_CALLS
from mountproof_plugin.names import PROVIDER


class StorageView(ABC):
    def __init__(self) -> None:
        self._plugin: DriverSeen | None = None

    def note_plugin(self, record: DriverSeen) -> None:
        self._plugin = record

    def as_played(self, scenario: Scenario) -> Scenario:
        """The scenario with the capabilities that the plugin says it has, since the checks go by those."""
        if self._plugin is None:
            return scenario
        plugin = scenario.plugin.model_copy(
            update=self._plugin.model_dump(include={"capabilities", "read_only_attach"})
        )
        return scenario.model_copy(update={"plugin": plugin})

    def with_node_name(self, request: dict[str, Any]) -> dict[str, Any]:
        """A call's request, with the client's name in place of the ID that the plugin gave that client."""
        node = self._plugin.nodes.get(request.get("node_id", "")) if self._plugin else None
        return request | {"node_id": node} if node else request

    @abstractmethod
    def note_host(self, host: HostSeen) -> None:
        """Take what a client has mounted."""

    @abstractmethod
    def note_call(self, call: Call, event: PluginEvent) -> None:
        """Take the start or the end of a call."""

    @abstractmethod
    def wrong_volumes(self, now: Moment) -> Iterator[tuple[Use, str]]:
        """Each use that is backed by another volume than it asked for, with the name of that volume."""

    @abstractmethod
    def origin(self, mount: MountView) -> str | None:
        """A value that a publish mount has in common with the staging mount that it was made from."""

    @abstractmethod
    def mounts_when_staging(self, use: Use, now: Moment) -> bool:
        """Whether a staged volume has a mount at its staging path."""

    @abstractmethod
    def is_read_only(self, mount: MountView) -> bool: ...

    @abstractmethod
    def own_failures(self, mended_since: float) -> Sequence[Call]:
        """The calls that the plugin failed for a reason of its own, oldest first.

        A call that has succeeded on a later try is left out, unless it began after `mended_since`.
        """


class _FakeStorage(StorageView):
    def note_host(self, host: HostSeen) -> None:
        """What the fake plugin does is known beforehand."""

    def note_call(self, call: Call, event: PluginEvent) -> None:
        """The mount table tells everything, so the calls add nothing."""

    def wrong_volumes(self, now: Moment) -> Iterator[tuple[Use, str]]:
        for use in now.csi_uses:
            wanted = use.storage
            disk = use.reader and use.reader.devices.get(use.request.destination or "")
            if use.mount and wanted and use.mount.backing != wanted:
                yield use, now.behind(use.mount)
            elif wanted and disk and PurePosixPath(disk).parent.name != wanted:
                yield use, now.volume_named(PurePosixPath(disk).parent.name)

    def origin(self, mount: MountView) -> str:
        return mount.source

    def mounts_when_staging(self, use: Use, now: Moment) -> bool:
        return True

    def is_read_only(self, mount: MountView) -> bool:
        return mount.read_only

    def own_failures(self, mended_since: float) -> Sequence[Call]:
        return ()


class _CsiDriverStorage(StorageView):
    def __init__(self, lineage: Lineage) -> None:
        super().__init__()
        self._lineage = lineage
        self._first_read: dict[str, int] = {}
        """The allocations, numbered in the order in which their marks were first read."""
        self._seen_staging = False
        self._failures: dict[tuple[str, str, str], tuple[Call, bool]] = {}
        """The latest failure of each kind of call, and whether such a call has succeeded since."""
        self._read_only_targets: set[str] = set()

    def note_call(self, call: Call, event: PluginEvent) -> None:
        if call.request.get("readonly"):
            self._read_only_targets.add(str(call.request.get("target_path")))
        if event.event == "end" and not event.injected and call.rpc not in HEALTH_CALLS:
            same = (call.rpc, call.node, call.volume)
            if event.code != "OK":
                self._failures.pop(same, None)
                self._failures[same] = (call, False)
            elif same in self._failures:
                self._failures[same] = (self._failures[same][0], True)

    def wrong_volumes(self, now: Moment) -> Iterator[tuple[Use, str]]:
        """A piece of storage counts as the volume whose mark was the first to be written there."""
        read = [(use, use.marks) for use in now.csi_uses]
        writers = {alloc for _, marks in read for alloc in marks}
        for alloc in now.allocs:
            if alloc in writers:
                self._first_read.setdefault(alloc, len(self._first_read))
        for use, marks in read:
            # A mark that no allocation of this case wrote was there before them all.
            first = min(marks, key=lambda alloc: self._first_read.get(alloc, -1), default=None)
            if first and marks[first] not in {use.volume, *self._lineage.inherited(use.storage)}:
                yield use, marks[first]

    def origin(self, mount: MountView) -> str | None:
        return mount.backing  # A driver may publish only a folder of what it staged, so the sources can differ.

    def note_host(self, host: HostSeen) -> None:
        self._seen_staging |= any(mount.alloc is None for mount in host.mounts)

    def mounts_when_staging(self, use: Use, now: Moment) -> bool:
        """A driver may stage a volume without mounting anything, so it is held to what it has been seen to do."""
        return self._seen_staging

    def is_read_only(self, mount: MountView) -> bool:
        """`mount --bind -o ro` remounts, which the host's table does not show. So the call's request counts too."""
        return mount.read_only or any(target.endswith(f"/{mount.path}") for target in self._read_only_targets)

    def own_failures(self, mended_since: float) -> Sequence[Call]:
        return [call for call, is_mended in self._failures.values() if not is_mended or call.began >= mended_since]


class FleetStorage(_FakeStorage):
    """Any drivers, as an audit sees them. It has given each mount the name of its volume as `backing`."""

    _KNOWN_TO_MOUNT = frozenset(
        (
            *(PROVIDER, "ebs.csi.aws.com", "pd.csi.storage.gke.io", "cinder.csi.openstack.org"),
            *("dobs.csi.digitalocean.com", "rbd.csi.ceph.com", "cephfs.csi.ceph.com", "smb.csi.k8s.io"),
        )
    )

    def __init__(self) -> None:
        super().__init__()
        self._seen_staging: set[str] = set()

    def note_host(self, host: HostSeen) -> None:
        staged = (each.path for each in host.mounts if each.alloc is None and "-file-system-" in each.path)
        self._seen_staging |= {csi_layout.split_folder(each)[0] for each in staged}

    def origin(self, mount: MountView) -> str:
        return mount.backing or ""

    def mounts_when_staging(self, use: Use, now: Moment) -> bool:
        """Few drivers mount anything as they stage a block device."""
        volume = now.nomad.volumes.get(use.volume)
        if not volume or not use.mount or volume.stages is False or use.request.attachment == "block-device":
            return False
        is_known = bool(volume.stages) and volume.provider in self._KNOWN_TO_MOUNT
        return is_known or csi_layout.split_folder(use.mount.path)[0] in self._seen_staging


def storage_of(scenario: Scenario, lineage: Lineage) -> StorageView:
    return _CsiDriverStorage(lineage) if scenario.plugin.is_own else _FakeStorage()
