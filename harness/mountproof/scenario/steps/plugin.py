"""Steps on the plugin: its faults and its jobs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from mountproof.scenario.fields import (
    Duration,
    Model,
    Name,
    Text,
    Texts,
    Word,
    as_words,
    short_name,
    suggest,
)
from mountproof.scenario.steps.base import CONCURRENCY, Action, Mistakes, Reference, Step, Wait
from mountproof.scenario.steps.nodes import ClientsReady, PluginHealthy
from mountproof.scenario.vocabulary import CAPABILITY_OF_RPC, NAMING_NO_VOLUME, PLUGIN_JOBS, ErrorCode, Rpc

if TYPE_CHECKING:
    from mountproof.scenario.intent import Intent
    from mountproof.scenario.model import Scenario


@dataclass(frozen=True)
class PluginRestarted(Wait):
    """Nomad has started again each of the plugin's tasks that ran on the node."""

    node: str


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

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.error is None and self.delay is None and self.hold is None:
            raise ValueError("a fault needs `error`, `delay` or `hold`")
        return self


def why_no_gate(gate: str, intent: Intent) -> str | None:
    if gate in intent.gates:
        return None
    return f"no call is held at `{gate}` here; {suggest(gate, sorted(intent.gates))}"


class Fault(Step):
    """Make the plugin fail, delay or hold some calls."""

    key = "fault"
    fault: Misbehaviour

    def references(self) -> Iterator[Reference]:
        return self.fault.references(self.key)

    def mistakes(self, scenario: Scenario) -> Mistakes:
        return self.fault.mistakes(self.key)

    def unmet_precondition(self, intent: Intent, scenario: Scenario) -> str | None:
        volume = self.fault.volume
        if volume and volume not in intent.volumes and self.fault.rpc != "CreateVolume":
            return f"`{short_name(volume)}` does not exist yet, so a fault can't be narrowed to it"
        return None

    @property
    def changes_cluster(self) -> bool:
        return False

    def update(self, intent: Intent, scenario: Scenario) -> None:
        intent.add_fault(self.fault)

    def plugin_needs(self) -> Iterator[str]:
        return self.fault.plugin_needs()

    def waits_for(self) -> Sequence[Wait]:
        return []  # The plugin reads its faults at every call.

    def trigger(self) -> str | None:
        if self.fault.error:
            return f"a failed {self.fault.rpc}"
        # A delay is no trigger: it only makes sure of a race that is there without it.
        return CONCURRENCY if self.fault.hold else None

    def seconds(self, scenario: Scenario) -> float:
        return self.fault.delay or 0


class Release(Action):
    """Open a gate: the calls held there go on, and no more are held."""

    key = "release"
    release: Word

    def unmet_precondition(self, intent: Intent, scenario: Scenario) -> str | None:
        return why_no_gate(self.release, intent)

    def update(self, intent: Intent, scenario: Scenario) -> None:
        intent.release(self.release)

    def waits_for(self) -> Sequence[Wait]:
        return []  # No step settles while a call is open, and that covers the calls that were held.

    def trigger(self) -> None:
        return None


class Heal(Action):
    """Join a node to the network again. `all` joins every node, and ends every fault."""

    key = "heal"
    heal: Text

    def references(self) -> Iterator[Reference]:
        if self.heal != "all":
            yield Reference("node", self.heal, (self.key,))

    def unmet_precondition(self, intent: Intent, scenario: Scenario) -> str | None:
        return None if self.heal == "all" or self.heal in intent.cut else f"{self.heal} is not cut off"

    def update(self, intent: Intent, scenario: Scenario) -> None:
        if self.heal == "all":
            intent.end_faults()
            intent.cut = set()
        else:
            intent.cut.discard(self.heal)

    def waits_for(self) -> Sequence[Wait]:
        return [ClientsReady()]

    def trigger(self) -> None:
        return None


class KillPlugin(Action):
    """Kill the plugin's processes on a client, and wait until Nomad has started them again."""

    key = "kill_plugin"
    names = "client"
    kill_plugin: Text

    def waits_for(self) -> Sequence[Wait]:
        return [PluginRestarted(self.kill_plugin), PluginHealthy()]

    def seconds(self, scenario: Scenario) -> float:
        return 4


class RedeployPlugin(Action):
    """Replace the plugin's allocations with new ones."""

    key = "redeploy_plugin"
    needs_leader = True
    redeploy_plugin: Literal["all", "controller", "node"]

    def replaces(self, plugin_type: str) -> bool:
        return self.redeploy_plugin in ("all", plugin_type) or plugin_type == "monolith"

    def unmet_precondition(self, intent: Intent, scenario: Scenario) -> str | None:
        if self.redeploy_plugin == "controller" and scenario.plugin.layout != "split":
            return "only `plugin: {layout: split}` has a controller job"
        return None

    def waits_for(self) -> Sequence[Wait]:
        return [PluginHealthy(replacing=tuple(job for kind, job in PLUGIN_JOBS.items() if self.replaces(kind)))]

    def seconds(self, scenario: Scenario) -> float:
        return 20


class UpgradePlugin(Action):
    """Replace your own driver with another image or command, and leave its volumes mounted."""

    key = "upgrade_plugin"
    needs_leader = True
    upgrade_plugin: Literal["all", "controller", "node"]
    image: Annotated[Text, Field(min_length=1)] | None = None
    command: Annotated[tuple[Text, ...], BeforeValidator(as_words)] = ()
    args: Annotated[tuple[Text, ...], BeforeValidator(as_words)] | None = None
    files: Texts = ()
    """Further files that the clients must see, besides those that `command` names."""

    @property
    def redeploy(self) -> RedeployPlugin:
        return RedeployPlugin(redeploy_plugin=self.upgrade_plugin)

    def mistakes(self, scenario: Scenario) -> Mistakes:
        if not (self.image or self.command or self.args is not None):
            yield (), "give the new `image`, `command` or `args`; `redeploy_plugin` deploys the same driver again"

    def unmet_precondition(self, intent: Intent, scenario: Scenario) -> str | None:
        return self.redeploy.unmet_precondition(intent, scenario)

    def waits_for(self) -> Sequence[Wait]:
        return self.redeploy.waits_for()

    def trigger(self) -> str:
        return RedeployPlugin.key

    def seconds(self, scenario: Scenario) -> float:
        return self.redeploy.seconds(scenario)
