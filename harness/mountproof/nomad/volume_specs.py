"""Reads a volume that is on its way to Nomad, as JSON or as HCL, into the record that the checks use.

Whatever can't be read with certainty gives a record with no specification, so that no call is held to a guess.
"""

from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs, urlsplit

from mountproof.history.records import VolumeSubmitted
from mountproof.history.views import MountSpec, VolumeSpec
from mountproof.scenario.fields import DEFAULT_NAMESPACE, parse_size
from mountproof.scenario.outline import HclNode, outline
from mountproof_plugin.secret_tags import secret_tag

_UNREADABLE = VolumeSubmitted()


def submitted_by_api(path: str, body: Any, tag_key: bytes) -> list[VolumeSubmitted]:
    volumes = body.get("Volumes") if isinstance(body, dict) else None
    namespace = parse_qs(urlsplit(path).query).get("namespace", [DEFAULT_NAMESPACE])[0]
    return (
        [submitted_json(each, tag_key, namespace) for each in volumes] if isinstance(volumes, list) else [_UNREADABLE]
    )


def submitted_by_cli(arguments: Sequence[str], stdin: str, tag_key: bytes) -> VolumeSubmitted:
    return submitted_hcl(stdin, tag_key) if arguments[0] == "volume" and list(arguments[2:]) == ["-"] else _UNREADABLE


def submitted_json(volume: Any, tag_key: bytes, namespace: str = DEFAULT_NAMESPACE) -> VolumeSubmitted:
    try:
        options, wanted = _get(volume, "MountOptions", {}), _get(volume, "RequestedTopologies", {})
        spec = VolumeSpec(
            name=_get(volume, "Name", ""),
            external_id=_get(volume, "ExternalID", ""),
            modes=tuple(
                (_get(each, "AccessMode", ""), _get(each, "AttachmentMode", ""))
                for each in _get(volume, "RequestedCapabilities", ())
            ),
            mount_options=MountSpec(fs_type=_get(options, "FSType", ""), flags=_get(options, "MountFlags", None)),
            parameters=_get(volume, "Parameters", {}),
            context=_get(volume, "Context", {}),
            secret_tags={key: secret_tag(tag_key, value) for key, value in _get(volume, "Secrets", {}).items()},
            capacity=(_get(volume, "RequestedCapacityMin", 0), _get(volume, "RequestedCapacityMax", 0)),
            required=tuple(_get(each, "Segments", {}) for each in _get(wanted, "Required", ())),
            preferred=tuple(_get(each, "Segments", {}) for each in _get(wanted, "Preferred", ())),
            snapshot_id=_get(volume, "SnapshotID", ""),
            clone_id=_get(volume, "CloneID", ""),
        )
        return VolumeSubmitted(volume=f"{_get(volume, 'Namespace', namespace)}/{_get(volume, 'ID', '')}", spec=spec)
    except (AttributeError, TypeError, ValueError):  # A step may send any JSON, to see it refused.
        return _UNREADABLE


def _get(data: dict[str, Any], key: str, default: Any) -> Any:
    """Nomad reads the keys of JSON whatever their case."""
    return next((value for each, value in data.items() if each.lower() == key.lower() and value), default)


def submitted_hcl(text: str, tag_key: bytes) -> VolumeSubmitted:
    try:
        return _UNREADABLE if text.lstrip().startswith("{") else submitted_json(_as_json(text), tag_key)
    except ValueError:
        return _UNREADABLE


def _as_json(text: str) -> dict[str, Any]:
    root = outline(text)

    def pairs(parent: HclNode, name: str) -> dict[str, str | None]:
        entries = _only(parent, name).entries
        if not all(each.value is not None and text[each.value_span[0]] == '"' for each in entries):
            raise ValueError("Nomad has its own ways of turning other values into text")
        return {each.name: each.value for each in entries}

    def topologies(name: str) -> list[dict[str, Any]]:
        listed = _only(_only(root, "topology_request"), name).all("topology")
        return [{"Segments": pairs(each, "segments")} for each in listed]

    options = _only(root, "mount_options")
    return {
        **{key.replace("_", ""): root.get(key) for key in ("id", "namespace", "name", "external_id")},
        "SnapshotID": root.get("snapshot_id"),
        "CloneID": root.get("clone_id"),
        "RequestedCapabilities": [
            {"AccessMode": each.get("access_mode"), "AttachmentMode": each.get("attachment_mode")}
            for each in root.all("capability")
        ],
        "MountOptions": {"FSType": options.get("fs_type"), "MountFlags": _only(options, "mount_flags").items},
        **{key: pairs(root, key) for key in ("parameters", "context", "secrets")},
        "RequestedCapacityMin": parse_size(root.get("capacity_min") or 0),
        "RequestedCapacityMax": parse_size(root.get("capacity_max") or 0),
        "RequestedTopologies": {"Required": topologies("required"), "Preferred": topologies("preferred")},
    }


def _only(parent: HclNode, name: str) -> HclNode:
    """Return the block of this name, or an empty one if there is none."""
    if len(blocks := parent.all(name)) > 1:
        raise ValueError("which of several blocks counts depends on the release")
    return blocks[0] if blocks else HclNode()
