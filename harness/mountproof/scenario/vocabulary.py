"""The fixed words that a scenario can use: CSI calls, gRPC codes, access modes and the rules of each check."""

from typing import Literal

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
"""CSI lets `ListSnapshots` name one, but Nomad never does."""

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

PLUGIN_ID = "fake"
PLUGIN_JOBS = {kind: f"default/mountproof-{kind}" for kind in ("monolith", "controller", "node")}

RULES: dict[str, tuple[str, ...]] = {
    "isolation": ("wrong-volume", "shared-path", "shared-backing"),
    "mounts": ("missing", "staging-missing", "leaked", "stacked", "writable"),
    "claims": ("missing", "leaked", "two-nodes"),
    "continuity": ("task-ended", "mount-changed"),
    "data": ("foreign", "lost"),
    "protocol": (
        "attach-before-stage",
        "stage-before-publish",
        "unpublish-before-unstage",
        "unstage-before-detach",
        "one-staging-path",
        "same-staging-path",
        "one-volume-a-path",
        "one-call-in-flight",
    ),
    "agents": ("panic", "died", "wrong-binary"),
    "expectation": ("job", "node", "plugin", "refused", "mounts", "tree", "claims", "calls", "held", "api", "cli"),
}


def full_rule(check: str, rule: str) -> str:
    """As `known_bugs`, `--finding` and the reports write it."""
    return f"{check}/{rule}"
