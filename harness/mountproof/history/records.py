"""The lines of a history. Times are seconds since the epoch, on the clock that a cluster's hosts share."""

from typing import Annotated, Any, Literal

from pydantic import Field

from mountproof.history.views import (
    BuildInfo,
    Folder,
    MountView,
    NomadView,
    Request,
    Sample,
    Task,
    TaskSpec,
    VolumeSpec,
)
from mountproof.plan.model import Plan, PlannedStep, Stored
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.vocabulary import Capability

FORMAT = 2
"""Format 1 is the same, but that it has no `change` lines."""

Outcome = Literal["finished", "error", "unsupported"]


class CaseBegan(Stored):
    kind: Literal["case"] = "case"
    format: int = FORMAT
    plan: Plan
    builds: tuple[BuildInfo, ...]
    """The builds, in the order in which the plan numbers them."""
    backend: str = ""
    expect_fixed: tuple[str, ...] = ()
    time_scale: float = 1.0
    again: str = ""
    """The command that repeats the case."""
    flags: tuple[str, ...] = ()
    """With the case's `scenario.yaml`, these flags of `run` repeat the case from any folder."""
    harness: str = ""
    """A digest of the code of the mountproof that ran the case."""
    journals_faults: bool = False
    """Whether the plugin's journal names the faults that hit each call, which that of mountproof 0.1.0 does not."""
    common_bugs: tuple[KnownBug, ...] = ()
    """The bugs that almost any scenario can show. They are set aside, unless the scenario lists them."""
    audit_grace: float | None = None
    """Only the history of an audit has this: for how many seconds a violation must stay. Its plan is empty."""


class StepBegan(Stored):
    kind: Literal["step"] = "step"
    time: float
    planned: PlannedStep | None
    """The step, which is None for the start of the cluster and for the last observation."""
    by_hand: bool = False
    """Until the next step a person has the cluster, and may stop or start anything."""
    after: str = ""
    """Names the earlier audit whose last look stands before this record."""


class AgentChanged(Stored):
    kind: Literal["agent"] = "agent"
    time: float
    node: str
    event: Literal["started", "stopped", "rebooted", "died", "panicked"]
    build: int | None = None
    """For a start, the index of the build that the plan says the agent must run."""
    sha256: str | None = None
    """For a start, the hash of the binary that the kernel says the agent runs."""
    detail: str = ""


class DriverSeen(Stored):
    """What the user's CSI driver says of itself, before the agents start."""

    kind: Literal["driver"] = "driver"
    name: str
    version: str = ""
    capabilities: tuple[Capability, ...] = ()
    read_only_attach: bool = True
    nodes: dict[str, str] = {}
    """Each client's name, by the ID that the driver gives it."""
    prefix: str = ""
    """The start of the name of every volume and snapshot that the case makes on the storage."""


class JobSubmitted(Stored):
    """A job as a server read it."""

    kind: Literal["job"] = "job"
    job: str
    count: int
    requests: tuple[Request, ...]
    writes: bool = True
    """Whether the job's tasks write a mark into each of their volumes, as generated tasks do."""
    alloc: str | None = None
    """If set, this is the job as that allocation has it, which is not what a `run` step submitted."""
    also: tuple[str, ...] = ()
    """Further allocations that have the job as `alloc` does."""
    type: str = "service"
    tasks: tuple[TaskSpec, ...] = ()
    per_client: int = 0
    """For a system job, how many allocations it has on each client. It is 0 if the scenario gives a count."""
    constrained: bool = False
    """Whether the job's own constraints may keep it off some clients."""
    host_volumes: tuple[str, ...] = ()
    """The job's host volumes, in a history whose `requests` has only those of CSI."""
    sticky_disks: tuple[str, ...] = ()
    """The groups whose ephemeral disks are handed on."""
    unwatched: tuple[str, ...] = ()
    """What else its tasks mount, which no rule judges."""
    stop_seconds: float | None = None
    """The longest that the job's own shutdown delays and kill timeouts can make an allocation take to stop."""
    deploy_seconds: float = 0.0
    """How long the job's allocations must be healthy before a deployment is over."""
    migrate_seconds: float = 0.0
    """How long an allocation's replacement must be healthy before a drain goes on."""

    @property
    def is_batch(self) -> bool:
        return self.type in ("batch", "sysbatch")

    @property
    def first_group(self) -> str:
        return self.tasks[0].group if self.tasks else ""

    def tasks_of(self, group: str) -> list[TaskSpec]:
        return [task for task in self.tasks if task.group == group]


class VolumeSubmitted(Stored):
    """A volume that the current step is about to create, register or update."""

    kind: Literal["volume"] = "volume"
    volume: str = ""
    spec: VolumeSpec | None = None
    """This is None for a request that mountproof can't read, which may then be about any volume."""


class RecordSeen(Stored):
    """What the API says of a volume, or of the plugin, apart from claims, health and the time of the last change."""

    kind: Literal["record"] = "record"
    volume: str | None = None
    fields: dict[str, Any] | None
    """This is None if the API no longer has the record."""


class Inspected(Stored):
    """For an `expect_records` step, the fields of each volume, job's request and plugin, by its name."""

    kind: Literal["inspection"] = "inspection"
    whole: dict[str, dict[str, Any]] = {}
    listed: dict[str, dict[str, Any]] = {}
    printed: dict[str, dict[str, Any]] | None = None
    """What the command line says, if it was asked."""
    lists: tuple[str, ...] = ()
    """The calls by which the API had to get the plugin's own lists."""


class AllocDir(Stored):
    """The folder in which a client keeps its allocations. Paths are those of `alloc_layout`."""

    source: str
    """Its device, and its path on that device."""
    folders: tuple[str, ...] = ()
    """The folders of each allocation's tasks, and the one that they share."""
    mounts: tuple[MountView, ...] = ()


class HostSeen(Stored):
    kind: Literal["host"] = "host"
    node: str
    mounts: tuple[MountView, ...] = ()
    folders: tuple[str, ...] = ()
    tasks: tuple[Task, ...] = ()
    volumes: dict[str, Folder | None] = {}
    """By its path, each host volume that was looked for. Every folder of the volumes' own folder is among them."""
    alloc_dir: AllocDir | None = None
    folder: str = ""
    """In an audit, the client's own folder, from which the paths of `mounts` lead."""


class HostUnread(Stored):
    """An audit has lost sight of a client, so what it had seen there no longer counts."""

    kind: Literal["unread"] = "unread"
    node: str


class NomadSeen(Stored):
    kind: Literal["nomad"] = "nomad"
    view: NomadView


class PluginEvent(Stored):
    """One line of the plugin's journal."""

    kind: Literal["plugin"] = "plugin"
    event: str
    time: float
    call: str = ""
    node: str = ""
    type: str = ""
    rpc: str = ""
    request: dict[str, Any] = {}
    code: str = ""
    message: str = ""
    response: dict[str, Any] | None = None
    injected: bool = False
    withheld: bool = False
    """The call has taken effect with this `end`, and a fault keeps its answer back until the event `answered`."""
    gate: str = ""
    folder_exists: bool | None = None
    """For the start of a call to stage or publish, whether the folder that Nomad must make for it was there."""
    secret_tags: dict[str, str] = {}
    """For each of the request's secrets, a tag that is equal for equal values within one case and reveals nothing."""
    faults: tuple[str, ...] = ()
    """For the event `faulted`, the IDs of the faults that fail, delay or hold the call."""


class Logged(Stored):
    """A line of an agent's log that reveals a secret, warns of something, or says that a peer has changed."""

    kind: Literal["log"] = "log"
    time: float
    node: str
    text: str
    reveals: str = ""
    """The volume whose secret stood in the line before it was redacted."""


class LogSearched(Stored):
    """What the agents' logs hold of the lines that the current `expect_log` step asks for."""

    kind: Literal["log-search"] = "log-search"
    count: int = 0
    text: str = ""
    """The last such line, after the name of its node."""


class Answered(Stored):
    """What Nomad said to a step's request. It may come during a later step."""

    kind: Literal["answer"] = "answer"
    planned: PlannedStep
    """The step, with the templates in its `expect` filled in."""
    samples: tuple[Sample, ...]
    met: bool | None = None
    """Whether the answer was the expected one. It is stored only if redacting secrets would change the outcome."""


class RemedyTried(Stored):
    """What came of one attempt to free a stuck claim, mount or attachment."""

    kind: Literal["remedy"] = "remedy"
    remedy: str
    outcome: Literal["worked", "failed", "not-tried"]
    note: str = ""


class Observation(Stored):
    """Every witness has been asked, and the lines before this one hold all that changed. The checks judge here."""

    kind: Literal["look"] = "look"
    time: float
    slow: str = ""
    """What did not answer promptly, or nothing if everything did."""


class CaseEnded(Stored):
    kind: Literal["end"] = "end"
    seconds: float
    outcome: Outcome = "finished"
    reason: str | None = None
    machine: str | None = None
    """Where the hosts ran."""
    records: int | None = None
    """How many records come before this one, so that a reader can tell that none is missing."""


Record = Annotated[
    CaseBegan
    | StepBegan
    | AgentChanged
    | DriverSeen
    | JobSubmitted
    | VolumeSubmitted
    | RecordSeen
    | Inspected
    | HostSeen
    | HostUnread
    | NomadSeen
    | PluginEvent
    | Logged
    | LogSearched
    | Answered
    | RemedyTried
    | Observation
    | CaseEnded,
    Field(discriminator="kind"),
]
