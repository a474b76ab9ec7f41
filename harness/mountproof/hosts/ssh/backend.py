"""The `ssh` backend: a supervisor for each cluster, on one of the inventory's machines."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from mountproof.build import Build
from mountproof.errors import BadInput, HarnessError
from mountproof.hosts.bundle.code import code_layer
from mountproof.hosts.bundle.runtime import runtime_layer
from mountproof.hosts.inside.wire import in_background
from mountproof.hosts.interface import Backend, HostLost, HostSpec, Network
from mountproof.hosts.namespaces.network import SCRATCH, ClusterFiles, SupervisedNetwork
from mountproof.hosts.open_networks import OpenNetworks
from mountproof.hosts.ssh.balancer import Balancer
from mountproof.hosts.ssh.inventory import load_inventory
from mountproof.hosts.ssh.machine import Machine
from mountproof.hosts.ssh.route import find_route
from mountproof.hosts.ssh.uploads import Upload

T = TypeVar("T")


def open_backend(*, inventory: Path | None, image: str | None, say: Callable[[str], None]) -> Backend:
    if inventory is None:
        raise BadInput("--backend ssh needs --inventory FILE, a YAML file such as `machines: [admin@192.0.2.7]`")
    if image is not None:
        raise BadInput("--image is for --backend docker; the ssh backend uses each machine's own files")
    machines = []
    for entry, origin in load_inventory(inventory).values():
        try:
            machines.append(Machine(entry, origin, find_route(entry, inventory.parent)))
        except BadInput as error:
            raise BadInput(f"{origin}: {entry.label}: {error}") from None
    return SshBackend(machines, say)


class SshBackend:
    name = "ssh"

    def __init__(self, machines: Sequence[Machine], say: Callable[[str], None]) -> None:
        self._machines = {machine.name: machine for machine in machines}
        self._say = say
        self._networks = OpenNetworks()
        self._preparing = threading.Lock()
        self._layers: tuple[Upload, Upload] | None = None
        self._balancer: Balancer | None = None
        self._closed = False
        found = self._on_each(Machine.inspect)
        self.architecture = found[machines[0].name]
        if len(set(found.values())) > 1:
            listed = ", ".join(f"{name} is {architecture}" for name, architecture in found.items())
            raise BadInput(f"a run has one architecture, and {listed}. Give each architecture its own inventory")

    def capacity(self) -> int:
        return self._checked_balancer().capacity

    def prepare(self, builds: Sequence[Build]) -> None:
        self._checked_balancer()
        self._on_each(lambda machine: machine.place([Upload.of_build(build) for build in builds], self._say))

    def start(self, hosts: Sequence[HostSpec], builds: Sequence[Build]) -> Network:
        balancer = self._checked_balancer()
        machine = self._machines[balancer.acquire()]
        once = threading.Lock()

        def release() -> None:
            if once.acquire(blocking=False):
                balancer.release(machine.name)

        try:
            network = self._supervisor(machine, release)
        except HarnessError as error:
            release()
            balancer.mark_failed(machine.name)
            raise HostLost(f"{machine.name}: {error}") from error
        network.start(hosts, self._cluster_files(machine, builds))
        return network

    def sweep(self) -> list[str]:
        def sweep(machine: Machine) -> list[str]:
            with closing(self._supervisor(machine)) as supervisor:
                return [*supervisor.ask("sweep", parent=SCRATCH), *machine.sweep_drafts()]

        with self._preparing:
            self._place_layers()
        return [f"{name}: {path}" for name, removed in self._on_each(sweep).items() for path in removed]

    def close(self) -> None:
        self._closed = True
        try:
            self._networks.close()
        finally:
            for machine in self._machines.values():
                machine.close()

    def _checked_balancer(self) -> Balancer:
        """Return the balancer. The first call makes a trial host on each machine, to find trouble before any case."""

        def trial(machine: Machine) -> int:
            try:
                with closing(self._supervisor(machine)) as supervisor:
                    supervisor.ask("sweep", parent=SCRATCH)
                    capacity = int(supervisor.ask("capacity"))
                    supervisor.start([HostSpec("trial", "client")], self._cluster_files(machine, []))
            except HarnessError as error:
                raise HarnessError(
                    f"can't make a host there: {error}. It takes a whole machine, or a privileged container"
                ) from error
            return capacity

        with self._preparing:
            if self._closed:
                raise HostLost("the backend is closed")
            if self._balancer is None:
                self._place_layers()
                self._balancer = Balancer(self._on_each(trial))
            return self._balancer

    def _place_layers(self) -> None:
        layers = self._layers = self._layers or (
            Upload.of_folder("bundle", "the hosts' programs", runtime_layer(self.architecture, self._say).folder),
            Upload.of_folder("code", "the plugin and the helper", code_layer().folder),
        )
        self._on_each(lambda machine: machine.place(layers, self._say))

    def _supervisor(self, machine: Machine, closed: Callable[[], None] = lambda: None) -> SupervisedNetwork:
        def forget(network: Network) -> None:
            self._networks.discard(network)
            closed()

        assert self._layers
        network = machine.supervisor(*self._layers, forget)
        self._networks.add(network)
        return network

    def _cluster_files(self, machine: Machine, builds: Sequence[Build]) -> ClusterFiles:
        assert self._layers
        bundle, code = map(machine.path, self._layers)
        return ClusterFiles(
            bundle, code, {each.sha256: f"{machine.path(Upload.of_build(each))}/nomad" for each in builds}
        )

    def _on_each(self, work: Callable[[Machine], T]) -> dict[str, T]:
        """Do the work on all machines at once. If it fails on any, one `BadInput` lists each machine's failure."""
        outcomes: dict[Machine, Future[T]] = {machine: Future() for machine in self._machines.values()}

        def attempt(machine: Machine) -> None:
            try:
                outcomes[machine].set_result(work(machine))
            except Exception as error:
                outcomes[machine].set_exception(error)

        for machine in outcomes:
            in_background(attempt, machine)  # A pool's threads would hold up Ctrl-C while one dials a dead address.
        problems = [
            f"{machine.origin}: {machine.name}: {error}"
            for machine, outcome in outcomes.items()
            if isinstance(error := outcome.exception(), HarnessError)
        ]
        if problems:
            raise HostLost("the backend is closed") if self._closed else BadInput("\n".join(problems))
        return {machine.name: outcome.result() for machine, outcome in outcomes.items()}
