"""Which of the plugin's calls a step is about, and how a fault makes them misbehave."""

from collections.abc import Iterator
from typing import Self

from pydantic import Field, model_validator

from mountproof.scenario.fields import Duration, Model, Name, Text, Word
from mountproof.scenario.references import Mistakes, Reference
from mountproof.scenario.vocabulary import CAPABILITY_OF_RPC, NAMING_NO_VOLUME, ErrorCode, Rpc


class CallFilter(Model):
    """Some of the plugin's calls."""

    rpc: Rpc
    volume: Name | None = None
    node: Text | None = None

    def references(self, key: str) -> Iterator[Reference]:
        if self.volume:
            yield Reference("volume", self.volume, (key, "volume"))
        if self.node:
            yield Reference("client", self.node, (key, "node"))

    def mistakes(self, key: str) -> Mistakes:
        if self.volume and self.rpc in NAMING_NO_VOLUME:
            yield (key, "volume"), f"volume: {self.rpc} names no volume, so no call would match"

    def plugin_needs(self) -> Iterator[str]:
        if self.rpc in CAPABILITY_OF_RPC:
            yield CAPABILITY_OF_RPC[self.rpc]


class Misbehaviour(CallFilter):
    error: ErrorCode | None = None
    delay: Duration | None = None
    hold: Word | None = None
    times: int | None = Field(default=None, ge=1)
    """How many calls the fault hits. By default it hits every call until `heal`."""
    skip: int = Field(default=0, ge=0)
    """How many matching calls the fault lets by before it hits one."""
    after: bool = False
    """The call takes effect first, and only its answer is delayed, held or replaced by the error."""
    ready: bool = True
    """If false, a Probe succeeds, and answers that the plugin is not ready."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not self.ready and self.rpc != "Probe":
            raise ValueError("only Probe can answer `ready: false`")
        if self.error is None and self.delay is None and self.hold is None and self.ready:
            raise ValueError("a fault needs `error`, `delay` or `hold`")
        return self
