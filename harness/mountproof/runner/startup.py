"""Brings a cluster up, as far as submitting the plugin."""

import contextlib

from mountproof.errors import HarnessError
from mountproof.nomad import layout
from mountproof.nomad.hcl import render
from mountproof.runner.actions.plugin import deploy
from mountproof.runner.actions.volumes import create_or_register
from mountproof.runner.agent import HEARTBEAT_GRACE, Agent
from mountproof.runner.docker_engine import needs_engine, start_engine
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.waiting import WaitTimedOut, wait_until
from mountproof.scenario.agent_config import Location, merged, with_docker_settings
from mountproof.scenario.fields import DEFAULT_NAMESPACE

_FIRST_HEARTBEAT = 5.0


def start_agents(cluster: LiveCluster) -> None:
    scenario, builds = cluster.scenario, cluster.state.plan.first_builds
    for agent in cluster.agents.values():
        if needs_engine(scenario, agent.name):
            start_engine(agent.host, scenario, cluster.options.time_scale, cluster.log)
    cluster.storage.prepare()
    if scenario.cluster.tls:
        _issue_certificates(cluster)
    for agent in cluster.agents.values():
        _configure(cluster, agent)

    for server in cluster.of_role("server"):
        server.start(builds[server.name])
    for server in cluster.of_role("server"):
        server.wait_for(f"{server.name} to know a leader", server.nomad.leader_address)
    if scenario.cluster.acl:
        cluster.credentials.token = cluster.nomad.bootstrap_acl()
        cluster.recorder.keep_secret([cluster.credentials.token])
    # An allocation that is placed before the servers have a key waits 5 s for it.
    cluster.server.wait_for("the servers' signing key", cluster.nomad.can_sign_allocs)
    # A client that starts before there is a leader, or from 1.11 a key, waits 15 to 30 s to try again.
    for client in cluster.of_role("client"):
        client.start(builds[client.name])
    for namespace in set(scenario.namespaces) - {DEFAULT_NAMESPACE}:
        cluster.nomad.create_namespace(namespace)
    if cluster.location.node_pool != Location.node_pool:
        cluster.nomad.create_node_pool(cluster.location.node_pool)
    for plugin_type in scenario.plugin.types:
        if (answer := deploy(cluster, plugin_type)).status != 200:
            raise HarnessError(f"the plugin's {plugin_type} job was refused: {answer.text}")
    for client in cluster.of_role("client"):
        client.wait_for(f"{client.name} to answer", client.nomad.ping)
    for client in cluster.of_role("client"):
        _hasten_heartbeat(cluster, client)


def make_volumes(cluster: LiveCluster, *, sharing: bool) -> None:
    """Make the volumes that have storage of their own, or else those that share it."""
    for name, volume in cluster.scenario.volumes.items():
        is_due = not volume.later and bool(volume.shares) == sharing
        if is_due and (answer := create_or_register(cluster, name)()[0]).status != 200:
            raise HarnessError(f"the volume {name} could not be made: {answer.text}")


def _hasten_heartbeat(cluster: LiveCluster, client: Agent) -> None:
    """A new node is ready at its first heartbeat, which it sends within 10 s, or once a call to a server succeeds.

    A node that is ready at once starts the plugin in time for its first update, 5 to 10 s later. Otherwise the servers
    learn of the plugin only from the next update.
    """

    def ready() -> bool:
        client.check_alive()
        return client.nomad.is_node_ready(client.name)  # To answer this, the client calls a server.

    with contextlib.suppress(WaitTimedOut):  # The judge has the last word on a node that is not ready.
        wait_until(f"the first heartbeat of {client.name}", ready, _FIRST_HEARTBEAT, cluster.log)


def _issue_certificates(cluster: LiveCluster) -> None:
    from mountproof.nomad.tls import Authority

    authority = cluster.authority = Authority()
    cluster.credentials.tls = authority.client_context()
    for agent in cluster.agents.values():
        for name, data in authority.files(agent.role, cluster.location.region, agent.host.address).items():
            agent.host.write(f"{layout.TLS}/{name}", data, mode=0o600)


def _configure(cluster: LiveCluster, agent: Agent) -> None:
    shape = cluster.scenario.cluster
    ours = render(
        "agent",
        host=agent.host,
        role=agent.role,
        cluster=shape,
        layout=layout,
        region=cluster.location.region,
        log_level=cluster.options.log_level,
        servers=[server.host.address for server in cluster.of_role("server")],
        heartbeat_grace=HEARTBEAT_GRACE * cluster.options.time_scale,
        drivers=["docker"] * needs_engine(cluster.scenario, agent.name) + ["exec", "raw_exec"],
        has_plugin_in_docker=cluster.scenario.plugin.in_docker,
    )
    theirs = [merged(text, agent.role).text for text in shape.config.texts(agent.role)]
    agent.configure([ours, *(with_docker_settings(text, ours) for text in theirs)])
