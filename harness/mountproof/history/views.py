"""What each witness can say: the kernel of a host, and Nomad."""

from mountproof.plan.model import Data
from mountproof.scenario import csi_layout

MARK_SUFFIX = ".mountproof"
"""A generated task marks each volume with a file that is named after its allocation, and holds the volume's name."""


class MountView(Data):
    path: str
    """Below the plugin's folder, as in `staging/default/data/rw-file-system-single-node-writer`."""
    id: int
    """The kernel's number for it. A mount that was made again usually has another."""
    backing: str | None
    """The external ID of the volume behind it, if any. With the user's own driver, that of the volume that the driver
    was asked to mount, since the kernel can't say."""
    source: str
    """The device and the folder on it."""
    read_only: bool = False

    @property
    def alloc(self) -> str | None:
        """The allocation that it is published for."""
        return csi_layout.alloc_of(self.path)

    @property
    def volume_id(self) -> str:
        return csi_layout.volume_id_of(self.path)


class Task(Data):
    """A process that was alive both before and after its host's mounts were read."""

    alloc: str
    name: str = ""
    pid: int
    started: int
    reads: dict[str, dict[str, str] | None] = {}
    """For each folder where it has a volume, the files that it sees there. None if they can't be listed."""


class Alloc(Data):
    id: str
    job: str
    group: str = ""
    index: int = 0
    node: str
    desired: str
    status: str
    problem: str = ""
    """Why it failed, in Nomad's words."""

    @property
    def ended(self) -> bool:
        return self.status in ("complete", "failed", "lost")

    @property
    def wanted(self) -> bool:
        return self.desired == "run" and not self.ended


class Volume(Data):
    external_id: str
    writers: tuple[str, ...] = ()
    readers: tuple[str, ...] = ()

    @property
    def claims(self) -> tuple[str, ...]:
        return self.writers + self.readers


class Node(Data):
    id: str
    status: str
    draining: bool = False
    eligible: bool = True
    connected: bool = True
    """False from the start of a server until a request has reached this client through the servers."""


class PluginInstance(Data):
    healthy: bool
    alloc: str
    updated: float
    """When its client last fingerprinted it."""


class NomadView(Data):
    allocs: tuple[Alloc, ...] = ()
    volumes: dict[str, Volume] = {}
    nodes: dict[str, Node] = {}
    node_plugins: dict[str, PluginInstance] = {}
    controllers: dict[str, PluginInstance] = {}
    blocked: dict[str, str] = {}
    """The jobs that wait for a placement, with the scheduler's reason."""


class Request(Data):
    """A job's `volume` block."""

    group: str
    source: str
    per_alloc: bool = False
    read_only: bool = False
    destination: str | None = None
    """Where the job's task mounts it."""


class Sample(Data):
    status: int | None
    """The HTTP status or the exit status. None for a command that ran out of time."""
    text: str


class BuildInfo(Data):
    role: str
    """`both`, `server`, `client` or `cli`."""
    version: str
    sha256: str
    source: str
