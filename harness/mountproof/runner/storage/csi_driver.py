"""The user's own CSI driver in a live cluster, from asking what it can do to deleting what it made."""

import json
import re
import secrets
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, get_args

from mountproof.errors import HarnessError, Unsupported
from mountproof.history.records import DriverSeen
from mountproof.history.views import Sample
from mountproof.hosts import paths
from mountproof.hosts.interface import Host, Network
from mountproof.nomad import layout
from mountproof.nomad.jobs import PROXY, plugin_flags
from mountproof.nomad.volumes import secrets_of
from mountproof.runner.recorder import Recorder
from mountproof.runner.storage.mount_attribution import MountAttribution
from mountproof.runner.storage.revocable_hosts import RevocableHosts
from mountproof.runner.storage.routes import Routes
from mountproof.scenario import needs
from mountproof.scenario.fields import short_name
from mountproof.scenario.model import Scenario, storage_name
from mountproof.scenario.vocabulary import Capability, role_of

_START = 30.0
"""Seconds for the driver to open its socket. Nomad allows as many."""
_WORK = 120.0
"""Seconds to make a volume, or for one host's share of a round of cleaning."""
_LAST_LINES = 20
_MARK = "MOUNTPROOF_ERRAND"
"""In the environment of each proxy that we start ourselves."""
_REFUSAL = re.compile(r"code = (?i:Invalid_?Argument|Out_?Of_?Range|Unimplemented) desc = (?!injected by fault)(.*)")


def lent_files(scenario: Scenario, node: str, backend: str) -> tuple[str, ...]:
    """What a host must be lent. Raises `Unsupported` for what is plain before any host is made."""
    plugin = scenario.plugin
    for reason in needs.only_for_the_fake(scenario) if plugin.command else ():
        raise needs.NotForTheDriver(reason)
    if plugin.files and backend != "namespaces":
        where = "in the --image" if backend == "docker" else "under /usr/local on each machine"
        raise Unsupported(
            f"the {backend} backend can't lend {plugin.files[0]} to its hosts; install the driver {where}"
        )
    return plugin.files if role_of(node) == "client" else ()


class ProxiedCsiDriver:
    def __init__(self, network: Network, recorder: Recorder, time_scale: float) -> None:
        self._recorder = recorder
        self._scenario = recorder.scenario
        self._scale = time_scale
        self._types = self._scenario.plugin.types
        self._controller = "monolith" if "monolith" in self._types else "controller"
        self._clients = [network.hosts[node] for node in self._scenario.cluster.names("client")]
        self._store = network.hosts["server-1"]
        self._prefix = f"mountproof-{secrets.token_hex(5)}-"
        self._routes = Routes(self._scenario.plugin.routes, recorder, time_scale)
        self._withdrawal = RevocableHosts()
        self._started = False
        self.hosts: Mapping[str, Host] = {name: self._withdrawal.lend(host) for name, host in network.hosts.items()}
        """For the rest of the runner, which loses them when the cleaning begins."""
        self.labels = MountAttribution(recorder.judge.state)
        self.node_ids: dict[str, str] = {}
        network.before_close(self._finish)

    def prepare(self) -> None:
        """Open its routes, and try it on each client. Raises `Unsupported` if the scenario is not for it."""
        plugin = self._scenario.plugin
        settings = {
            "command": plugin.command,
            "env": {name: each.get_secret_value() for name, each in plugin.env.items()},
            "prefix": self._prefix,
            "start_timeout": self._patience,
        }
        self._store.write(layout.DRIVER_SETTINGS, json.dumps(settings).encode(), mode=0o600)
        for host in self._clients:
            self._routes.open(host)
        with ThreadPoolExecutor() as pool:
            nodes = list(pool.map(lambda host: self._survey(host, self._types[-1]), self._clients))
        surveys = nodes[:1]
        if plugin.layout == "split" or (plugin.layout == "node-only" and self._scenario.volumes):
            surveys.append(self._survey(self._clients[0], "controller"))
        abilities = {ability for each in surveys for ability in each["abilities"]}
        self.node_ids = {host.name: each["node_id"] for host, each in zip(self._clients, nodes, strict=True)}
        if len(set(self.node_ids.values())) < len(nodes):
            raise HarnessError(
                f"the driver gives two clients one node ID ({', '.join(self.node_ids.values())}); "
                "pass it ${MOUNTPROOF_NODE}"
            )
        self._recorder.record(
            DriverSeen(
                name=nodes[0]["name"],
                version=nodes[0]["version"],
                capabilities=tuple(each for each in get_args(Capability) if each in abilities),
                nodes={node_id: name for name, node_id in self.node_ids.items()},
                prefix=self._prefix,
            )
        )
        for reason in needs.mismatches(self._scenario, abilities):
            raise needs.NotForTheDriver(reason)
        if self._scenario.jobs and any(each["topology"] != nodes[0]["topology"] for each in nodes):
            raise needs.NotForTheDriver("it has several clients, and the driver puts them in different topologies")
        self._started = True

    def premake(self, name: str) -> tuple[str, dict[str, str]]:
        """Make a volume's storage behind Nomad's back. Returns its ID and its context."""
        volume = self._scenario.volume_as_sent(name)
        if volume.file:
            raise needs.NotForTheDriver(needs.premade(name))
        options = volume.mount_options
        mount = {"fs_type": options.fs_type, "mount_flags": options.flags} if options else {}
        request = {
            "name": storage_name(name, volume),
            "capacity_range": {"required_bytes": volume.capacity},
            "volume_capabilities": [{"mount": mount, "access_mode": {"mode": volume.access.upper().replace("-", "_")}}],
            "parameters": volume.parameters,
            "secrets": secrets_of(volume),
        }
        host, stdin = self.hosts[self._clients[0].name], json.dumps(request).encode()
        try:
            made = json.loads(self._run(host, "create", self._controller, _WORK * self._scale, stdin))
        except HarnessError as error:
            self.require_accepted(name, Sample(status=None, text=str(error)))
            raise HarnessError(f"the storage of {name} could not be made: {error}") from None
        return made["volume_id"], made.get("volume_context", {})

    def require_accepted(self, volume: str, answer: Sample) -> None:
        """CSI has no list of a driver's access modes or sizes. It tells of one that it lacks by refusing a volume."""
        if answer.status != 200 and (refusal := _REFUSAL.search(answer.text)):
            access = self._scenario.volumes[volume].access
            raise needs.NotForTheDriver(f"the driver refuses {short_name(volume)}, a {access} volume: {refusal[1]}")

    @property
    def _patience(self) -> float:
        return (self._scenario.plugin.health_timeout or _START) * self._scale

    def _run(self, host: Host, action: str, plugin_type: str, seconds: float, stdin: bytes = b"") -> str:
        argv = [paths.PYTHON, *PROXY, action, *plugin_flags(host.name, plugin_type), "--within", str(seconds)]
        done = host.run(argv, env={_MARK: action}, stdin=stdin, timeout=self._patience + seconds + 30)
        if done.status != 0:
            raise HarnessError(done.stderr.strip().rpartition("\n")[2] or "the driver did not answer in time")
        return done.stdout

    def _survey(self, host: Host, plugin_type: str) -> Any:
        try:
            return json.loads(self._run(host, "capabilities", plugin_type, _START * self._scale))
        except HarnessError as error:
            lines = [line[:300] for line in self._output(host).splitlines()[-_LAST_LINES:]]
            output = "\n".join(["Its output:", *lines]) if lines else "It printed nothing."
            raise HarnessError(f"on {host.name}, {error}. {output}") from None

    def _output(self, host: Host) -> str:
        return self._recorder.redact(host.read(f"{layout.DRIVER_LOGS}/{host.name}.log").decode(errors="replace"))

    def _finish(self) -> None:
        """However the case ends, and on an interruption from another thread than the case's own."""
        self._withdrawal.withdraw()
        try:
            if self._started:
                self._report([self._anything])  # In case the cleaning is itself cut short.
                self._report(self._clean())
            with suppress(HarnessError, OSError):
                for host in self._clients:
                    self._recorder.save(f"logs/{host.name}.driver.log", self._output(host))
        finally:
            self._routes.close()

    @property
    def _anything(self) -> str:
        return f"any volume or snapshot whose name starts with {self._prefix}"

    def _report(self, left: list[str]) -> None:
        text = f"left on the driver's storage, for you to delete: {'; '.join(left)}"
        self._recorder.left_behind = text if left else ""

    def _clean(self) -> list[str]:
        """Returns what is left. Each round ends everywhere before the next, as CSI wants it."""
        troubles: list[str] = []

        def take_part(host: Host, action: str, plugin_type: str) -> None:
            try:
                self._run(host, action, plugin_type, _WORK * self._scale)
            except HarnessError as error:
                troubles.append(f"on {host.name}, {error}")

        for host in self._clients:
            with suppress(HarnessError):
                _end_callers(host)
        with ThreadPoolExecutor() as pool:
            for action, kind in (
                ("unmount", self._types[-1]),
                ("release", self._controller),
                ("delete", self._controller),
            ):
                list(pool.map(take_part, self._clients, [action] * len(self._clients), [kind] * len(self._clients)))
        try:
            left: list[str] = json.loads(self._run(self._store, "left", "controller", _START))
        except HarnessError as error:
            return [f"{self._anything} ({error})"]
        return left and left + troubles[-1:]


def _end_callers(host: Host) -> None:
    """The agent, its tasks and every proxy, so that nothing uses a volume or asks for another."""
    for variable in ("MOUNTPROOF_AGENT", "NOMAD_ALLOC_ID", _MARK):
        for process in host.processes(variable):
            host.signal(process.pid, "SIGKILL")
