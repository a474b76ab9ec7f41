"""What the runner may ask of a host, and of the backend that makes hosts."""

import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from mountproof.build import Build
from mountproof.errors import HarnessError


class HostLost(HarnessError):
    """The stream to a host closed or stopped answering. The host is gone."""


@dataclass(frozen=True)
class HostSpec:
    name: str
    """Also its hostname."""
    role: Literal["server", "client"]
    engine: bool = False
    """A Docker engine will run inside it."""
    lent: tuple[str, ...] = ()
    """Files and folders of this machine that it sees read-only, at the same paths. Only `namespaces` lends."""


@dataclass(frozen=True)
class Completed:
    status: int | None
    """The exit status, minus the signal that ended it, or None if it was killed for running out of time."""
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Process:
    pid: int
    started: int
    """In clock ticks since boot. With the pid, it tells one process from every other."""
    argv: tuple[str, ...]
    executable: str
    env: Mapping[str, str]


@dataclass(frozen=True)
class HostSnapshot:
    """What `mountinfo`, `read_folder`, `processes` and `folders` gave, asked in that order."""

    mountinfo: str
    reads: Mapping[str, dict[str, str] | None]
    processes: Sequence[Process]
    folders: Sequence[str]


class Host(Protocol):
    """One node's container. It outlives the agent in it.

    Every method may be called from any thread, raises `HostLost` rather than hang, and raises `HarnessError` with
    the cause when the host refuses (a full disk, a missing program). No argument passes through a shell.
    """

    @property
    def name(self) -> str: ...

    @property
    def address(self) -> str:
        """On the cluster's private network, which has no route out. A reboot keeps it."""

    @property
    def interface(self) -> str:
        """The network link that has that address."""

    def run(
        self, argv: Sequence[str], *, env: Mapping[str, str] | None = None, stdin: bytes = b"", timeout: float = 30
    ) -> Completed:
        """Run a program to its end, with `paths.PATH` and `env` as its whole environment."""

    def spawn(self, argv: Sequence[str], *, log: str, env: Mapping[str, str] | None = None) -> int:
        """Start a program in a session of its own, its output appended to the file `log`. Returns its pid."""

    def wait(self, pid: int, timeout: float) -> int | None:
        """The exit status of a spawned program (again, if asked again), or None if it still runs after `timeout`."""

    def signal(self, pid: int, signal: str) -> None:
        """Send a signal, by name (`SIGKILL`), to one process of this host, if it is still there."""

    def processes(self, variable: str) -> list[Process]:
        """The live processes whose environment sets `variable`."""

    def write(self, path: str, data: bytes, *, mode: int = 0o644) -> None:
        """Replace a file in one move, making its folders."""

    def read(self, path: str, *, offset: int = 0) -> bytes:
        """A file from `offset` on. Empty if there is no such file."""

    def read_folder(self, path: str) -> dict[str, str] | None:
        """The first 256 bytes of each regular file directly in a folder, by name. None if it can't be listed."""

    def folders(self, path: str) -> list[str]:
        """Every folder below `path`, relative to it and sorted. A mount point is listed but not entered."""

    def mountinfo(self) -> str:
        """`/proc/self/mountinfo`, as the agent would read it."""

    def look(self, *, reads: Sequence[str], variable: str, folders: str) -> HostSnapshot:
        """Four questions in one round trip. While nothing changes, the answer is the same object."""

    def exchange(self, port: int, data: bytes, timeout: float) -> bytes:
        """Send to a TCP port on the host's loopback, and read until it closes. Raises `OSError` if that fails."""

    def clock(self) -> float:
        """Seconds since the epoch on the host's kernel, which all the hosts of a cluster share."""

    def free(self) -> int:
        """The bytes that a task could still write to `paths.DISK`, whose filesystem all of a cluster's hosts share."""

    def dial(self, port: int) -> socket.socket:
        """A connection to a TCP port on the host's loopback. Raises `ConnectionRefusedError` if nothing listens."""

    def terminal(self, argv: Sequence[str], *, env: Mapping[str, str], rows: int, columns: int) -> socket.socket:
        """Start a program on a new pseudo-terminal, and connect to its other side. Closes when the program ends."""

    def set_link(self, *, up: bool) -> None:
        """Cut the host off from the others, or join it again. Everything else here keeps working meanwhile."""

    def reboot(self) -> None:
        """End every process and drop every mount, as a power cut would. `paths.DISK` and `paths.STORE` stay."""


class Network(Protocol):
    """The hosts of one cluster, with their private network and shared store."""

    @property
    def hosts(self) -> Mapping[str, Host]: ...

    @property
    def machine(self) -> str:
        """Where the hosts run, for a person to read: `local`, a Docker engine, or a machine of the inventory."""

    def before_close(self, action: Callable[[], None]) -> None:
        """Have `close` do this first, once, while the hosts still answer. Every caller of `close` waits for it."""

    def close(self) -> None:
        """Remove it all. Safe to call twice, and from another thread, whose calls then raise `HostLost`."""


class Backend(Protocol):
    """Makes hosts. Opening one (`hosts.open_backend`) checks that it can, and raises `BadInput` if not."""

    @property
    def name(self) -> str: ...

    @property
    def architecture(self) -> str:
        """Of the hosts, in Go's spelling: `amd64` or `arm64`."""

    def capacity(self) -> int:
        """How many clusters the cores and memory behind this backend carry at once."""

    def prepare(self, builds: Sequence[Build]) -> None:
        """Put the bundle and these builds where hosts will find them. May be called again with more."""

    def start(self, hosts: Sequence[HostSpec], builds: Sequence[Build]) -> Network:
        """Start one cluster's hosts. Called from many threads at once. Leaves nothing behind if it fails."""

    def sweep(self) -> list[str]:
        """Remove what killed runs left, and nothing of a live one. Returns what went, for a person to read."""

    def close(self) -> None:
        """Close every network that is still open, and refuse new ones."""
