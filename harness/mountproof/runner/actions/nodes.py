"""Actions on agents and their hosts."""

import time

from mountproof.errors import HarnessError
from mountproof.runner.actions.registry import Ask, act, ask
from mountproof.runner.agent import HEARTBEAT_GRACE, Agent
from mountproof.runner.engine import needs_engine, start_engine
from mountproof.runner.site import Site
from mountproof.scenario.steps import nodes

_DRAIN_DEADLINE = 3600 * 10**9


def _start(site: Site, agent: Agent, build: int | None = None) -> None:
    agent.start(site.state.builds[agent.name] if build is None else build)
    agent.wait_for(f"{agent.name} to answer", agent.answers)
    if agent.role == "server":
        await_leader(site)


def await_leader(site: Site) -> None:
    """After a change among the servers: until all that can agree on a leader do, and have their vote."""
    site.reader.unconfirmed = set(site.scenario.cluster.names("client"))
    if not site.state.intent.has_quorum(site.scenario):
        return
    servers = site.reachable("server")
    addresses = {server.host.address for server in servers}

    def agreed() -> bool:
        leaders = {server.leader() for server in servers}
        if len(leaders) > 1 or not leaders <= addresses:
            return False
        peers = site.api.call("GET", "/v1/operator/raft/configuration")["Servers"]
        return addresses <= {peer["Address"].rpartition(":")[0] for peer in peers if peer["Voter"]}

    site.server.wait_for("the servers to agree on a leader", agreed)


def _restart(site: Site, agent: Agent, build: int | None = None) -> None:
    agent.stop()
    stopped = time.monotonic()
    _start(site, agent, build)
    away = time.monotonic() - stopped
    if agent.role == "client" and away > HEARTBEAT_GRACE * site.settings.time_scale / 2:
        raise HarnessError(f"{agent.name} took {away:.0f} s to start, so the servers may have given it up")


@act.register
def _restart_agent(step: nodes.Restart, site: Site) -> None:
    _restart(site, site.agents[step.node])


@act.register
def _change_build(step: nodes.Upgrade | nodes.Downgrade, site: Site) -> None:
    planned, agent = site.state.planned, site.agents[step.node]
    assert planned is not None
    if planned.leader_last and agent.pid is not None:
        leader = site.server.leader()
        left = [each for each in site.of_role("server") if each.pid and site.state.builds[each.name] != planned.build]
        agent = min(left, key=lambda each: each.host.address == leader, default=agent)
    _restart(site, agent, planned.build)


@act.register
def _kill(step: nodes.Kill, site: Site) -> None:
    agent = site.agents[step.node]
    agent.stop("SIGKILL")
    if agent.role == "server":
        await_leader(site)


@act.register
def _start_agent(step: nodes.Start, site: Site) -> None:
    _start(site, site.agents[step.node])


@act.register
def _reboot(step: nodes.Reboot, site: Site) -> None:
    site.agents[step.node].reboot()
    if needs_engine(site.scenario, step.node):
        start_engine(site.agents[step.node].host, site.settings.time_scale)
    _start(site, site.agents[step.node])


@act.register
def _cut(step: nodes.Cut, site: Site) -> None:
    agent = site.agents[step.node]
    agent.host.set_link(up=False)
    site.unplugged.add(agent.name)
    if agent.role == "server":
        await_leader(site)


@act.register
def _drain(step: nodes.Drain, site: Site) -> Ask:
    spec = {"Deadline": _DRAIN_DEADLINE, "IgnoreSystemJobs": step.keep_plugin}
    return ask(site, "POST", f"/v1/node/{site.node_id(step.node)}/drain", {"DrainSpec": spec})


@act.register
def _undrain(step: nodes.Undrain, site: Site) -> Ask:
    return ask(site, "POST", f"/v1/node/{site.node_id(step.node)}/drain", {"DrainSpec": None, "MarkEligible": True})


@act.register
def _purge(step: nodes.PurgeNode, site: Site) -> Ask:
    return ask(site, "POST", f"/v1/node/{site.node_id(step.node)}/purge")


@act.register
def _collect_garbage(step: nodes.CollectGarbage, site: Site) -> Ask:
    return ask(site, "PUT", "/v1/system/gc")
