"""Keeps what a rehearsal needs of a volume."""

import re
from dataclasses import dataclass, field
from typing import Any, get_args

from mountproof.plan.workload import VolumeFacts, volume_facts
from mountproof.scenario.fields import format_size
from mountproof.scenario.vocabulary import Access
from mountproof.site.found import Item, Json, listed
from mountproof.site.names import namespace_of, plain_volume_id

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
    capacity: int = 0
    mount_options: dict[str, Any] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    facts: VolumeFacts = field(default_factory=VolumeFacts)

    def as_data(self, asked: list[str]) -> dict[str, Any]:
        """The volume in a scenario whose jobs ask for these access modes."""
        first, *others = dict.fromkeys([*asked, *self.modes])
        data = {
            "access": first,
            "other_access": others,
            "capacity": self.capacity and format_size(self.capacity),
            "mount_options": self.mount_options,
        }
        return {key: value for key, value in data.items() if value}


def reduced_volume(item: Item) -> SiteVolume:
    spec = item.spec
    identifier = plain_volume_id(spec.get("ID") or "")
    volume = SiteVolume(f"{namespace_of(spec)}/{identifier}", item.origin, spec.get("PluginID") or "")
    capabilities = listed(spec, "RequestedCapabilities") or [spec]  # Before 1.1 a volume had one, at its top level.
    volume.modes = [each["AccessMode"] for each in capabilities if each.get("AccessMode") in get_args(Access)]
    volume.capacity = min(spec.get("RequestedCapacityMin") or 0, 2**40)
    volume.mount_options = mount_options(spec, "flags", volume.changes)
    volume.facts = volume_facts(
        spec.get("Name"),
        secrets=spec.get("Secrets") or (spec.get("MountOptions") or {}).get("MountFlags"),
        context=spec.get("Context") or spec.get("Parameters"),
        topology=spec.get("RequestedTopologies"),
    )
    if identifier != spec.get("ID"):
        volume.changes.append(f"it is called {identifier}, since a scenario allows only some characters in an ID")
    if any(each.get("AttachmentMode") == "block-device" for each in capabilities):
        volume.changes.append("it is a file system, and its block capability is left out")
    if left_out := [word for key, word in _LEFT_OUT.items() if spec.get(key)]:
        volume.changes.append(f"left out, since they are for the real storage: {', '.join(left_out)}")
    return volume


def mount_options(owner: Json, flags_key: str, changes: list[str]) -> dict[str, Any]:
    """A flag's value may be a password, so only its name is kept. Nomad's API hides a volume's flags altogether."""
    options = owner.get("MountOptions") or {}
    theirs = options.get("MountFlags") or []
    flags = [re.sub(r"(?s)=.*", "=redacted", flag) for flag in theirs if flag != "[REDACTED]"]
    if flags != theirs:
        changes.append("the values of mount flags are left out, since they may be secret")
    return {key: value for key, value in (("fs_type", options.get("FSType")), (flags_key, flags)) if value}
