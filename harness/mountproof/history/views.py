"""What each witness can say: the kernel of a host, and Nomad."""

from typing import Literal

from mountproof.plan.model import Stored
from mountproof.scenario import csi_layout
from mountproof.scenario.vocabulary import PLUGIN_ID

MARK_SUFFIX = ".mountproof"
"""A generated task marks each volume with a file that is named after its allocation, and holds the volume's name."""
ENDED = ("complete", "failed", "lost")


class MountView(Stored):
    path: str
    """The path below the plugin's folder, as in `staging/default/data/rw-file-system-single-node-writer`."""
    id: int
    """The kernel's mount ID. A mount that was made again usually has another ID."""
    backing: str | None
    """The external ID of the volume behind it, if any. With the user's own driver, that of the volume that the driver
    was asked to mount, since the kernel can't say."""
    source: str
    """The device that is mounted, and the folder on that device."""
    read_only: bool = False

    @property
    def alloc(self) -> str | None:
        """The allocation that the mount is published for, or None for a staging mount."""
        return csi_layout.alloc_of(self.path)

    @property
    def volume_id(self) -> str:
        return csi_layout.volume_id_of(self.path)


class TaskMount(Stored):
    """A mount as a task has it, or as its `volume_mount` block asks for it."""

    read_only: bool = False
    propagation: str = "private"
    """`private`, `host-to-task` or `bidirectional`."""
    source: str = ""
    """The device that is mounted, and the folder on that device."""
    filesystem: str = ""
    below: tuple[str, ...] = ()
    """The mount points inside it, relative to it."""


class Folder(Stored):
    """The folder of a host volume, as its client's kernel shows it."""

    source: str
    read_only: bool = False
    below: tuple[str, ...] = ()
    mode: int = 0
    """Its permissions."""
    uid: int = 0
    gid: int = 0
    lasts: bool = True
    """Whether it is on a disk that outlasts a reboot."""


class Task(Stored):
    """A process that was alive both before and after its host's mounts were read."""

    alloc: str
    name: str = ""
    pid: int
    started: int
    revision: int = 0
    """Which version of its job the task is of: 0 for the first, or the number that a `deploy` step gave it."""
    reads: dict[str, dict[str, str] | None] = {}
    """For each folder where the task has a volume, the files that it sees, or None if they can't be listed."""
    dead: dict[str, str] = {}
    """For each of those folders that is a dead mount, why it can't be read."""
    devices: dict[str, str] = {}
    """For each volume that the task has as a loop device, the file behind that device."""
    mounts: dict[str, TaskMount] | None = None
    """What is mounted at the task's `volume_mount` destinations, if that could be read."""
    own: dict[str, TaskMount] = {}
    """What is behind each of the task's `alloc_layout.OWN_FOLDERS`."""

    def same_as(self, other: "Task | None") -> bool:
        return other is not None and (self.pid, self.started) == (other.pid, other.started)


class TaskState(Stored):
    """What Nomad says of one task of an allocation."""

    state: str
    """`pending`, `running` or `dead`."""
    failed: bool = False
    restarts: int = 0
    problem: str = ""
    """The latest thing that went wrong with the task, in Nomad's words."""
    driver_failed: bool = False
    """Whether the client has tried to start it, and its driver could not."""

    @property
    def completed(self) -> bool:
        return self.state == "dead" and not self.failed


class Alloc(Stored):
    id: str
    job: str
    group: str = ""
    index: int = 0
    node: str
    desired: str
    status: str
    problem: str = ""
    """Why the allocation failed, in Nomad's words."""
    tasks: dict[str, TaskState] = {}
    previous: str = ""
    """The allocation that this one replaces. It is read only for a job whose ephemeral disk is handed on."""

    @property
    def ended(self) -> bool:
        return self.status in ENDED

    @property
    def wanted(self) -> bool:
        return self.desired == "run" and not self.ended


class Volume(Stored):
    external_id: str
    writers: tuple[str, ...] = ()
    readers: tuple[str, ...] = ()
    plugin: str = PLUGIN_ID
    provider: str = ""
    """What the driver calls itself. Only an audit records this and the next key."""
    stages: bool | None = None
    """Whether the driver stages volumes, if a healthy instance of it has said."""

    @property
    def claims(self) -> tuple[str, ...]:
        return self.writers + self.readers


class HostVolume(Stored):
    """A dynamic host volume, as the servers list it."""

    id: str
    name: str
    node: str
    plugin: str = ""
    """This is empty for a volume that was registered."""
    state: str = "ready"
    path: str = ""
    mode: int | None = None
    uid: int | None = None
    gid: int | None = None
    """These three are what its parameters ask `mkdir` for."""
    users: tuple[str, ...] = ()
    sticky: tuple[tuple[str, str], ...] = ()
    """The job and the group of each sticky claim on it."""


class NodeVolume(Stored):
    """A host volume, as its client has told the servers of it."""

    path: str
    read_only: bool = False
    id: str = ""
    """This is empty for a static volume."""


class Node(Stored):
    id: str
    status: str
    draining: bool = False
    eligible: bool = True
    connected: bool = True
    """False from the start of a server until a request has reached this client through the servers."""
    volumes: dict[str, NodeVolume] = {}


class PluginInstance(Stored):
    healthy: bool
    alloc: str
    updated: float
    """When the client last fingerprinted the plugin."""


class Deployment(Stored):
    id: str
    job: str
    status: str
    description: str = ""
    awaits_promotion: bool = False
    """Every canary is healthy, and Nomad will do no more until they are promoted."""

    @property
    def is_over(self) -> bool:
        return self.status in ("successful", "failed", "cancelled")


class NomadView(Stored):
    leader: str | None = None
    """The server that leads. It is empty during an election, and None in a history that did not record it."""
    allocs: tuple[Alloc, ...] = ()
    volumes: dict[str, Volume] = {}
    host_volumes: dict[str, HostVolume] | None = None
    """By their IDs. This is None while a server is too old to be asked, or nothing suggests that there are any."""
    nodes: dict[str, Node] = {}
    node_plugins: dict[str, PluginInstance] = {}
    controllers: dict[str, PluginInstance] = {}
    blocked: dict[str, str] = {}
    """The jobs that wait for a placement, with the scheduler's reason."""
    scheduling: tuple[str, ...] = ()
    """The jobs with an evaluation that the scheduler has yet to finish."""
    deployments: tuple[Deployment, ...] = ()
    """The oldest comes first. They are read only after a `deploy` step, and in a `settle` step."""


class MountSpec(Stored):
    """A `mount_options` block."""

    fs_type: str = ""
    flags: tuple[str, ...] | None = None


class VolumeSpec(Stored):
    """A volume's specification, as it was sent to Nomad."""

    name: str = ""
    external_id: str = ""
    modes: tuple[tuple[str, str], ...] = ()
    """The access mode and the attachment mode of each capability."""
    mount_options: MountSpec = MountSpec()
    parameters: dict[str, str] = {}
    context: dict[str, str] = {}
    secret_tags: dict[str, str] = {}
    capacity: tuple[int, int] = (0, 0)
    required: tuple[dict[str, str], ...] = ()
    """The segments of each required topology."""
    preferred: tuple[dict[str, str], ...] = ()
    snapshot_id: str = ""
    clone_id: str = ""


RequestType = Literal["csi", "host", "disk"]


def mark_text(kind: RequestType, volume: str) -> str:
    """Only a CSI volume's mark has a namespace, since the jobs of every namespace may share a static host volume."""
    return volume if kind == "csi" else f"{kind}:{volume.partition('/')[2]}"


class Request(Stored):
    """A job's `volume` block, or one folder of its ephemeral disk."""

    group: str
    source: str
    """For a disk, the folder as the task has it."""
    type: RequestType = "csi"
    sticky: bool = False
    migrate: bool = False
    per_alloc: bool = False
    read_only: bool = False
    destination: str | None = None
    """Where one of the group's tasks mounts it."""
    task: str | None = None
    """The task with that mount. Without one, the allocation's oldest process is taken."""
    access: str | None = None
    attachment: str | None = None
    """This and the keys below are not in the histories of mountproof 0.1.0."""
    mount_options: MountSpec = MountSpec()
    mounts: dict[str, dict[str, TaskMount]] = {}
    """The `volume_mount` blocks of this volume, by task and destination."""
    marked: bool = False
    """Whether `task` is one of the harness's own, and writes a mark into the volume."""


class TaskSpec(Stored):
    """A job's `task` block."""

    group: str
    name: str
    hook: str = ""
    """The task's lifecycle hook, which a main task does not have."""
    sidecar: bool = False

    @property
    def is_ephemeral(self) -> bool:
        """Whether the task is meant to exit while its allocation goes on, or after it."""
        return bool(self.hook) and not self.sidecar


class Sample(Stored):
    status: int | None
    """The HTTP status or the exit status, or None for a command that ran out of time."""
    text: str


class BuildInfo(Stored):
    role: str
    """`both`, `server`, `client` or `cli`."""
    version: str
    sha256: str
    source: str
