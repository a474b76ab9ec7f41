"""For each field of a call, what arrived and what would have been right."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mountproof.checks.delivery.asked import Asked
from mountproof.history.calls import Call
from mountproof.history.views import MountSpec, Request
from mountproof.scenario import rules
from mountproof.scenario.owed.calls import CARRIERS, CREATE, FOR_A_JOB, WITH_FURTHER_SECRETS
from mountproof.scenario.rules import Rule
from mountproof.scenario.vocabulary import ATTACH, STAGE


class Field(NamedTuple):
    rule: Rule
    name: str
    arrived: Any
    right: Sequence[Any]
    """Each value that would be right. If there is none, the field can't be judged."""


@dataclass
class Delivered:
    """A call, with all that it should follow from."""

    call: Call
    volumes: Sequence[Asked]
    publish_contexts: Sequence[Mapping[str, str]]
    """What the controller has answered when it attached this volume to this node."""
    may_add_secrets: bool
    """Whether the call follows from a request that may have brought secrets of its own."""
    attaches_read_only: bool
    """Whether the plugin has PUBLISH_READONLY. Without it, the CSI specification forbids a read-only attachment."""
    requests: Sequence[Request] = ()
    """The `volume` blocks of the allocations that the call may be for."""

    def fields(self) -> Iterator[Field]:
        yield from self._of_the_volume()
        if self.call.rpc == CREATE:
            yield from self._of_a_new_volume()
        elif self.call.rpc in FOR_A_JOB:
            yield from self._of_the_job()

    def _of_the_volume(self) -> Iterator[Field]:
        rpc, request, specs = self.call.rpc, self.call.request, [each.spec for each in self.volumes]
        if rpc in CARRIERS["Secrets"]:
            tags = dict(self.call.secret_tags)
            right = [each.secret_tags for each in specs]
            if rpc in WITH_FURTHER_SECRETS and self.may_add_secrets:
                right = [each | tags for each in right]
            yield Field(rules.SECRETS_ARRIVE, "secrets", tags, right)
        if rpc in CARRIERS["Parameters"]:
            parameters = _known([each.parameters for each in self.volumes])
            yield Field(rules.PARAMETERS_ARRIVE, "parameters", request.get("parameters", {}), parameters)
        if rpc in CARRIERS["RequestedCapabilities"]:
            modes = sorted(map(_modes, request.get("volume_capabilities", ())))
            yield Field(rules.MODES_ARRIVE, "modes", modes, [sorted(map(", ".join, each.modes)) for each in specs])
        if rpc in CARRIERS["Context"]:
            contexts = _known([each.context for each in self.volumes])
            yield Field(rules.CONTEXT_ARRIVES, "volume context", request.get("volume_context", {}), contexts)
        if rpc in CARRIERS["RequestedCapacityMin"]:
            bounds = request.get("capacity_range", {})
            capacity = (bounds.get("required_bytes", 0), bounds.get("limit_bytes", 0))
            yield Field(rules.CAPACITY_ARRIVES, "capacity range", capacity, [each.capacity for each in specs])

    def _of_a_new_volume(self) -> Iterator[Field]:
        request, specs = self.call.request, [each.spec for each in self.volumes]
        for capability in request.get("volume_capabilities", ()):
            yield from _mount_options(capability, [each.mount_options for each in specs])
        for key, name in (("requisite", "required"), ("preferred", "preferred")):
            listed = request.get("accessibility_requirements", {}).get(key, ())
            segments = tuple(each.get("segments", {}) for each in listed)
            yield Field(rules.TOPOLOGY_ARRIVES, f"{name} topologies", segments, [getattr(each, name) for each in specs])
        source = request.get("volume_content_source", {})
        snapshot, clone = source.get("snapshot", {}).get("snapshot_id"), source.get("volume", {}).get("volume_id")
        yield Field(rules.SOURCE_ARRIVES, "snapshot", snapshot or "", [each.snapshot_id for each in specs])
        yield Field(rules.SOURCE_ARRIVES, "volume to clone", clone or "", [each.clone_id for each in specs])

    def _of_the_job(self) -> Iterator[Field]:
        rpc, request = self.call.rpc, self.call.request
        capability = request.get("volume_capability", {})
        modes = [
            f"{each.access}, {each.attachment}" if each.access and each.attachment else None for each in self.requests
        ]
        yield Field(rules.MODES_ARRIVE, "modes", _modes(capability), _known(modes))
        own = [each.spec.mount_options for each in self.volumes] if self.requests else []
        laid_over = [both for each in self.requests for base in own for both in _laid_over(base, each.mount_options)]
        # Nothing is mounted by attaching, and Nomad's servers send the volume's own options with it.
        yield from _mount_options(capability, laid_over + (own if rpc == ATTACH else []))
        if rpc != STAGE:
            read_only = [each.read_only and (rpc != ATTACH or self.attaches_read_only) for each in self.requests]
            yield Field(rules.READ_ONLY_ARRIVES, "read-only flag", request.get("readonly", False), read_only)
        if rpc != ATTACH:
            context = request.get("publish_context", {})
            yield Field(rules.PUBLISH_CONTEXT_ARRIVES, "publish context", context, self.publish_contexts)


def _known(values: list[Any]) -> list[Any]:
    return [] if None in values else values


def _modes(capability: Mapping[str, Any]) -> str:
    """A capability's modes, in Nomad's words."""
    access = str(capability.get("access_mode", {}).get("mode", "")).lower().replace("_", "-")
    return f"{access}, {'block-device' if 'block' in capability else 'file-system'}"


def _laid_over(volume: MountSpec, job: MountSpec) -> Iterator[MountSpec]:
    """A job's empty list of flags may or may not reach the client as a list, so either reading is right."""
    for flags in [job.flags] if job.flags else {job.flags, volume.flags} - {None} or [None]:
        yield MountSpec(fs_type=job.fs_type or volume.fs_type, flags=flags)


def _mount_options(capability: Mapping[str, Any], right: Sequence[MountSpec]) -> Iterator[Field]:
    if "mount" in capability:
        fs_type, flags = capability["mount"].get("fs_type", ""), capability["mount"].get("mount_flags", [])
        yield Field(rules.MOUNT_OPTIONS_ARRIVE, "filesystem", fs_type, [each.fs_type for each in right])
        yield Field(rules.MOUNT_OPTIONS_ARRIVE, "mount flags", flags, [list(each.flags or ()) for each in right])
