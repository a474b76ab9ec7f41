"""Steps on volumes."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from mountproof.scenario.fields import Name, Size, Text
from mountproof.scenario.steps.base import Action, Reference


class VolumeAction(Action):
    names = "volume"
    expect: Literal["accepted", "refused"] = "accepted"

    @property
    def volume(self) -> str:
        return str(self.value)


class Create(VolumeAction):
    """Create a volume that is marked `later`, or that was deleted."""

    key = "create"
    create: Name


class Register(VolumeAction):
    """Register a volume: again if it exists, or else on storage that is made behind Nomad's back."""

    key = "register"
    register_: Name = Field(alias="register")  # every model class already has a `register`

    @property
    def value(self) -> str:
        return self.register_


class Expand(VolumeAction):
    """Grow a volume."""

    key = "expand"
    expand: Name
    to: Size


class Snapshot(VolumeAction):
    """Take a snapshot of a volume."""

    key = "snapshot"
    snapshot: Name


class Detach(VolumeAction):
    """Detach a volume from a client, as `nomad volume detach` does."""

    key = "detach"
    detach: Name
    node: Text

    def references(self) -> Iterator[Reference]:
        yield from super().references()
        yield Reference("client", self.node, ("node",))


class Delete(VolumeAction):
    """Delete a volume and its storage."""

    key = "delete"
    delete: Name
