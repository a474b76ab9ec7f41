"""Waits for the servers to be at one again."""

from mountproof.runner.live_cluster import LiveCluster


def await_leader(cluster: LiveCluster) -> None:
    """Wait until the reachable servers agree on a leader and are all voters, unless they are too few for a quorum."""
    cluster.reader.forget()
    cluster.reader.unconfirmed = set(cluster.scenario.cluster.names("client"))
    if not cluster.state.intent.has_quorum(cluster.scenario):
        return
    servers = cluster.reachable("server")
    addresses = {server.host.address for server in servers}

    def agreed() -> bool:
        leaders = {server.nomad.leader_address() for server in servers}
        if len(leaders) > 1 or not leaders <= addresses:
            return False
        return addresses <= cluster.nomad.voter_addresses()

    cluster.server.wait_for("the servers to agree on a leader", agreed)
