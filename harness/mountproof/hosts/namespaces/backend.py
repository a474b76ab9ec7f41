"""The `namespaces` backend: a supervisor for each cluster, on this machine."""

import os
import re
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mountproof.architectures import this_architecture
from mountproof.build import Build
from mountproof.errors import BadInput, HarnessError
from mountproof.hosts.bundle.code import code_layer
from mountproof.hosts.bundle.runtime import runtime_layer
from mountproof.hosts.inside import capacity, command
from mountproof.hosts.inside.scratch import sweep
from mountproof.hosts.interface import Backend, HostLost, HostSpec, Network
from mountproof.hosts.namespaces.local_stream import LocalStream, Starter
from mountproof.hosts.namespaces.network import SCRATCH, ClusterFiles, SupervisedNetwork
from mountproof.hosts.open_networks import OpenNetworks

_CAPABILITIES = {"CAP_NET_ADMIN": 12, "CAP_SYS_PTRACE": 19, "CAP_SYS_ADMIN": 21, "CAP_MKNOD": 27}


def open_backend(*, inventory: Path | None, image: str | None, say: Callable[[str], None]) -> Backend:
    if inventory is not None:
        raise BadInput("--inventory is for --backend ssh; the namespaces backend runs on this machine")
    if image is not None:
        raise BadInput("--image is for --backend docker; the namespaces backend uses this machine's own files")
    if problem := why_unavailable():
        raise BadInput(problem)
    return NamespacesBackend(say)


def why_unavailable() -> str | None:
    """Say why this process can't use the backend and what to do about it, or return None."""
    if (system := sys.platform) != "linux":
        return f"the namespaces backend needs Linux, and this is {system}. Use --backend docker or --backend ssh"
    if os.geteuid() != 0:
        return (
            "the namespaces backend needs root, to make mounts and cgroups. "
            'Run the same command as `sudo "$(command -v mountproof)" ...`, or use --backend docker'
        )
    held = int(re.findall(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())[0], 16)
    if missing := [name for name, bit in _CAPABILITIES.items() if not held >> bit & 1]:
        return (
            f"the namespaces backend needs {', '.join(missing)}, which root lacks here. "
            "If this is a container, start it with --privileged, or use --backend docker"
        )
    return None


class NamespacesBackend:
    name = "namespaces"

    def __init__(self, say: Callable[[str], None], scratch: str = SCRATCH) -> None:
        self.architecture = this_architecture()
        self._say = say
        self._scratch = scratch
        self._networks = OpenNetworks()
        self._preparing = threading.Lock()
        self._ready: tuple[Starter, ClusterFiles] | None = None
        self._closed = False

    def capacity(self) -> int:
        return capacity.local_capacity()

    def prepare(self, builds: Sequence[Build]) -> None:
        self._prepared()  # Builds are mounted from where they are.

    def start(self, hosts: Sequence[HostSpec], builds: Sequence[Build]) -> Network:
        return self._start(hosts, builds, *self._prepared())

    def sweep(self) -> list[str]:
        return sweep(self._scratch)

    def close(self) -> None:
        self._closed = True
        try:
            self._networks.close()
        finally:
            if self._ready:
                self._ready[0].close()

    def _prepared(self) -> tuple[Starter, ClusterFiles]:
        with self._preparing:
            if self._closed:
                raise HostLost("the backend is closed")
            if self._ready is None:
                bundle, code = str(runtime_layer(self.architecture, self._say).folder), str(code_layer().folder)
                sweep(self._scratch)
                starter = Starter(command("starter", bundle=bundle, code=code))
                self._ready = starter, ClusterFiles(bundle, code, {}, self._scratch)
                try:
                    self._start([HostSpec("trial", "client")], [], *self._ready).close()
                except HarnessError as error:
                    self._ready = None
                    starter.close()
                    if self._closed:
                        raise
                    raise BadInput(f"the namespaces backend can't make a host on this machine: {error}") from error
            return self._ready

    def _start(
        self, hosts: Sequence[HostSpec], builds: Sequence[Build], starter: Starter, files: ClusterFiles
    ) -> Network:
        network = SupervisedNetwork(LocalStream(starter), "local", self._networks.discard)
        self._networks.add(network)
        network.start(hosts, replace(files, builds={build.sha256: str(build.path.absolute()) for build in builds}))
        return network
