"""Steps on volumes."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Literal

from pydantic import Field

from mountproof.scenario.fields import (
    Name,
    Size,
    Text,
    short_name,
    without_node,
)
from mountproof.scenario.intent import Intent
from mountproof.scenario.owed.refusals import why_refused
from mountproof.scenario.references import Mistakes, Reference
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps.base import Action, Reason, Wait
from mountproof.scenario.vocabulary import HostKind


class VolumeAction(Action):
    names = "volume"
    needs_leader = True
    changes_volume: ClassVar[bool] = True
    takes_host_volumes: ClassVar[tuple[HostKind, ...]] = ()
    expect: Literal["accepted", "refused", "any"] = "accepted"
    reason: Reason | None = None
    """Words that Nomad's refusal must contain."""

    @property
    def volume(self) -> str:
        return str(self.value)

    @property
    def expects_refusal(self) -> bool:
        return self.expect == "refused"

    @property
    def takes_any_answer(self) -> bool:
        return self.expect == "any"

    @property
    def expected_reason(self) -> str | None:
        return self.reason

    def mistakes(self, scenario: Setup) -> Mistakes:
        if self.reason and not self.expects_refusal:
            yield ("reason",), "`reason` goes with `expect: refused`"
        volume = scenario.volumes.get(self.volume)
        if volume and volume.host and volume.host not in self.takes_host_volumes:
            yield (self.key,), f"`{self.key}` does not go with a volume that has `host: {volume.host}`"

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        if self.volume not in intent.volumes and not self.expects_refusal:
            return f"`{short_name(self.volume)}` does not exist here; `create` it first"
        return None

    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        return None if self.expects_refusal else why_refused(self.key, self.volume, intent, scenario)

    def may_change(self, volume: str) -> bool:
        return self.changes_volume and without_node(volume) == self.volume

    def waits_for(self) -> Sequence[Wait]:
        return []  # Nomad answers a request about a volume only once the plugin has done its part.


class NewVolume(VolumeAction):
    """A step after which the volume exists."""

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        owner = scenario.storage_owner(self.volume)
        if owner != self.volume and owner not in intent.volumes:
            return f"it shares the storage of `{short_name(owner)}`, which does not exist here"
        return None

    def update(self, intent: Intent, scenario: Setup) -> None:
        if not self.expects_refusal:
            intent.volumes.add(self.volume)


class Create(NewVolume):
    """Create a volume that is marked `later`, or that was deleted."""

    key = "create"
    takes_host_volumes = ("mkdir", "fake", "registered")
    create: Name


class Register(NewVolume):
    """Register a volume: again if it exists, or else on storage that is made without Nomad."""

    key = "register"
    takes_host_volumes = ("registered",)
    register_: Name = Field(alias="register")  # Every model class already has a `register`.

    @property
    def value(self) -> str:
        return self.register_


class Expand(VolumeAction):
    """Grow a volume."""

    key = "expand"
    takes_host_volumes = ("fake",)
    expand: Name
    to: Size

    def update(self, intent: Intent, scenario: Setup) -> None:
        if self.expect == "accepted":
            intent.capacities[self.volume] = self.to

    def plugin_needs(self) -> Iterator[str]:
        yield "expand"


class Snapshot(VolumeAction):
    """Take a snapshot of a volume."""

    key = "snapshot"
    changes_volume = False
    snapshot: Name

    def plugin_needs(self) -> Iterator[str]:
        yield "snapshots"


class Detach(VolumeAction):
    """Detach a volume from a client, as `nomad volume detach` does."""

    key = "detach"
    changes_volume = False
    detach: Name
    node: Text

    def references(self) -> Iterator[Reference]:
        yield from super().references()
        yield Reference("client", self.node, ("node",))


class Delete(VolumeAction):
    """Delete a volume and its storage."""

    key = "delete"
    takes_host_volumes = ("mkdir", "fake", "registered")
    delete: Name

    def update(self, intent: Intent, scenario: Setup) -> None:
        if not self.expects_refusal:
            intent.volumes.discard(self.volume)
            intent.capacities.pop(self.volume, None)
