"""The parts of a running cluster, as the actions and the observer reach them."""

import shlex
import time
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from mountproof.build import Build
from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.hosts import paths
from mountproof.hosts.interface import Backend, Completed, Network
from mountproof.nomad import layout
from mountproof.nomad.client import NomadClient
from mountproof.nomad.reader import StateReader
from mountproof.nomad.transport import HTTP_PORT, Credentials
from mountproof.runner.agent import REQUEST_TIMEOUT, Agent
from mountproof.runner.options import RunOptions
from mountproof.runner.recorder import Recorder
from mountproof.runner.storage import storage_class
from mountproof.scenario.agent_config import location_of
from mountproof.scenario.faults import Misbehaviour
from mountproof.scenario.vocabulary import Role

if TYPE_CHECKING:
    from mountproof.nomad.tls import Authority


class LiveCluster:
    def __init__(
        self, network: Network, builds: Sequence[Build], recorder: Recorder, options: RunOptions, backend: Backend
    ) -> None:
        self.builds = list(builds)
        self.recorder = recorder
        self.log = recorder.log
        self.options = options
        self.request_timeout = REQUEST_TIMEOUT * options.time_scale
        self.state = recorder.judge.state
        self.scenario = recorder.scenario
        self.location = location_of(self.scenario.cluster)
        self.credentials = Credentials()
        self.storage = storage_class(self.scenario)(network, recorder, options.time_scale, backend)
        self.store = self.storage.store
        self.agents = {
            node: Agent(self.storage.hosts[node], self.builds, self.credentials, recorder, options)
            for node in self.scenario.cluster.nodes
        }
        self.reader = StateReader(
            [name for name, job in self.scenario.jobs.items() if job.file is None],
            {server.host.address: server.name for server in self.of_role("server")},
        )
        self.authority: Authority | None = None
        self.snapshots: dict[str, str] = {}
        """The ID of each volume's latest snapshot."""
        self.contexts: dict[str, dict[str, str]] = {}
        """The volume context that the storage gave each volume that was made without Nomad."""
        self.faults: dict[int, Misbehaviour] = {}
        """The faults, by the number of the step that set each. The plugin counts a fault's calls under that number."""
        self.disconnected: set[str] = set()
        """The nodes whose network link is down."""
        self.powered_off: set[str] = set()
        """The nodes on whose hosts nothing has been started since every process there was ended."""
        self.servers_with_snapshot: set[str] = set()
        self.kept: dict[str, Any] = {}
        """The values that `api` and `cli` steps have kept, with any secrets in them."""

    def of_role(self, role: Role) -> list[Agent]:
        return [agent for agent in self.agents.values() if agent.role == role]

    def reachable(self, role: Role) -> list[Agent]:
        return [
            agent for agent in self.of_role(role) if agent.pid is not None and agent.name not in self.state.intent.cut
        ]

    @property
    def server(self) -> Agent:
        """A server that is running and, if there is one, is not cut off from the others."""
        servers = self.reachable("server") or [agent for agent in self.of_role("server") if agent.pid is not None]
        if not servers:
            raise HarnessError("the step needs a server, and every one has been killed")
        return servers[0]

    @property
    def nomad(self) -> NomadClient:
        return self.server.nomad

    def node_id(self, node: str) -> str:
        for moment in (self.state.now, self.state.before):
            if node in moment.nomad.nodes:
                return moment.nomad.nodes[node].id
        raise HarnessError(f"the servers do not know {node}")

    def cli_environment(self) -> dict[str, str]:
        """Return the variables with which `nomad`, run on any host, reaches that host's agent."""
        env = {"NOMAD_ADDR": f"{'https' if self.credentials.tls else 'http'}://127.0.0.1:{HTTP_PORT}"}
        if self.credentials.tls:
            env["NOMAD_CACERT"] = f"{layout.TLS}/ca.pem"
        if self.credentials.token:
            env["NOMAD_TOKEN"] = self.credentials.token
        return env

    def environment(self, node: str) -> dict[str, str]:
        """Return an environment for that host, in which `nomad` is the agent's own build and talks to that agent."""
        folder = PurePosixPath(paths.nomad(self.builds[self.state.builds[node]].sha256)).parent
        return {**self.cli_environment(), "PATH": f"{folder}:{paths.PATH}", "HOME": "/root"}

    def run_on(self, node: str, argv: Sequence[str], stdin: str, timeout: float, token: str | None = None) -> Completed:
        """Run a program on a node's host, in the plugin's folder if the node has one."""
        return self.agents[node].host.run(
            ["sh", "-c", 'cd "$0" 2>/dev/null; exec "$@"', layout.plugin_folder(self.scenario.plugin.types[-1]), *argv],
            env=self.environment(node) | ({"NOMAD_TOKEN": token} if token else {}),
            stdin=stdin.encode(errors="surrogateescape"),
            timeout=timeout,
        )

    def run_cli(
        self,
        arguments: Sequence[str],
        *,
        stdin: str = "",
        build: int | None = None,
        namespace: str | None = None,
        token: str | None = None,
    ) -> Sample:
        """Run `nomad` on a server's host. `build` is an index into `builds`, and defaults to that server's own."""
        server, began = self.server, time.monotonic()
        binary = self.builds[self.state.builds[server.name] if build is None else build]
        env = self.cli_environment() | ({"NOMAD_NAMESPACE": namespace} if namespace else {})
        env |= self.options.nomad_environment | ({"NOMAD_TOKEN": token} if token else {})
        # The arguments are redacted first, because quoting could change how a secret is spelled.
        command = shlex.join(["nomad", *map(self.recorder.redact, arguments)])
        self.log.info("running `%s` of %s on %s", command, binary.version, server.name)
        done = server.host.run(
            [paths.nomad(binary.sha256), *arguments], env=env, stdin=stdin.encode(), timeout=self.request_timeout
        )
        outcome = "was stopped at its deadline" if done.status is None else f"exited with {done.status}"
        cause = f": {done.stderr}" if done.status != 0 and done.stderr else ""
        self.log.info("after %.2f s, `%s` %s%s", time.monotonic() - began, command, outcome, cause)
        return Sample(status=done.status, text=done.stdout + done.stderr)

    def ask_through_cli(self, arguments: Sequence[str], *, stdin: str = "", namespace: str | None = None) -> Sample:
        """Make an action's request with `nomad`. A success gets the status that the API would have given."""
        answer = self.run_cli(arguments, stdin=stdin, namespace=namespace)
        if answer.status is None:
            raise HarnessError(f"`nomad {shlex.join(arguments)}` did not end within {self.request_timeout:g} s")
        return Sample(status=answer.status or 200, text=answer.text)
