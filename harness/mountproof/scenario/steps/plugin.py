"""Steps on the plugin: its faults and its jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from mountproof.scenario.faults import Misbehaviour
from mountproof.scenario.fields import (
    OneOrMany,
    Text,
    Texts,
    Word,
    as_words,
    short_name,
    suggest,
)
from mountproof.scenario.intent import Intent
from mountproof.scenario.references import Mistakes, Reference
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps.base import CONCURRENCY, Action, Step, Wait
from mountproof.scenario.steps.nodes import ClientsReady, PluginHealthy
from mountproof.scenario.vocabulary import HOST_CREATE, PLUGIN_JOBS


@dataclass(frozen=True)
class PluginRestarted(Wait):
    """Nomad has started again each of the plugin's tasks that ran on the node."""

    node: str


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

    def mistakes(self, scenario: Setup) -> Mistakes:
        return self.fault.mistakes(self.key)

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        volume = self.fault.volume
        if volume and volume not in intent.volumes and self.fault.rpc not in ("CreateVolume", HOST_CREATE):
            return f"`{short_name(volume)}` does not exist yet, so a fault can't be narrowed to it"
        return None

    @property
    def changes_cluster(self) -> bool:
        return False

    def update(self, intent: Intent, scenario: Setup) -> None:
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

    def seconds(self, scenario: Setup) -> float:
        return self.fault.delay or 0


class Release(Action):
    """Open a gate: the calls held there go on, and no more are held."""

    key = "release"
    release: Word

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return why_no_gate(self.release, intent)

    def update(self, intent: Intent, scenario: Setup) -> None:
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

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return None if self.heal == "all" or self.heal in intent.cut else f"{self.heal} is not cut off"

    def update(self, intent: Intent, scenario: Setup) -> None:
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

    def seconds(self, scenario: Setup) -> float:
        return 4


class RedeployPlugin(Action):
    """Replace the plugin's allocations with new ones."""

    key = "redeploy_plugin"
    needs_leader = True
    redeploy_plugin: Literal["all", "controller", "node"]
    without: Annotated[tuple[Literal["list", "expand", "snapshots"], ...], OneOrMany] = ()
    """The capabilities that the fake plugin no longer has from then on."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        if self.without and not (scenario.plugin.fake_only and self.redeploy_plugin == "all"):
            yield ("without",), "`without` needs `redeploy_plugin: all`, and `fake_only: true` under `plugin`"

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.withdrawn.update(self.without)

    def replaces(self, plugin_type: str) -> bool:
        return self.redeploy_plugin in ("all", plugin_type) or plugin_type == "monolith"

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        if self.redeploy_plugin == "controller" and scenario.plugin.layout != "split":
            return "only `plugin: {layout: split}` has a controller job"
        return None

    def waits_for(self) -> Sequence[Wait]:
        return [PluginHealthy(replacing=tuple(job for kind, job in PLUGIN_JOBS.items() if self.replaces(kind)))]

    def seconds(self, scenario: Setup) -> float:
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

    def mistakes(self, scenario: Setup) -> Mistakes:
        if not (self.image or self.command or self.args is not None):
            yield (), "give the new `image`, `command` or `args`; `redeploy_plugin` deploys the same driver again"

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return self.redeploy.unmet_precondition(intent, scenario)

    def waits_for(self) -> Sequence[Wait]:
        return self.redeploy.waits_for()

    def trigger(self) -> str:
        return RedeployPlugin.key

    def seconds(self, scenario: Setup) -> float:
        return self.redeploy.seconds(scenario)
