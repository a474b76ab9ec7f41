"""Steps that save the servers' state and bring it back, as `nomad operator snapshot` does, or lose it."""

from collections.abc import Sequence
from typing import Literal

from mountproof.scenario.fields import Word, suggest
from mountproof.scenario.intent import Intent
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps.base import Step, Wait
from mountproof.scenario.steps.nodes import ClientsReady, PluginHealthy


class SaveSnapshot(Step):
    """Save a snapshot of the servers' state under a name."""

    key = "save_snapshot"
    needs_leader = True
    save_snapshot: Word

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.save(self.save_snapshot)

    def waits_for(self) -> Sequence[Wait]:
        return []  # The command ends when the file is whole.

    def trigger(self) -> None:
        return None


class RestoreSnapshot(Step):
    """Take the servers back to a snapshot. The clients and the storage stay as they are."""

    key = "restore_snapshot"
    needs_leader = True
    rewinds_servers = True
    restore_snapshot: Word

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        if self.restore_snapshot in intent.saved:
            return None
        hint = suggest(self.restore_snapshot, intent.saved)
        return f"no `save_snapshot` step has saved `{self.restore_snapshot}`; {hint}"

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.restore(self.restore_snapshot)

    def may_end(self, job: str, node: str) -> bool:
        return True

    def waits_for(self) -> Sequence[Wait]:
        return [ClientsReady(), PluginHealthy()]

    def seconds(self, scenario: Setup) -> float:
        return 3


class WipeServers(Step):
    """Start every server on an empty data folder, and set up the ACLs, namespaces and plugin again."""

    key = "wipe_servers"
    rewinds_servers = True
    wipe_servers: Literal["all"]

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        away = [node for node in scenario.cluster.names("server") if not intent.reachable(node)]
        return f"{away[0]} is killed or cut off, and would keep its state" if away else None

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.forget_requests(scenario)

    def may_end(self, job: str, node: str) -> bool:
        return True

    def waits_for(self) -> Sequence[Wait]:
        return [ClientsReady()]

    def seconds(self, scenario: Setup) -> float:
        return 15
