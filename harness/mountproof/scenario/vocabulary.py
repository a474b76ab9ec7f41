"""The fixed words that a scenario can use: CSI calls, gRPC codes, access modes and capabilities."""

import math
from typing import Final, Literal, NamedTuple

from mountproof.scenario.references import LEADER

Rpc = Literal[
    "GetPluginInfo",
    "GetPluginCapabilities",
    "Probe",
    "CreateVolume",
    "DeleteVolume",
    "ControllerPublishVolume",
    "ControllerUnpublishVolume",
    "ValidateVolumeCapabilities",
    "ListVolumes",
    "ControllerGetCapabilities",
    "CreateSnapshot",
    "DeleteSnapshot",
    "ListSnapshots",
    "ControllerExpandVolume",
    "NodeStageVolume",
    "NodeUnstageVolume",
    "NodePublishVolume",
    "NodeUnpublishVolume",
    "NodeGetVolumeStats",
    "NodeExpandVolume",
    "NodeGetCapabilities",
    "NodeGetInfo",
    "HostVolumeCreate",
    "HostVolumeDelete",
]

HOST_CREATE: Final = "HostVolumeCreate"
HOST_DELETE: Final = "HostVolumeDelete"
"""These two are no CSI calls. They stand for the operations of a host volume plugin."""
ATTACH: Final = "ControllerPublishVolume"
DETACH: Final = "ControllerUnpublishVolume"
STAGE: Final = "NodeStageVolume"
UNSTAGE: Final = "NodeUnstageVolume"
PUBLISH: Final = "NodePublishVolume"
UNPUBLISH: Final = "NodeUnpublishVolume"
HEALTH_CALLS = frozenset(
    (
        "Probe",
        "GetPluginInfo",
        "GetPluginCapabilities",
        "ControllerGetCapabilities",
        "NodeGetCapabilities",
        "NodeGetInfo",
    )
)
"""The calls with which a client fingerprints a plugin, over and over."""
NODE_EXPAND = "NodeExpandVolume"

NAMING_NO_VOLUME: frozenset[Rpc] = frozenset(
    {
        "GetPluginInfo",
        "GetPluginCapabilities",
        "Probe",
        "ListVolumes",
        "ControllerGetCapabilities",
        "DeleteSnapshot",
        "ListSnapshots",
        "NodeGetCapabilities",
        "NodeGetInfo",
    }
)
"""The calls whose requests name no volume. CSI lets `ListSnapshots` name a volume, but Nomad never does."""

CAPABILITY_OF_RPC: dict[Rpc, str] = {
    "NodeStageVolume": "staging",
    "NodeUnstageVolume": "staging",
    "ControllerPublishVolume": "controller-publish",
    "ControllerUnpublishVolume": "controller-publish",
    "ListVolumes": "list",
    "ControllerExpandVolume": "expand",
    "NodeExpandVolume": "node-expand",
    "CreateSnapshot": "snapshots",
    "DeleteSnapshot": "snapshots",
    "ListSnapshots": "list-snapshots",
    "NodeGetVolumeStats": "stats",
}
"""The calls that Nomad makes only to a plugin that has a certain capability."""

ErrorCode = Literal[
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
]

Access = Literal[
    "single-node-writer",
    "single-node-reader-only",
    "multi-node-reader-only",
    "multi-node-single-writer",
    "multi-node-multi-writer",
]


HostAccess = Literal[
    "single-node-reader-only", "single-node-writer", "single-node-single-writer", "single-node-multi-writer"
]
HostKind = Literal["static", "mkdir", "fake", "registered"]
"""How a host volume is made: by the agent's configuration, by one of two plugins, or by registering a folder."""
Propagation = Literal["private", "host-to-task", "bidirectional"]
DYNAMIC_SINCE = (1, 10)
"""The first release that has dynamic host volumes."""


class AccessMode(NamedTuple):
    """How many allocations may have a volume at once, and how many of them may write."""

    users: float
    writers: float

    def admits(self, writers: int, readers: int = 0) -> bool:
        return writers + readers <= self.users and writers <= self.writers


ACCESS_MODES: dict[str, AccessMode] = {
    "single-node-reader-only": AccessMode(1, 0),
    "single-node-writer": AccessMode(1, 1),
    "multi-node-reader-only": AccessMode(math.inf, 0),
    "multi-node-single-writer": AccessMode(math.inf, 1),
    "multi-node-multi-writer": AccessMode(math.inf, math.inf),
}
"""From the narrowest to the broadest."""


_HOST_MODES = {"single-node-reader-only": AccessMode(math.inf, 0), "single-node-single-writer": AccessMode(math.inf, 1)}
"""A host volume's modes count the allocations on its one node."""


def access_mode(name: str | None, *, is_host: bool = False) -> AccessMode:
    """A mode that is not known is taken to allow anything."""
    return (_HOST_MODES if is_host else ACCESS_MODES).get(name or "", ACCESS_MODES["multi-node-multi-writer"])


MAX_COUNT = 100
NO_MAXIMUM = 2**50
"""The maximum capacity of a scenario's CSI volumes. Up to 1.5.6, a volume with none is refused."""

SYSTEM_JOB_TYPES = ("system", "sysbatch")
"""Nomad places a job of these types on every client that it fits."""

Capability = Literal["staging", "controller-publish", "list", "expand", "snapshots"]

Role = Literal["server", "client"]

Method = Literal["in-place", "drain"]
"""How a client is upgraded."""

Layout = Literal["monolith", "split", "node-only"]

Attachment = Literal["file-system", "block-device"]

JobType = Literal["service", "system", "batch", "sysbatch"]

STAND_IN = "stand-in"
"""The task driver by which a job file asks for one of the harness's own tasks."""

PLUGIN_ID = "fake"
HOST_PLUGIN_ID = "fake-host"
PLUGIN_JOBS = {kind: f"default/mountproof-{kind}" for kind in ("monolith", "controller", "node")}


def role_of(node: str) -> Role:
    return "server" if node == LEADER or node.startswith("server-") else "client"
