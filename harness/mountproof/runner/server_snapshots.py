"""Has a server start from a snapshot, as one does that has run for long. A young server only replays its log."""

from mountproof.runner.agent import Agent
from mountproof.runner.live_cluster import LiveCluster

_NAMESPACE = "mountproof-after-snapshot"


def take_snapshot(cluster: LiveCluster, agent: Agent) -> None:
    """Leave a server that is about to stop with a snapshot, and with some entries after it in its log."""
    servers = cluster.reachable("server")  # The intent already counts a server as gone that this step will kill.
    can_write = agent in servers and 2 * len(servers) > cluster.scenario.cluster.servers
    if cluster.scenario.cluster.restore == "snapshot" and can_write:
        agent.check_alive()
        agent.nomad.take_raft_snapshot()
        agent.nomad.create_namespace(_NAMESPACE)
        agent.nomad.delete_namespace(_NAMESPACE)
        cluster.servers_with_snapshot.add(agent.name)


def confirm_restore(cluster: LiveCluster, agent: Agent) -> None:
    """Wait until the log of a server that has just started says that it restored its snapshot."""

    def restored() -> bool:
        agent.collect_log()
        return agent.restored_snapshot

    if agent.name not in cluster.servers_with_snapshot:
        return
    if agent.logs_info:
        agent.wait_for(f"{agent.name} to log that it restored its snapshot", restored)
    else:
        cluster.log.info("%s logs nothing at the level INFO, so its log can't confirm the restore", agent.name)
