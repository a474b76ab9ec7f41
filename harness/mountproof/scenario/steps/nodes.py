"""Steps on agents and their hosts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from mountproof.scenario.fields import (
    Duration,
    OneOrMany,
    Text,
)
from mountproof.scenario.intent import Intent
from mountproof.scenario.references import Kind, Mistakes, is_role
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps.base import CONCURRENCY, Action, Wait, Wiped
from mountproof.scenario.vocabulary import role_of


@dataclass(frozen=True)
class ClientsReady(Wait):
    """Every client that can be reached is ready, and connected to a server."""


@dataclass(frozen=True)
class PluginHealthy(Wait):
    """The plugin is healthy wherever it should run."""

    replacing: tuple[str, ...] = ()
    """The plugin's jobs whose allocations from before the step do not count."""


@dataclass(frozen=True)
class NodeDrained(Wait):
    node: str
    keep_plugin: bool
    one_at_a_time: bool = False


@dataclass(frozen=True)
class NodeDown(Wait):
    """The servers have noticed that the client is gone."""

    node: str


class NodeAction(Action):
    names: ClassVar[Kind] = "node"

    @property
    def node(self) -> str:
        return str(self.value)


class NodeReturn(NodeAction):
    """A step after which a node is in service again."""

    def waits_for(self) -> Sequence[Wait]:
        return [ClientsReady(), PluginHealthy()]

    def seconds(self, scenario: Setup) -> float:
        return 8 if role_of(self.node) == "client" else 3


class AgentStart(NodeReturn):
    """A step that ends by starting the node's agent."""

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.killed.discard(self.node)
        intent.lost.discard(self.node)


def _if_killed(node: str, intent: Intent) -> str | None:
    return f"{node} was killed; `start` it first" if node in intent.killed else None


def restart_of(role: str) -> str:
    """The trigger of a step that restarts an agent of this role."""
    return f"a restart of a {role}"


class Restart(AgentStart):
    """Restart an agent on the same build."""

    key = "restart"
    restarts_agent = True
    restart: Text

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return _if_killed(self.node, intent)

    def trigger(self) -> str:
        return restart_of(role_of(self.node))


class BuildChange(AgentStart):
    """The plan says which build each node runs at each step, so it must know which node this is."""

    restarts_agent = True

    def mistakes(self, scenario: Setup) -> Mistakes:
        if is_role(self.node):
            yield (self.key,), f"{self.key}: the plan must know which node changes its build; name one by its number"

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        for role in sorted(intent.killed):
            if is_role(role) and role_of(role) == role_of(self.node):
                return f"`{role}` was killed, and may be {self.node}; `start` it first"
        return None


class Upgrade(BuildChange):
    """Restart an agent on the new build."""

    key = "upgrade"
    upgrade: Text

    def trigger(self) -> str:
        return restart_of(role_of(self.node))


class Downgrade(BuildChange):
    """Restart an agent on the old build."""

    key = "downgrade"
    downgrade: Text


class Kill(NodeAction):
    """Kill an agent. Its tasks and mounts stay."""

    key = "kill"
    restarts_agent = True
    kill: Text

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return _if_killed(self.node, intent)

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.killed.add(self.node)

    def waits_for(self) -> Sequence[Wait]:
        return []  # The action itself waits until the process has ended.

    def trigger(self) -> str:
        return restart_of(role_of(self.node))


class PowerCut(NodeAction):
    """A step that ends every process and mount of a host."""

    wipe: Annotated[tuple[Wiped, ...], OneOrMany] = ()
    """What is taken off the client's disk while it is off."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        if self.wipe and role_of(self.node) == "server":
            yield ("wipe",), "`wipe` is for a client; `wipe_servers: all` loses the servers' state"

    def may_end(self, job: str, node: str) -> bool:
        return node == self.node

    def wiped_on(self, node: str) -> Sequence[Wiped]:
        return self.wipe if node == self.node else ()


class Lose(PowerCut):
    """End every process and mount of a host, and wait until the servers miss it. `start` brings it back."""

    key = "lose"
    lose: Text

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return f"{self.node} is lost already" if self.node in intent.lost else None

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.killed.add(self.node)
        intent.lost.add(self.node)

    def waits_for(self) -> Sequence[Wait]:
        return [NodeDown(self.node)] if role_of(self.node) == "client" else []

    def seconds(self, scenario: Setup) -> float:
        return 35 if role_of(self.node) == "client" else 3


class Start(AgentStart):
    """Start an agent that was killed, or a node that was lost."""

    key = "start"
    restarts_agent = True
    start: Text

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return None if self.node in intent.killed else f"{self.node} is running; `start` follows `kill` or `lose`"

    def trigger(self) -> None:
        return None


class Reboot(PowerCut, AgentStart):
    """End every process and mount of a host, keep its disk, and start its agent again."""

    key = "reboot"
    reboot: Text

    def seconds(self, scenario: Setup) -> float:
        return 20


class Cut(NodeAction):
    """Take a host off the network, until `heal`."""

    key = "cut"
    cut: Text

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.cut.add(self.node)

    def may_end(self, job: str, node: str) -> bool:
        return node == self.node

    def waits_for(self) -> Sequence[Wait]:
        return []  # How long the servers take to miss the node is for later steps to say.


class Drain(NodeAction):
    """Drain a client, which stays ineligible until `undrain`."""

    key = "drain"
    names = "client"
    needs_leader = True
    drain: Text
    keep_plugin: bool = False
    """System jobs keep running, as with `-ignore-system`."""
    one_at_a_time: bool = False
    """The allocations that have a CSI volume are moved one after the other first, as `runbook.md` does it."""
    deadline: Duration | None = None
    """After this long, Nomad stops whatever is left. By default that is an hour."""
    by_force: bool = False
    """Nomad stops everything at once, as with `-force`."""

    @property
    def drain_deadline(self) -> float | None:
        return 0 if self.by_force else self.deadline

    def mistakes(self, scenario: Setup) -> Mistakes:
        if sum(map(bool, (self.by_force, self.deadline is not None, self.one_at_a_time))) > 1:
            yield (
                ("by_force" if self.by_force else "deadline",),
                "give only one of `deadline`, `by_force` and `one_at_a_time`",
            )
        if self.deadline == 0:
            yield ("deadline",), "Nomad takes a deadline of 0 for none; write `by_force: true`"
        if self.one_at_a_time and not self.keep_plugin:
            yield ("one_at_a_time",), "`one_at_a_time` goes with `keep_plugin: true`"

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.drained.add(self.node)

    def may_end(self, job: str, node: str) -> bool:
        return node == self.node

    def waits_for(self) -> Sequence[Wait]:
        return [NodeDrained(self.node, self.keep_plugin, self.one_at_a_time)]

    def trigger(self) -> str:
        return CONCURRENCY if self.keep_plugin else self.key

    def seconds(self, scenario: Setup) -> float:
        return 4


class Undrain(NodeReturn):
    """Make a drained client eligible again."""

    key = "undrain"
    names = "client"
    needs_leader = True
    undrain: Text

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return None if self.node in intent.drained else f"{self.node} is not drained"

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.drained.discard(self.node)

    def trigger(self) -> None:
        return None


class PurgeNode(NodeAction):
    """Make the servers forget a client that was killed or cut off."""

    key = "purge_node"
    names = "client"
    needs_leader = True
    purge_node: Text

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        if intent.reachable(self.node):
            return f"{self.node} would register again at once; `kill` or `cut` it first"
        return None

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.purged.add(self.node)
        intent.drained.discard(self.node)

    def may_end(self, job: str, node: str) -> bool:
        return node == self.node

    def waits_for(self) -> Sequence[Wait]:
        return []  # The node is gone by the time that the server answers.


class CollectGarbage(Action):
    """Force the servers' garbage collection."""

    key = "gc"
    needs_leader = True
    gc: Literal["force"]

    def waits_for(self) -> Sequence[Wait]:
        return []  # Nomad does not say when a collection has ended.
