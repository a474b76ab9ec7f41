"""Brings a cluster up, as far as submitting the plugin."""

import contextlib

from mountproof.errors import HarnessError
from mountproof.nomad import layout
from mountproof.nomad.hcl import render
from mountproof.nomad.host_volumes import static_volumes
from mountproof.runner.actions.plugin import deploy
from mountproof.runner.actions.volumes import create_or_register
from mountproof.runner.agent import HEARTBEAT_GRACE, Agent
from mountproof.runner.docker_engine import needs_engine, start_engine
from mountproof.runner.host_volumes import prepare_client
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.waiting import WaitTimedOut, wait_until
from mountproof.scenario.agent_config import Location, merged, with_docker_settings
from mountproof.scenario.fields import DEFAULT_NAMESPACE

_FIRST_HEARTBEAT = 5.0


def start_agents(cluster: LiveCluster) -> None:
    scenario = cluster.scenario
    for agent in cluster.agents.values():
        if needs_engine(scenario, agent.name):
            start_engine(agent.host, scenario, cluster.options.time_scale, cluster.log)
    cluster.storage.prepare()
    if scenario.cluster.tls:
        _issue_certificates(cluster)
    for agent in cluster.agents.values():
        _configure(cluster, agent)
    start_servers(cluster)
    # A client that starts before there is a leader, or from 1.11 a key, waits 15 to 30 s to try again.
    for client in cluster.of_role("client"):
        prepare_client(cluster, client)
        client.start(cluster.state.builds[client.name])
    submit_basics(cluster)
    for client in cluster.of_role("client"):
        client.wait_for(f"{client.name} to answer", client.nomad.ping)
    for client in cluster.of_role("client"):
        _hasten_heartbeat(cluster, client)


def start_servers(cluster: LiveCluster) -> None:
    """Start servers that have no state. If they had some before, they get the same management token again."""
    credentials = cluster.credentials
    token, credentials.token = credentials.token, None
    for server in cluster.of_role("server"):
        server.start(cluster.state.builds[server.name])
    for server in cluster.of_role("server"):
        server.wait_for(f"{server.name} to know a leader", server.nomad.leader_address)
    if cluster.scenario.cluster.acl:
        credentials.token = cluster.nomad.bootstrap_acl(token)
        cluster.recorder.keep_secret([credentials.token])
    # An allocation that is placed before the servers have a key waits 5 s for it.
    cluster.server.wait_for("the servers' signing key", cluster.nomad.can_sign_allocs)


def submit_basics(cluster: LiveCluster) -> None:
    """Give the servers the namespaces, the node pool and the plugin's jobs."""
    for namespace in set(cluster.scenario.namespaces) - {DEFAULT_NAMESPACE}:
        cluster.nomad.create_namespace(namespace)
    if cluster.location.node_pool != Location.node_pool:
        cluster.nomad.create_node_pool(cluster.location.node_pool)
    for plugin_type in cluster.scenario.plugin.types if cluster.state.plan.has_plugin else ():
        if (answer := deploy(cluster, plugin_type)).status != 200:
            raise HarnessError(f"the plugin's {plugin_type} job was refused: {answer.text}")


def make_volumes(cluster: LiveCluster, *, sharing: bool) -> None:
    """Make the volumes that have storage of their own, or else those that share it."""
    for name, volume in cluster.scenario.volumes.items():
        is_due = not volume.later and volume.host != "static" and bool(volume.shares) == sharing
        for answer in create_or_register(cluster, name)() if is_due else ():
            if answer.status != 200:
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
        log_level="info" if cluster.scenario.saved_state else cluster.options.log_level,
        servers=[server.host.address for server in cluster.of_role("server")],
        heartbeat_grace=HEARTBEAT_GRACE * cluster.options.time_scale,
        drivers=["docker"] * needs_engine(cluster.scenario, agent.name) + ["exec", "raw_exec"],
        static_volumes=static_volumes(cluster.scenario, agent.name),
        has_plugin_in_docker=cluster.scenario.plugin.in_docker,
    )
    theirs = [merged(text, agent.role).text for text in shape.config.texts(agent.role)]
    agent.configure([ours, *(with_docker_settings(text, ours) for text in theirs)])
