"""Collects the counters of Nomad binaries that were built with Go's `-cover`."""

import mmap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mountproof.build import Build
from mountproof.errors import BadInput, HarnessError, writing
from mountproof.nomad import layout
from mountproof.runner.live_cluster import LiveCluster

_SIGN = b"GOCOVERDIR not set"
"""Go links the code that prints this only into a binary that writes counters."""
_STOP_SECONDS = 15.0
_REMEDY = "build Nomad with `go build -cover`, which takes Go 1.20 or later"


def require_instrumented(builds: Iterable[Build]) -> None:
    specs = []
    for build in builds:
        with build.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as binary:
            if binary.find(_SIGN) >= 0:
                return
        specs.append(build.spec)
    raise BadInput(f"--coverage: {' and '.join(specs)} can write no coverage counters; {_REMEDY}")


def require_counters(folder: Path) -> None:
    if not any(folder.glob("covcounters.*")):
        raise BadInput(f"--coverage: no agent wrote coverage counters; {_REMEDY}")


def collect(cluster: LiveCluster, folder: Path) -> None:
    """A Go program writes its counters when it exits, so the agents are stopped first. The clients need a server."""
    with suppress(HarnessError):  # A cluster that is lost has nothing more to give, and its case says why.
        for agents in (cluster.of_role("client"), cluster.of_role("server")):
            running = [(agent.host, agent.pid) for agent in agents if agent.pid is not None]
            for host, pid in running:
                host.signal(pid, "SIGTERM")
            for host, pid in running:
                host.wait(pid, _STOP_SECONDS * cluster.options.time_scale)
        for name in cluster.store.read_folder(layout.COVERAGE) or ():
            if name.startswith(("covmeta.", "covcounters.")) and not (path := folder / Path(name).name).exists():
                data = cluster.store.read(f"{layout.COVERAGE}/{name}")
                with writing(path):
                    path.write_bytes(data)
