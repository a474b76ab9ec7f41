"""The fixed words that a scenario can use: CSI calls, gRPC codes, access modes and capabilities."""

from typing import Literal

from mountproof.scenario.node_roles import LEADER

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
]

ATTACH, DETACH = "ControllerPublishVolume", "ControllerUnpublishVolume"
STAGE, UNSTAGE = "NodeStageVolume", "NodeUnstageVolume"
PUBLISH, UNPUBLISH = "NodePublishVolume", "NodeUnpublishVolume"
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

Capability = Literal["staging", "controller-publish", "list", "expand", "snapshots"]

Role = Literal["server", "client"]

Layout = Literal["monolith", "split", "node-only"]

Attachment = Literal["file-system", "block-device"]

JobType = Literal["service", "system", "batch", "sysbatch"]

STAND_IN = "stand-in"
"""The task driver by which a job file asks for one of the harness's own tasks."""

PLUGIN_ID = "fake"
PLUGIN_JOBS = {kind: f"default/mountproof-{kind}" for kind in ("monolith", "controller", "node")}


def role_of(node: str) -> Role:
    return "server" if node == LEADER or node.startswith("server-") else "client"
