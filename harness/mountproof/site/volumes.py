"""Keeps what a rehearsal needs of a volume."""

from dataclasses import dataclass, field
from typing import Any, get_args

from mountproof.plan.workload import VolumeFacts, volume_facts
from mountproof.scenario.fields import format_size
from mountproof.scenario.harmless import flag_stand_in
from mountproof.scenario.vocabulary import Access, Attachment, HostKind
from mountproof.site.found import Item, Json, listed
from mountproof.site.names import namespace_of, plain_volume_id

BLOCK = "block-device"
_LEFT_OUT = {
    "Secrets": "secrets",
    "Parameters": "parameters",
    "Context": "context",
    "RequestedTopologies": "topology",
    "ExternalID": "external ID",
    "SnapshotID": "snapshot",
    "CloneID": "source volume",
}


@dataclass
class SiteVolume:
    name: str
    origin: str
    plugin: str = ""
    modes: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    capacity: int = 0
    mount_options: dict[str, Any] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    facts: VolumeFacts = field(default_factory=VolumeFacts)
    host: HostKind | None = None

    def as_data(self, asked: list[str], attachment: str, *, is_sticky: bool) -> dict[str, Any]:
        """The volume in a scenario whose jobs ask for these access modes.

        Only one client has a sticky volume, since Nomad may by chance give the job another of that name.
        """
        first, *others = dict.fromkeys([*asked, *self.modes])
        data = {
            "host": self.host,
            "nodes": is_sticky and ["client-1"],
            "access": self.host != "static" and first,
            "other_access": self.host != "static" and others,
            "attachment": attachment == BLOCK and BLOCK,
            "capacity": self.capacity and format_size(self.capacity),
            "mount_options": attachment != BLOCK and self.mount_options,
        }
        return {key: value for key, value in data.items() if value}


def reduced_volume(item: Item) -> SiteVolume:
    spec = item.spec
    identifier = plain_volume_id(spec.get("ID") or "")
    volume = SiteVolume(f"{namespace_of(spec)}/{identifier}", item.origin, spec.get("PluginID") or "")
    capabilities = listed(spec, "RequestedCapabilities") or [spec]  # Before 1.1 a volume had one, at its top level.
    volume.modes = [each["AccessMode"] for each in capabilities if each.get("AccessMode") in get_args(Access)]
    volume.attachments = [
        each["AttachmentMode"] for each in capabilities if each.get("AttachmentMode") in get_args(Attachment)
    ]
    volume.capacity = min(spec.get("RequestedCapacityMin") or 0, 2**40)
    volume.mount_options = mount_options(spec, "flags", volume.changes)
    volume.facts = volume_facts(
        spec.get("Name"),
        secrets=item.may_have_secrets or spec.get("Secrets") or (spec.get("MountOptions") or {}).get("MountFlags"),
        context=spec.get("Context") or spec.get("Parameters"),
        topology=spec.get("RequestedTopologies"),
    )
    if identifier != spec.get("ID"):
        volume.changes.append(f"it is called {identifier}, since a scenario allows only some characters in an ID")
    if left_out := [word for key, word in _LEFT_OUT.items() if spec.get(key)]:
        volume.changes.append(f"left out, since they are for the real storage: {', '.join(left_out)}")
    return volume


def mount_options(owner: Json, flags_key: str, changes: list[str]) -> dict[str, Any]:
    """Nomad treats all mount flags as secret, and its API hides those of a volume altogether."""
    options = owner.get("MountOptions") or {}
    theirs = options.get("MountFlags") or []
    flags = [flag_stand_in(flag) for flag in theirs if flag != "[REDACTED]"]
    if flags != theirs:
        changes.append("each mount flag that is not known to be harmless has a stand-in, since it may be secret")
    return {key: value for key, value in (("fs_type", options.get("FSType")), (flags_key, flags)) if value}
