"""Refuses a request whose fields are missing or invalid, whatever the state of the storage."""

import re

from mountproof_plugin.csi import Fields, Request, describe
from mountproof_plugin.errors import CallFailed
from mountproof_plugin.strict.access_modes import ACCESS_MODES

_REQUIRED = {
    "CreateVolume": ("name", "volume_capabilities"),
    "DeleteVolume": ("volume_id",),
    "ValidateVolumeCapabilities": ("volume_id", "volume_capabilities"),
    "ControllerPublishVolume": ("volume_id", "node_id", "volume_capability"),
    "ControllerUnpublishVolume": ("volume_id",),
    "ControllerExpandVolume": ("volume_id", "capacity_range"),
    "CreateSnapshot": ("source_volume_id", "name"),
    "DeleteSnapshot": ("snapshot_id",),
    "NodeStageVolume": ("volume_id", "staging_target_path", "volume_capability"),
    "NodeUnstageVolume": ("volume_id", "staging_target_path"),
    "NodePublishVolume": ("volume_id", "target_path", "volume_capability"),
    "NodeUnpublishVolume": ("volume_id", "target_path"),
    "NodeExpandVolume": ("volume_id", "volume_path"),
    "NodeGetVolumeStats": ("volume_id", "volume_path"),
}
_MAPS = ("parameters", "secrets", "volume_context", "publish_context")
_LONGEST_NAME = 128
_LARGEST_MAP = 4096
_BANNED_IN_NAMES = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_SECRET_KEY = re.compile(r"[A-Za-z0-9._-]+")


def check_fields(rpc: str, request: Request) -> None:
    fields = describe(request)
    for name in _REQUIRED.get(rpc, ()):
        if name not in fields:
            raise CallFailed("INVALID_ARGUMENT", f"{name} is required")
    if len(fields.get("name", "").encode()) > _LONGEST_NAME or _BANNED_IN_NAMES.search(fields.get("name", "")):
        raise CallFailed("INVALID_ARGUMENT", f"name must have at most {_LONGEST_NAME} bytes, and no control character")
    for name in fields.keys() & _MAPS:
        if sum(len(f"{key}{value}".encode()) for key, value in getattr(request, name).items()) > _LARGEST_MAP:
            raise CallFailed("INVALID_ARGUMENT", f"{name} must have at most {_LARGEST_MAP} bytes")
    if not all(map(_SECRET_KEY.fullmatch, fields.get("secrets", ()))):
        raise CallFailed("INVALID_ARGUMENT", "a key of secrets may have only letters, digits, '-', '_' and '.'")
    for capability in fields.get("volume_capabilities", ()):
        _check_capability(capability)
    if "volume_capability" in fields:
        _check_capability(fields["volume_capability"])


def _check_capability(capability: Fields) -> None:
    if "mount" not in capability and "block" not in capability:
        raise CallFailed("INVALID_ARGUMENT", "a volume capability requires an access type, either mount or block")
    if capability.get("access_mode", {}).get("mode") not in ACCESS_MODES:
        raise CallFailed("INVALID_ARGUMENT", f"a volume capability requires one of the modes {', '.join(ACCESS_MODES)}")
