"""The `docker` backend: a container for each host, on the user's Docker engine."""

import itertools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from mountproof.build import Build
from mountproof.errors import BadInput, HarnessError
from mountproof.hosts import paths
from mountproof.hosts.bundle.code import code_layer
from mountproof.hosts.bundle.runtime import runtime_layer
from mountproof.hosts.docker import leftovers
from mountproof.hosts.docker.container import Container, volume
from mountproof.hosts.docker.engine import Engine
from mountproof.hosts.docker.image import archive, find_base, node_image
from mountproof.hosts.docker.network import ContainerNetwork, RunResources
from mountproof.hosts.docker.reaper import Reaper, reaper_is_available
from mountproof.hosts.inside import capacity, command
from mountproof.hosts.interface import Backend, HostLost, HostSpec, Network
from mountproof.hosts.open_networks import OpenNetworks

_BUILDS = f"{paths.ROOT}/builds"
_MEMORY_SHARE = 0.75
"""The share of the engine's memory that is taken to be free. An engine reports only the total."""


def open_backend(*, inventory: Path | None, image: str | None, say: Callable[[str], None]) -> Backend:
    if inventory is not None:
        raise BadInput("--inventory is for --backend ssh; the docker backend runs on the engine at DOCKER_HOST")
    if image is not None and not image.strip():
        raise BadInput("--image is empty; name an image, or leave the flag out")
    return DockerBackend(Engine(), image, say)


class DockerBackend:
    name = "docker"

    def __init__(self, engine: Engine, image: str | None, say: Callable[[str], None]) -> None:
        self.architecture = engine.architecture
        self._engine = engine
        self._image = image
        self._say = say
        self._run = f"mountproof-{os.urandom(5).hex()}"
        self._numbers = itertools.count()
        self._networks = OpenNetworks()
        self._preparing = threading.Lock()
        self._sentinel: Container | None = None
        self._reaper: Reaper | None = None
        self._shared: RunResources | None = None
        self._uploaded: set[str] = set()
        self._closed = False

    def capacity(self) -> int:
        return capacity.clusters_that_fit(self._engine.info["NCPU"], self._engine.info["MemTotal"] * _MEMORY_SHARE)

    def prepare(self, builds: Sequence[Build]) -> None:
        self._prepared(builds)

    def start(self, hosts: Sequence[HostSpec], builds: Sequence[Build]) -> Network:
        return self._start(hosts, self._prepared(builds))

    def sweep(self) -> list[str]:
        return leftovers.sweep(self._engine)

    def close(self) -> None:
        self._closed = True
        try:
            self._networks.close()
        finally:
            with self._preparing, closing(self._engine.api), suppress(HostLost):
                self._remove_run()

    def _prepared(self, builds: Sequence[Build]) -> RunResources:
        with self._preparing:
            if self._closed:
                raise HostLost("the backend is closed")
            if self._shared is None:
                self._shared = self._set_up()
            for build in builds:
                if build.sha256 not in self._uploaded:
                    self._upload(_BUILDS, {f"/{Path(paths.nomad(build.sha256)).relative_to(_BUILDS)}": build.path})
                    self._uploaded.add(build.sha256)
            return self._shared

    def _set_up(self) -> RunResources:
        base = None if self._image is None else find_base(self._engine, self._image, self._say)
        bundle, code = runtime_layer(self.architecture, self._say), code_layer()
        self.sweep()
        image = node_image(self._engine, bundle, base, self._say)
        labels = {leftovers.RUN: self._run}
        volumes = {paths.CODE: f"{self._run}-code", _BUILDS: f"{self._run}-builds"}
        shared = RunResources(image, [volume(name, at, labels, read_only=True) for at, name in volumes.items()], labels)
        try:
            # While the sentinel runs, a sweep knows that this run is alive. Uploads to the shared volumes go through
            # the sentinel too, because the engine copies files only into a container.
            self._sentinel = Container(
                self._engine,
                self._run,
                image,
                [f"{paths.BUNDLE}/bin/cat"],
                leftovers.sentinel_labels(self._run),
                network="none",
                mounts=[volume(name, at, labels) for at, name in volumes.items()],
            )
            self._upload(paths.CODE, {f"/{each.name}": each for each in code.folder.iterdir()})
            self._start_reaper(shared)
            self._try_a_mount(shared)
        except HarnessError as error:
            with suppress(HarnessError):
                self._remove_run()
            if self._closed:
                raise
            remedy = "The engine must let a container have CAP_SYS_ADMIN, with no seccomp or AppArmor profile"
            if self._image:
                remedy += f", and --image {self._image} must have glibc 2.28 or later"
            raise BadInput(f"the docker backend can't make a host: {error}. {remedy}") from error
        return shared

    def _start_reaper(self, shared: RunResources) -> None:
        try:
            if reaper_is_available(self._engine):
                self._reaper = Reaper(self._engine, self._run, shared)
        except HarnessError as error:
            self._say(f"running without the reaper, so after a kill use `mountproof clean` ({error})")

    def _try_a_mount(self, shared: RunResources) -> None:
        with closing(self._start([HostSpec("trial", "client")], shared)) as network:
            result = network.hosts["trial"].run([*command("container_init"), "bind", paths.STORE, paths.DISK])
        if result.status != 0:
            raise HarnessError(result.stderr.strip())

    def _upload(self, folder: str, content: Mapping[str, Path]) -> None:
        assert self._sentinel is not None
        with archive(content) as tar, self._engine.errors_while_asked_to(f"take an upload to {folder}"):
            self._engine.api.put_archive(self._sentinel.id, folder, tar)

    def _start(self, hosts: Sequence[HostSpec], shared: RunResources) -> Network:
        network = ContainerNetwork(self._engine, f"{self._run}-{next(self._numbers)}", shared, self._networks.discard)
        self._networks.add(network)
        network.start(hosts)
        return network

    def _remove_run(self) -> None:
        for part in (self._reaper, self._sentinel):
            if part:
                part.close()
        self._reaper = self._sentinel = None
        leftovers.remove_labelled(self._engine, leftovers.RUN, self._run)
