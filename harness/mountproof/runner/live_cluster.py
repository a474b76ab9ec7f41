"""A live cluster's parts, as the actions and the observer reach them."""

from collections.abc import Sequence

from mountproof.build import Build
from mountproof.errors import HarnessError
from mountproof.hosts.interface import Host, Network
from mountproof.nomad import layout
from mountproof.nomad.reader import StateReader
from mountproof.nomad.transport import HTTP_PORT, Api, Credentials
from mountproof.runner.agent import Agent
from mountproof.runner.options import RunOptions
from mountproof.runner.recorder import Recorder
from mountproof.runner.storage.csi_driver import ProxiedCsiDriver
from mountproof.scenario.steps.plugin import Misbehaviour
from mountproof.scenario.vocabulary import Role


class LiveCluster:
    def __init__(self, network: Network, builds: Sequence[Build], recorder: Recorder, settings: RunOptions) -> None:
        self.builds = builds = list(builds)
        self.recorder = recorder
        self.settings = settings
        self.state = recorder.judge.state
        self.scenario = recorder.scenario
        self.credentials = Credentials()
        self.reader = StateReader()
        self.driver = ProxiedCsiDriver(network, recorder, settings.time_scale) if self.scenario.plugin.command else None
        """The user's own, if there is one."""
        hosts = self.driver.hosts if self.driver else network.hosts
        self.agents = {
            node: Agent(hosts[node], builds, self.credentials, recorder, settings.time_scale)
            for node in self.scenario.cluster.nodes
        }
        self.snapshots: dict[str, str] = {}
        """The latest of each volume."""
        self.capacities: dict[str, int] = {}
        """Of the volumes that were expanded."""
        self.contexts: dict[str, dict[str, str]] = {}
        """What the user's own driver gave the volumes that were made without Nomad."""
        self.faults: dict[int, Misbehaviour] = {}
        """By the number of the step that set each, which the plugin counts its calls under."""
        self.unplugged: set[str] = set()

    def of_role(self, role: Role) -> list[Agent]:
        return [agent for agent in self.agents.values() if agent.role == role]

    def reachable(self, role: Role) -> list[Agent]:
        return [
            agent for agent in self.of_role(role) if agent.pid is not None and agent.name not in self.state.intent.cut
        ]

    @property
    def server(self) -> Agent:
        """One that can be asked."""
        servers = self.reachable("server") or [agent for agent in self.of_role("server") if agent.pid is not None]
        if not servers:
            raise HarnessError("the step needs a server, and every one has been killed")
        return servers[0]

    @property
    def api(self) -> Api:
        return self.server.api

    @property
    def store(self) -> Host:
        """Any host will do, since they all see the store."""
        return self.agents["server-1"].host

    def node_id(self, node: str) -> str:
        for moment in (self.state.now, self.state.before):
            if node in moment.nomad.nodes:
                return moment.nomad.nodes[node].id
        raise HarnessError(f"the servers do not know {node}")

    def cli_environment(self) -> dict[str, str]:
        """For `nomad` on one of the hosts."""
        env = {"NOMAD_ADDR": f"{'https' if self.credentials.tls else 'http'}://127.0.0.1:{HTTP_PORT}"}
        if self.credentials.tls:
            env["NOMAD_CACERT"] = f"{layout.TLS}/ca.pem"
        if self.credentials.token:
            env["NOMAD_TOKEN"] = self.credentials.token
        return env
