"""What the runner may ask of a host, and of the backend that makes hosts."""

import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from mountproof.build import Build
from mountproof.errors import HarnessError


class HostLost(HarnessError):
    """The stream to a host closed or stopped answering, so the host can't be used again."""


@dataclass(frozen=True)
class HostSpec:
    name: str
    """The name of the node, which is also the hostname."""
    role: Literal["server", "client"]
    engine: bool = False
    """Whether a Docker engine will run inside the host."""
    bind_mounts: tuple[str, ...] = ()
    """Files and folders of this machine that the host sees read-only, at the same paths.

    Only the `namespaces` backend supports them.
    """
    loop_devices: int = 0
    """How many loop devices the host gets. They are made for it, and removed with it."""
    fuse: bool = False


@dataclass(frozen=True)
class Completed:
    status: int | None
    """The exit status. It is -N if signal N ended the program, and None if the program was killed at its timeout."""
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Process:
    pid: int
    started: int
    """The start time, in clock ticks since boot. Together with the pid, it identifies the process."""
    argv: tuple[str, ...]
    executable: str
    env: Mapping[str, str]


@dataclass(frozen=True)
class HostSnapshot:
    """The results of `mountinfo`, `read_folder`, `processes` and `folders`, which were called in that order.

    The tasks' tables and the other folders are read before the processes are listed.
    A volume that is a block device or a dead mount is read as `paths.READ_ERROR` describes.
    """

    mountinfo: str
    reads: Mapping[str, dict[str, str] | None]
    processes: Sequence[Process]
    folders: Sequence[str]
    task_tables: Mapping[str, str]
    """By pid, the mount table of each of the `tasks` that still has one."""
    places: Mapping[str, tuple[str, int, int, int] | None]
    """The real path, permissions, user and group of each of the `places`, or None if it does not exist."""
    matches: Sequence[str]
    """The folders that fit any of the `patterns`, sorted."""


class Host(Protocol):
    """The container of one node. It outlives the agent that runs in it.

    Every method may be called from any thread. A method raises `HostLost` rather than hang, and `HarnessError` with
    the cause when the operation fails on the host, as it does on a full disk. No argument passes through a shell.
    """

    @property
    def name(self) -> str: ...

    @property
    def address(self) -> str:
        """The IP address on the cluster's private network, which has no route out. A reboot does not change it."""

    @property
    def interface(self) -> str:
        """The network interface that has that address."""

    def run(
        self, argv: Sequence[str], *, env: Mapping[str, str] | None = None, stdin: bytes = b"", timeout: float = 30
    ) -> Completed:
        """Run a program to its end, with `paths.PATH` and `env` as its whole environment."""

    def spawn(self, argv: Sequence[str], *, log: str, env: Mapping[str, str] | None = None) -> int:
        """Start a program in a session of its own and return its pid. Its output is appended to the file `log`."""

    def wait(self, pid: int, timeout: float) -> int | None:
        """Return the exit status of a spawned program, or None if it still runs after `timeout` seconds.

        The status can be asked for more than once.
        """

    def signal(self, pid: int, signal: str) -> None:
        """Send a signal, such as `SIGKILL`, to one process of this host. A process that has ended is no error."""

    def processes(self, variable: str) -> list[Process]:
        """List the live processes whose environment sets `variable`."""

    def executable_sha256(self, pid: int) -> str | None:
        """Return the SHA-256 of the file that a process executes, or None if the process has ended.

        The file is read through /proc/PID/exe. It is hashed only once in a run, unless it changes.
        """

    def write(self, path: str, data: bytes, *, mode: int = 0o644) -> None:
        """Replace a file atomically, and make its folders if they are missing."""

    def read(self, path: str, *, offset: int = 0) -> bytes:
        """Read a file from `offset` to its end. A file that does not exist reads as empty."""

    def await_write(self, patterns: Sequence[str], timeout: float) -> None:
        """Return soon after a file that fits a pattern has been written since the last call, or after `timeout`."""

    def read_folder(self, path: str) -> dict[str, str] | None:
        """Map the name of each regular file directly in a folder to the file's first 256 bytes.

        The result is None if the folder can't be listed.
        """

    def folders(self, path: str) -> list[str]:
        """List every folder below `path`, relative to it and sorted. A mount point is listed but not entered."""

    def mountinfo(self) -> str:
        """Return `/proc/self/mountinfo` as the agent would read it."""

    def snapshot(
        self,
        *,
        reads: Sequence[str],
        variable: str,
        folders: str,
        tasks: Sequence[int] = (),
        places: Sequence[str] = (),
        patterns: Sequence[str] = (),
    ) -> HostSnapshot:
        """Read all of a `HostSnapshot` in one round trip.

        While nothing changes on the host, each call returns the same object.
        """

    def exchange(self, port: int, data: bytes, timeout: float) -> bytes:
        """Send to a TCP port on the host's loopback, and read until it closes. Raises `OSError` if that fails."""

    def clock(self) -> float:
        """Return the seconds since the epoch on the host's kernel, which all the hosts of a cluster share."""

    def free_disk_bytes(self) -> int:
        """Return how much a task could still write to `paths.DISK`. The hosts of a cluster share that filesystem."""

    def dial(self, port: int) -> socket.socket:
        """Connect to a TCP port on the host's loopback. Raises `ConnectionRefusedError` if nothing listens."""

    def terminal(self, argv: Sequence[str], *, env: Mapping[str, str], rows: int, columns: int) -> socket.socket:
        """Start a program on a new pseudo-terminal, and return a connection that closes when the program ends."""

    def set_link(self, *, up: bool) -> None:
        """Disconnect the host from the other hosts, or connect it again. The other methods keep working meanwhile."""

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
        """Register an action that `close` runs once, while the hosts still answer. Every caller of `close` waits."""

    def close(self) -> None:
        """Remove the hosts, the network and the store.

        This may be called twice, and from any thread. Calls to the hosts from other threads then raise `HostLost`.
        """


class Backend(Protocol):
    """A backend makes hosts. `hosts.open_backend` opens one, and raises `BadInput` if it can't work here."""

    @property
    def name(self) -> str: ...

    @property
    def architecture(self) -> str:
        """The architecture of the hosts, as a key of `architectures.ARCHITECTURES`."""

    def capacity(self) -> int:
        """Return how many clusters can run at once on the cores and memory that this backend has."""

    def prepare(self, builds: Sequence[Build]) -> None:
        """Put the bundle and these builds where hosts will find them. A later call may add more builds."""

    def start(self, hosts: Sequence[HostSpec], builds: Sequence[Build]) -> Network:
        """Start the hosts of one cluster. Many threads may call this at once. A failed start leaves nothing behind."""

    def sweep(self) -> list[str]:
        """Remove what killed runs left, but nothing of a live run. Returns a line for each thing that was removed."""

    def close(self) -> None:
        """Close every network that is still open, and refuse to start new ones."""
