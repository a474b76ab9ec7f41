"""Actions on agents, their hosts and the servers' state."""

import time
from functools import partial

from mountproof.errors import HarnessError
from mountproof.nomad import layout
from mountproof.runner import startup
from mountproof.runner.actions.registry import Deferred, act, defer
from mountproof.runner.actions.turns import in_turn
from mountproof.runner.agent import HEARTBEAT_GRACE, Agent
from mountproof.runner.docker_engine import needs_engine, start_engine
from mountproof.runner.host_volumes import set_aside, wipe_client
from mountproof.runner.leader import await_leader
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.server_snapshots import confirm_restore, take_snapshot
from mountproof.scenario import runbook
from mountproof.scenario.steps import nodes, server_state
from mountproof.scenario.vocabulary import SYSTEM_JOB_TYPES


def _start(cluster: LiveCluster, agent: Agent, build: int | None = None) -> None:
    if agent.name in cluster.powered_off:
        cluster.storage.restore_files(agent.name)
        if needs_engine(cluster.scenario, agent.name):
            start_engine(agent.host, cluster.scenario, cluster.options.time_scale, cluster.log)
    cluster.powered_off.discard(agent.name)
    agent.start(cluster.state.builds[agent.name] if build is None else build)
    agent.wait_for(f"{agent.name} to answer", agent.nomad.ping)
    if agent.role == "server":
        confirm_restore(cluster, agent)
        await_leader(cluster)


def _restart(cluster: LiveCluster, agent: Agent, build: int | None = None) -> None:
    take_snapshot(cluster, agent)
    agent.stop()
    stopped = time.monotonic()
    _start(cluster, agent, build)
    away = time.monotonic() - stopped
    if agent.role == "client" and away > HEARTBEAT_GRACE * cluster.options.time_scale / 2:
        raise HarnessError(f"{agent.name} took {away:.0f} s to start, so the servers may have given it up")


@act.register
def _restart_agent(step: nodes.Restart, cluster: LiveCluster) -> None:
    _restart(cluster, cluster.agents[step.node])


@act.register
def _change_build(step: nodes.Upgrade | nodes.Downgrade, cluster: LiveCluster) -> None:
    planned, agent = cluster.state.planned, cluster.agents[step.node]
    assert planned is not None
    if planned.leader_last and agent.pid is not None:
        leader = cluster.nomad.leader_address()
        left = [
            each for each in cluster.of_role("server") if each.pid and cluster.state.builds[each.name] != planned.build
        ]
        agent = min(left, key=lambda each: each.host.address == leader, default=agent)
    _restart(cluster, agent, planned.build)


@act.register
def _kill(step: nodes.Kill, cluster: LiveCluster) -> None:
    agent = cluster.agents[step.node]
    take_snapshot(cluster, agent)
    agent.stop("SIGKILL")
    if agent.role == "server":
        await_leader(cluster)


@act.register
def _start_agent(step: nodes.Start, cluster: LiveCluster) -> None:
    _start(cluster, cluster.agents[step.node])


def _power_off(cluster: LiveCluster, step: nodes.PowerCut) -> None:
    agent = cluster.agents[step.node]
    take_snapshot(cluster, agent)
    agent.reboot()
    wipe_client(cluster, agent, step.wipe)
    cluster.powered_off.add(agent.name)


@act.register
def _reboot(step: nodes.Reboot, cluster: LiveCluster) -> None:
    _power_off(cluster, step)
    _start(cluster, cluster.agents[step.node])


@act.register
def _lose(step: nodes.Lose, cluster: LiveCluster) -> None:
    _power_off(cluster, step)
    if cluster.agents[step.node].role == "server":
        await_leader(cluster)


@act.register
def _cut(step: nodes.Cut, cluster: LiveCluster) -> None:
    agent = cluster.agents[step.node]
    agent.host.set_link(up=False)
    cluster.log.info("disconnected %s from the network", agent.name)
    cluster.disconnected.add(agent.name)
    if agent.role == "server":
        await_leader(cluster)


@act.register
def _drain(step: nodes.Drain, cluster: LiveCluster) -> Deferred:
    node, now = cluster.node_id(step.node), cluster.state.now
    if not step.one_at_a_time:
        return defer(cluster.nomad.drain_node, node, step.drain_deadline, ignore_system_jobs=step.keep_plugin)
    moved = [
        alloc
        for alloc in now.allocs.values()
        if alloc.node == step.node and alloc.wanted and any(now.requests_of(alloc))
        if (job := now.job_of(alloc)) and job.type not in SYSTEM_JOB_TYPES
    ]
    close = partial(cluster.ask_through_cli, runbook.CLOSE_CLIENT.arguments(NODE=node))
    commands = [
        *(runbook.MOVE_ALLOCATION.arguments(ALLOC=each.id) for each in moved),
        runbook.DRAIN.arguments(NODE=node),
    ]
    rest = in_turn(cluster, [partial(cluster.ask_through_cli, each) for each in commands])
    return lambda: [close(), *rest()]


@act.register
def _undrain(step: nodes.Undrain, cluster: LiveCluster) -> Deferred:
    return defer(cluster.ask_through_cli, runbook.OPEN_CLIENT.arguments(NODE=cluster.node_id(step.node)))


@act.register
def _purge(step: nodes.PurgeNode, cluster: LiveCluster) -> Deferred:
    return defer(cluster.nomad.purge_node, cluster.node_id(step.node))


@act.register
def _collect_garbage(step: nodes.CollectGarbage, cluster: LiveCluster) -> Deferred:
    return defer(cluster.nomad.collect_garbage)


@act.register
def _save(step: server_state.SaveSnapshot, cluster: LiveCluster) -> Deferred:
    return defer(cluster.ask_through_cli, runbook.SAVE_SNAPSHOT.arguments(SNAPSHOT=layout.SERVER_SNAPSHOT % step.value))


@act.register
def _restore(step: server_state.RestoreSnapshot, cluster: LiveCluster) -> Deferred:
    """Nothing is observed meanwhile, because the leader steps down and takes over again."""
    answer = cluster.ask_through_cli(["operator", "snapshot", "restore", layout.SERVER_SNAPSHOT % step.value])
    await_leader(cluster)
    return lambda: [answer]


@act.register
def _wipe_servers(step: server_state.WipeServers, cluster: LiveCluster) -> None:
    for server in cluster.of_role("server"):
        server.stop()
        set_aside(server, [layout.SERVER])
    cluster.servers_with_snapshot.clear()
    startup.start_servers(cluster)
    startup.submit_basics(cluster)
    await_leader(cluster)
