"""Actions on agents and their hosts."""

import time

from mountproof.errors import HarnessError
from mountproof.runner.actions.registry import Ask, act, ask
from mountproof.runner.agent import HEARTBEAT_GRACE, Agent
from mountproof.runner.docker_engine import needs_engine, start_engine
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.steps import nodes

_DRAIN_DEADLINE = 3600 * 10**9


def _start(cluster: LiveCluster, agent: Agent, build: int | None = None) -> None:
    agent.start(cluster.state.builds[agent.name] if build is None else build)
    agent.wait_for(f"{agent.name} to answer", agent.answers)
    if agent.role == "server":
        await_leader(cluster)


def await_leader(cluster: LiveCluster) -> None:
    """After a change among the servers: until all that can agree on a leader do, and have their vote."""
    cluster.reader.unconfirmed = set(cluster.scenario.cluster.names("client"))
    if not cluster.state.intent.has_quorum(cluster.scenario):
        return
    servers = cluster.reachable("server")
    addresses = {server.host.address for server in servers}

    def agreed() -> bool:
        leaders = {server.leader() for server in servers}
        if len(leaders) > 1 or not leaders <= addresses:
            return False
        peers = cluster.api.call("GET", "/v1/operator/raft/configuration")["Servers"]
        return addresses <= {peer["Address"].rpartition(":")[0] for peer in peers if peer["Voter"]}

    cluster.server.wait_for("the servers to agree on a leader", agreed)


def _restart(cluster: LiveCluster, agent: Agent, build: int | None = None) -> None:
    agent.stop()
    stopped = time.monotonic()
    _start(cluster, agent, build)
    away = time.monotonic() - stopped
    if agent.role == "client" and away > HEARTBEAT_GRACE * cluster.settings.time_scale / 2:
        raise HarnessError(f"{agent.name} took {away:.0f} s to start, so the servers may have given it up")


@act.register
def _restart_agent(step: nodes.Restart, cluster: LiveCluster) -> None:
    _restart(cluster, cluster.agents[step.node])


@act.register
def _change_build(step: nodes.Upgrade | nodes.Downgrade, cluster: LiveCluster) -> None:
    planned, agent = cluster.state.planned, cluster.agents[step.node]
    assert planned is not None
    if planned.leader_last and agent.pid is not None:
        leader = cluster.server.leader()
        left = [
            each for each in cluster.of_role("server") if each.pid and cluster.state.builds[each.name] != planned.build
        ]
        agent = min(left, key=lambda each: each.host.address == leader, default=agent)
    _restart(cluster, agent, planned.build)


@act.register
def _kill(step: nodes.Kill, cluster: LiveCluster) -> None:
    agent = cluster.agents[step.node]
    agent.stop("SIGKILL")
    if agent.role == "server":
        await_leader(cluster)


@act.register
def _start_agent(step: nodes.Start, cluster: LiveCluster) -> None:
    _start(cluster, cluster.agents[step.node])


@act.register
def _reboot(step: nodes.Reboot, cluster: LiveCluster) -> None:
    cluster.agents[step.node].reboot()
    if needs_engine(cluster.scenario, step.node):
        start_engine(cluster.agents[step.node].host, cluster.settings.time_scale)
    _start(cluster, cluster.agents[step.node])


@act.register
def _cut(step: nodes.Cut, cluster: LiveCluster) -> None:
    agent = cluster.agents[step.node]
    agent.host.set_link(up=False)
    cluster.unplugged.add(agent.name)
    if agent.role == "server":
        await_leader(cluster)


@act.register
def _drain(step: nodes.Drain, cluster: LiveCluster) -> Ask:
    spec = {"Deadline": _DRAIN_DEADLINE, "IgnoreSystemJobs": step.keep_plugin}
    return ask(cluster, "POST", f"/v1/node/{cluster.node_id(step.node)}/drain", {"DrainSpec": spec})


@act.register
def _undrain(step: nodes.Undrain, cluster: LiveCluster) -> Ask:
    return ask(
        cluster, "POST", f"/v1/node/{cluster.node_id(step.node)}/drain", {"DrainSpec": None, "MarkEligible": True}
    )


@act.register
def _purge(step: nodes.PurgeNode, cluster: LiveCluster) -> Ask:
    return ask(cluster, "POST", f"/v1/node/{cluster.node_id(step.node)}/purge")


@act.register
def _collect_garbage(step: nodes.CollectGarbage, cluster: LiveCluster) -> Ask:
    return ask(cluster, "PUT", "/v1/system/gc")
