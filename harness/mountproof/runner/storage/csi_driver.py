"""The user's own CSI driver as a cluster's storage, from asking what it can do to deleting what it made."""

import re
import secrets
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import get_args

from pydantic import TypeAdapter

from mountproof.errors import HarnessError, Unsupported
from mountproof.history.records import DriverSeen, HostSeen
from mountproof.hosts import paths
from mountproof.hosts.interface import Backend, Host, Network
from mountproof.nomad import layout
from mountproof.nomad.jobs import PluginProgram, plugin_flags
from mountproof.runner.agent import AGENT_VARIABLE
from mountproof.runner.recorder import Recorder
from mountproof.runner.storage.interface import ProvisionedVolume, Storage
from mountproof.runner.storage.launches import Launches, copy_files
from mountproof.runner.storage.messages import CreatedVolume, CreateVolumeRequest, DriverInfo, DriverSettings
from mountproof.runner.storage.mount_attribution import MountAttribution
from mountproof.runner.storage.revocable_hosts import RevocableHosts
from mountproof.runner.storage.routes import Routes
from mountproof.scenario import needs
from mountproof.scenario.fields import short_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.own_plugin import outermost
from mountproof.scenario.steps.plugin import UpgradePlugin
from mountproof.scenario.vocabulary import Capability, role_of

_START_TIMEOUT = 30.0
"""Seconds for the driver to open its socket. Nomad allows as many."""
_COMMAND_TIMEOUT = 120.0
"""Seconds for the driver to make a volume, or to do one host's part of one phase of the cleanup."""
_LOOP_DEVICES = 8
_OUTPUT_LINES = 20
_PROXY_VARIABLE = "MOUNTPROOF_PROXY_COMMAND"
"""Set in the environment of each proxy that the runner starts itself, so that the cleanup can find it."""
_UNSUPPORTED = re.compile(
    r"code = (?i:Invalid_?Argument|Out_?Of_?Range|Unimplemented) desc = (?!injected by fault)(.*)"
)


class ProxiedCsiDriver(Storage):
    plugin_module = "mountproof_plugin.proxy"

    def __init__(self, network: Network, recorder: Recorder, time_scale: float, backend: Backend) -> None:
        super().__init__(network, recorder, time_scale, backend)
        plugin = self._scenario.plugin
        self._node_type = plugin.types[-1]
        self._controller_type = "monolith" if "monolith" in plugin.types else "controller"
        self._start_timeout = (plugin.health_timeout or _START_TIMEOUT) * time_scale
        self._prefix = f"mountproof-{secrets.token_hex(5)}-"
        self._routes = Routes(plugin.routes, recorder, time_scale)
        self._attribution = MountAttribution(recorder.judge.state)
        self._node_ids: dict[str, str] = {}
        self._may_have_volumes = False
        # When the cleanup begins, the rest of the runner loses `hosts`, and only these still reach the cluster.
        self._clients = [network.hosts[node] for node in self._scenario.cluster.names("client")]
        self._server = network.hosts["server-1"]
        self._launches = Launches(plugin, self._clients, backend.architecture)
        self._revocable = RevocableHosts()
        self.hosts = {name: self._revocable.wrap(host) for name, host in network.hosts.items()}
        network.before_close(self._close)

    @staticmethod
    def bind_mounts(scenario: Scenario, node: str, backend: str) -> tuple[str, ...]:
        if reason := next(needs.only_for_the_fake(scenario), None):
            raise needs.NotForTheDriver(reason)
        return _lent_files(scenario) if role_of(node) == "client" and backend == "namespaces" else ()

    @staticmethod
    def loop_devices(scenario: Scenario) -> int:
        return max(_LOOP_DEVICES, len(scenario.volumes)) if "loop" in scenario.plugin.devices else 0

    def program(self, plugin_type: str) -> PluginProgram:
        return super().program(plugin_type)._replace(image=self._launches.by_type[plugin_type].image)

    def restore_files(self, node: str) -> None:
        if role_of(node) == "client" and self._backend.name != "namespaces":
            copy_files(_lent_files(self._scenario), self.hosts[node])

    def upgrade(self, step: UpgradePlugin) -> None:
        if step.image and not self._scenario.plugin.in_docker:
            raise Unsupported("`upgrade_plugin` can give an `image` only to a driver that started from one")
        for kind in [each for each in self._launches.by_type if step.redeploy.replaces(each)]:
            self._launches.change(kind, step.image, step.command, step.args)
        self._write_settings()

    def _write_settings(self) -> None:
        launches = self._launches.by_type
        settings = DriverSettings(launches=launches, prefix=self._prefix, start_timeout=self._start_timeout)
        self._server.write(layout.DRIVER_SETTINGS, settings.model_dump_json().encode(), mode=0o600)

    def prepare(self) -> None:
        """Open the driver's routes, start it once on each client, and record what it says of itself."""
        plugin = self._scenario.plugin
        self._launches.prepare(paths.nomad(self._recorder.judge.state.case.builds[0].sha256))
        self._write_settings()
        for host in self._clients:
            self.restore_files(host.name)
            self._routes.open(host)
        with ThreadPoolExecutor() as pool:
            nodes = list(pool.map(lambda host: self._probe(host, self._node_type), self._clients))
        abilities = set(nodes[0].abilities)
        if plugin.layout == "split" or (plugin.layout == "node-only" and self._scenario.volumes):
            abilities.update(self._probe(self._clients[0], "controller").abilities)
        self._record(nodes, abilities)
        if reason := next(needs.mismatches(self._scenario, abilities), None):
            raise needs.NotForTheDriver(reason)
        if self._scenario.jobs and any(each.topology != nodes[0].topology for each in nodes):
            raise needs.NotForTheDriver("it has several clients, and the driver puts them in different topologies")
        self._may_have_volumes = True

    def provision(self, name: str) -> ProvisionedVolume:
        volume = self._scenario.volume_as_sent(name)
        if volume.file:
            raise needs.NotForTheDriver(needs.premade(name))
        host, request = self.hosts[self._clients[0].name], CreateVolumeRequest.for_volume(name, volume)
        seconds = _COMMAND_TIMEOUT * self._time_scale
        host.write(layout.DRIVER_REQUEST, request.model_dump_json().encode(), mode=0o600)
        try:
            output = self._run_proxy(host, "create", self._controller_type, seconds)
        except HarnessError as error:
            self.raise_if_unsupported(name, str(error))
            raise HarnessError(f"the storage of {name} could not be made: {error}") from None
        made = CreatedVolume.model_validate_json(output)
        return ProvisionedVolume(made.volume_id, made.volume_context)

    def raise_if_unsupported(self, name: str, refusal: str) -> None:
        """CSI has no call that lists a driver's access modes or sizes, so a refusal is the only sign of a lack."""
        if match := _UNSUPPORTED.search(refusal):
            volume = self._scenario.volumes[name]
            access = volume.access + " block" * (volume.attachment == "block-device")
            raise needs.NotForTheDriver(f"the driver refuses {short_name(name)}, a {access} volume: {match[1]}")

    def csi_node_id(self, node: str) -> str:
        return self._node_ids[node]

    def attribute_mounts(self, seen: HostSeen) -> HostSeen:
        return seen.model_copy(update={"mounts": self._attribution.attribute(seen.node, seen.mounts)})

    def _record(self, nodes: Sequence[DriverInfo], abilities: set[str]) -> None:
        self._node_ids = {host.name: each.node_id for host, each in zip(self._clients, nodes, strict=True)}
        if len(set(self._node_ids.values())) < len(nodes):
            raise HarnessError(
                f"the driver gives two clients one node ID ({', '.join(self._node_ids.values())}); "
                "pass it ${MOUNTPROOF_NODE}"
            )
        self._recorder.record(
            DriverSeen(
                name=nodes[0].name,
                version=nodes[0].version,
                capabilities=tuple(each for each in get_args(Capability) if each in abilities),
                read_only_attach="read-only-attach" in abilities,
                nodes={node_id: name for name, node_id in self._node_ids.items()},
                prefix=self._prefix,
            )
        )

    def _run_proxy(self, host: Host, command: str, plugin_type: str, seconds: float) -> str:
        """Run one command of the proxy, which starts the driver for as long as it needs it. Returns its output."""
        log, began = self._recorder.log, time.monotonic()
        argv = ["-m", self.plugin_module, command, *plugin_flags(host.name, plugin_type), "--within", str(seconds)]
        env, timeout = {_PROXY_VARIABLE: command}, self._start_timeout + seconds + 30
        log.info("running the driver proxy's `%s` on %s", command, host.name)
        if command == "left":  # It does not start the driver.
            done = host.run([paths.PYTHON, *argv], env=env, timeout=timeout)
        else:
            done = self._launches.run(host, plugin_type, argv, env, timeout)
        cause = done.stderr.strip().rpartition("\n")[2] or "the driver did not answer in time"
        outcome = "succeeded" if done.status == 0 else f"failed: {cause}"
        log.info("after %.2f s, the proxy's `%s` on %s %s", time.monotonic() - began, command, host.name, outcome)
        if done.status != 0:
            raise HarnessError(cause)
        return done.stdout

    def _probe(self, host: Host, plugin_type: str) -> DriverInfo:
        try:
            answer = self._run_proxy(host, "capabilities", plugin_type, _START_TIMEOUT * self._time_scale)
        except HarnessError as error:
            lines = [line[:300] for line in self._driver_output(host).splitlines()[-_OUTPUT_LINES:]]
            output = "\n".join(["Its output:", *lines]) if lines else "It printed nothing."
            raise HarnessError(f"on {host.name}, {error}. {output}") from None
        return DriverInfo.model_validate_json(answer)

    def _driver_output(self, host: Host) -> str:
        return self._recorder.redact(host.read(f"{layout.DRIVER_LOGS}/{host.name}.log").decode(errors="replace"))

    def _close(self) -> None:
        """Clean up, however the case ends. After an interruption this runs on another thread than the case's own."""
        self._revocable.revoke()
        try:
            if self._may_have_volumes:
                self._report_leftovers([self._all_of_this_case])  # This stands if the cleanup is itself cut short.
                self._report_leftovers(self._delete_volumes())
            with suppress(HarnessError, OSError):
                for host in self._clients:
                    self._recorder.save(f"logs/{host.name}.driver.log", self._driver_output(host))
        finally:
            self._routes.close()

    @property
    def _all_of_this_case(self) -> str:
        return f"any volume or snapshot whose name starts with {self._prefix}"

    def _report_leftovers(self, leftovers: list[str]) -> None:
        text = f"left on the driver's storage, for you to delete: {'; '.join(leftovers)}"
        self._recorder.left_behind = text if leftovers else ""

    def _delete_volumes(self) -> list[str]:
        """Return what could not be deleted. Each phase ends on every host before the next begins, as CSI requires."""
        errors: list[str] = []

        def run_phase(command: str, plugin_type: str, host: Host) -> None:
            try:
                self._run_proxy(host, command, plugin_type, _COMMAND_TIMEOUT * self._time_scale)
            except (HarnessError, Unsupported) as error:
                errors.append(f"on {host.name}, {error}")

        for host in self._clients:
            with suppress(HarnessError):
                _kill_users_of_volumes(host)
        phases = {"unmount": self._node_type, "release": self._controller_type, "delete": self._controller_type}
        with ThreadPoolExecutor() as pool:
            for command, plugin_type in phases.items():
                list(pool.map(partial(run_phase, command, plugin_type), self._clients))
        try:
            output = self._run_proxy(self._server, "left", "controller", _START_TIMEOUT)
        except HarnessError as error:
            return [f"{self._all_of_this_case} ({error})"]
        leftovers = TypeAdapter(list[str]).validate_json(output)
        return leftovers + errors[-1:] if leftovers else []


def _lent_files(scenario: Scenario) -> tuple[str, ...]:
    upgrades = [step for _, _, step in scenario.all_steps() if isinstance(step, UpgradePlugin)]
    return outermost([*scenario.plugin.files, *(path for step in upgrades for path in step.files)])


def _kill_users_of_volumes(host: Host) -> None:
    """Kill the agent, its tasks and every proxy, so that nothing uses a volume or asks for another."""
    for variable in (AGENT_VARIABLE, "NOMAD_ALLOC_ID", _PROXY_VARIABLE):
        for process in host.processes(variable):
            host.signal(process.pid, "SIGKILL")
