"""Steps on agents and their hosts."""

from typing import ClassVar, Literal

from mountproof.scenario.fields import Text
from mountproof.scenario.steps.base import Action, Kind


class NodeAction(Action):
    names: ClassVar[Kind] = "node"

    @property
    def node(self) -> str:
        return str(self.value)


class Restart(NodeAction):
    """Restart an agent on the same build."""

    key = "restart"
    restart: Text


class Upgrade(NodeAction):
    """Restart an agent on the new build."""

    key = "upgrade"
    upgrade: Text


class Downgrade(NodeAction):
    """Restart an agent on the old build."""

    key = "downgrade"
    downgrade: Text


class Kill(NodeAction):
    """Kill an agent. Its tasks and mounts stay."""

    key = "kill"
    kill: Text


class Start(NodeAction):
    """Start an agent that was killed."""

    key = "start"
    start: Text


class Reboot(NodeAction):
    """End every process and mount of a host, keep its disk, and start its agent again."""

    key = "reboot"
    reboot: Text


class Cut(NodeAction):
    """Take a host off the network, until `heal`."""

    key = "cut"
    cut: Text


class Drain(NodeAction):
    """Drain a client, which stays ineligible until `undrain`."""

    key = "drain"
    names = "client"
    drain: Text
    keep_plugin: bool = False


class Undrain(NodeAction):
    """Make a drained client eligible again."""

    key = "undrain"
    names = "client"
    undrain: Text


class PurgeNode(NodeAction):
    """Make the servers forget a client that was killed or cut off."""

    key = "purge_node"
    names = "client"
    purge_node: Text


class CollectGarbage(Action):
    """Force the servers' garbage collection."""

    key = "gc"
    gc: Literal["force"]
