"""Brings a cluster up, as far as submitting the plugin."""

import contextlib
import json

from mountproof.errors import HarnessError
from mountproof.nomad import layout
from mountproof.nomad.hcl import render
from mountproof.runner.actions.plugin import deploy
from mountproof.runner.actions.volumes import make
from mountproof.runner.agent import HEARTBEAT_GRACE, Agent
from mountproof.runner.docker_engine import needs_engine, start_engine
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.waiting import WaitTimedOut, wait_until
from mountproof.scenario.fields import DEFAULT_NAMESPACE

_FIRST_HEARTBEAT = 5.0


def start_agents(cluster: LiveCluster) -> None:
    scenario, builds = cluster.scenario, cluster.state.plan.first_builds
    if cluster.driver:
        cluster.driver.prepare()
    for agent in cluster.agents.values():
        if needs_engine(scenario, agent.name):
            start_engine(agent.host, cluster.settings.time_scale)
    if scenario.cluster.tls:
        _issue_certificates(cluster)
    for agent in cluster.agents.values():
        _configure(cluster, agent)
    settings = scenario.plugin.model_dump(include={"capabilities", "topology", "volume_context", "volume_limit"})
    cluster.store.write(layout.PLUGIN_SETTINGS, json.dumps(settings).encode())

    for server in cluster.of_role("server"):
        server.start(builds[server.name])
    for server in cluster.of_role("server"):
        server.wait_for("a leader", server.leader)
    if scenario.cluster.acl:
        cluster.credentials.token = cluster.api.call("POST", "/v1/acl/bootstrap")["SecretID"]
        cluster.recorder.keep_secret([cluster.credentials.token or ""])
    cluster.server.wait_for("the servers' signing key", lambda: _has_signing_key(cluster))
    # A client that starts before there is a leader, or from 1.11 a key, waits 15 to 30 s to try again.
    for client in cluster.of_role("client"):
        client.start(builds[client.name])
    for namespace in set(scenario.namespaces) - {DEFAULT_NAMESPACE}:
        cluster.api.call("POST", f"/v1/namespace/{namespace}", {"Name": namespace})
    for plugin_type in scenario.plugin.types:
        if (answer := deploy(cluster, plugin_type)).status != 200:
            raise HarnessError(f"the plugin's {plugin_type} job was refused: {answer.text}")
    for client in cluster.of_role("client"):
        client.wait_for(f"{client.name} to answer", client.answers)
    for client in cluster.of_role("client"):
        _hasten_heartbeat(client)


def make_volumes(cluster: LiveCluster) -> None:
    for name, volume in cluster.scenario.volumes.items():
        if not volume.later and (answer := make(cluster, name)).status != 200:
            raise HarnessError(f"the volume {name} could not be made: {answer.text}")


def _hasten_heartbeat(client: Agent) -> None:
    """A new node is ready at its first heartbeat, which it sends within 10 s, or once a call to a server succeeds.

    Ready at once, it has started the plugin in time for the update that it sends after 5 to 10 s, not the next one.
    """

    def ready() -> bool:
        client.check_alive()
        nodes = client.api.call("GET", "/v1/nodes")  # The client asks a server.
        return any(node["Name"] == client.name and node["Status"] == "ready" for node in nodes)

    with contextlib.suppress(WaitTimedOut):  # The judge has the last word on a node that is not ready.
        wait_until("its first heartbeat", ready, _FIRST_HEARTBEAT)


def _has_signing_key(cluster: LiveCluster) -> bool:
    """From 1.4 an allocation is signed, and one that is placed before there is a key waits 5 s for it."""
    answer = cluster.api.request("GET", "/v1/operator/keyring/keys")
    return answer.status != 200 or "KeyID" in answer.text


def _issue_certificates(cluster: LiveCluster) -> None:
    from mountproof.nomad.tls import Authority

    authority = Authority()
    cluster.credentials.tls = authority.client_context()
    for agent in cluster.agents.values():
        for name, data in authority.files(agent.role, agent.host.address).items():
            agent.host.write(f"{layout.TLS}/{name}", data, mode=0o600)


def _configure(cluster: LiveCluster, agent: Agent) -> None:
    shape = cluster.scenario.cluster
    ours = render(
        "agent",
        host=agent.host,
        role=agent.role,
        cluster=shape,
        layout=layout,
        log_level=cluster.settings.log_level,
        servers=[server.host.address for server in cluster.of_role("server")],
        heartbeat_grace=HEARTBEAT_GRACE * cluster.settings.time_scale,
        drivers=sorted({"exec", "raw_exec", *map(cluster.scenario.driver_of, cluster.scenario.jobs)}),
    )
    agent.configure([ours, *getattr(shape.config, agent.role)])
