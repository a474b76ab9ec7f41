"""Steps on the plugin: its faults and its jobs."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field, model_validator

from mountproof.scenario.fields import Duration, Model, Name, Text, Word
from mountproof.scenario.steps.base import Action, Reference, Step
from mountproof.scenario.vocabulary import ErrorCode, Rpc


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


class Misbehaviour(CallFilter):
    error: ErrorCode | None = None
    delay: Duration | None = None
    hold: Word | None = None
    times: int | None = Field(default=None, ge=1)
    """How many calls it hits. By default, all until `heal`."""
    skip: int = Field(default=0, ge=0)
    """How many matching calls it first lets by."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.error is None and self.delay is None and self.hold is None:
            raise ValueError("a fault needs `error`, `delay` or `hold`")
        return self


class Fault(Step):
    """Make the plugin fail, delay or hold some calls."""

    key = "fault"
    fault: Misbehaviour

    def references(self) -> Iterator[Reference]:
        return self.fault.references(self.key)


class Release(Action):
    """Open a gate: the calls held there go on, and no more are held."""

    key = "release"
    release: Word


class Heal(Action):
    """Join a node to the network again. `all` joins every node, and ends every fault."""

    key = "heal"
    heal: Text

    def references(self) -> Iterator[Reference]:
        if self.heal != "all":
            yield Reference("node", self.heal, (self.key,))


class KillPlugin(Action):
    """Kill the plugin's processes on a client, and wait until Nomad has started them again."""

    key = "kill_plugin"
    names = "client"
    kill_plugin: Text


class RedeployPlugin(Action):
    """Replace the plugin's allocations with new ones."""

    key = "redeploy_plugin"
    redeploy_plugin: Literal["all", "controller", "node"]
