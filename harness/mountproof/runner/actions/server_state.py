"""Actions that save and restore the servers' state."""

from mountproof.nomad import layout
from mountproof.runner.actions.nodes import await_leader
from mountproof.runner.actions.registry import Deferred, act, defer
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.steps import server_state


@act.register
def _save(step: server_state.SaveSnapshot, cluster: LiveCluster) -> Deferred:
    return defer(cluster.ask_through_cli, ["operator", "snapshot", "save", layout.SERVER_SNAPSHOT % step.value])


@act.register
def _restore(step: server_state.RestoreSnapshot, cluster: LiveCluster) -> Deferred:
    """Nothing is observed meanwhile, because the leader steps down and takes over again."""
    answer = cluster.ask_through_cli(["operator", "snapshot", "restore", layout.SERVER_SNAPSHOT % step.value])
    await_leader(cluster)
    return lambda: [answer]
