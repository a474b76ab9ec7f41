"""The lines of a history. Times are seconds since the epoch, on the clock that a cluster's hosts share."""

from typing import Annotated, Any, Literal

from pydantic import Field

from mountproof.history.views import BuildInfo, MountView, NomadView, Request, Sample, Task
from mountproof.plan.model import Data, Plan, PlannedStep
from mountproof.scenario.vocabulary import Capability

FORMAT = 1

Outcome = Literal["finished", "error", "unsupported"]


class CaseBegan(Data):
    kind: Literal["case"] = "case"
    format: int = FORMAT
    plan: Plan
    builds: tuple[BuildInfo, ...]
    """In the order of the plan's indexes."""
    backend: str = ""
    expect_fixed: tuple[str, ...] = ()
    time_scale: float = 1.0
    again: str = ""
    """The command that repeats the case."""


class StepBegan(Data):
    kind: Literal["step"] = "step"
    time: float
    planned: PlannedStep | None
    """None for the start of the cluster, and for the last observation."""
    by_hand: bool = False
    """Until the next step a person has the cluster, and may stop or start anything."""


class AgentChanged(Data):
    kind: Literal["agent"] = "agent"
    time: float
    node: str
    event: Literal["started", "stopped", "rebooted", "died", "panicked"]
    build: int | None = None
    """When started: the one that the plan says."""
    sha256: str | None = None
    """When started: that of the binary that the kernel says it runs."""
    detail: str = ""


class DriverSeen(Data):
    """What the user's own driver says of itself, before the agents start."""

    kind: Literal["driver"] = "driver"
    name: str
    version: str = ""
    capabilities: tuple[Capability, ...] = ()
    nodes: dict[str, str] = {}
    """Each client's name, by the ID that the driver gives it."""
    prefix: str = ""
    """Starts the name of every volume and snapshot that the case makes on the storage."""


class JobSubmitted(Data):
    kind: Literal["job"] = "job"
    job: str
    count: int
    requests: tuple[Request, ...]
    writes: bool = True
    """Each of its tasks writes the name of each volume into it, in a file named after the allocation."""


class HostSeen(Data):
    kind: Literal["host"] = "host"
    node: str
    mounts: tuple[MountView, ...] = ()
    folders: tuple[str, ...] = ()
    tasks: tuple[Task, ...] = ()


class NomadSeen(Data):
    kind: Literal["nomad"] = "nomad"
    view: NomadView


class PluginEvent(Data):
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
    gate: str = ""


class Answered(Data):
    """What Nomad said to a step's request. It may come during a later step."""

    kind: Literal["answer"] = "answer"
    planned: PlannedStep
    """With the templates in its `expect` filled in."""
    samples: tuple[Sample, ...]
    met: bool | None = None
    """Whether it was the expected answer. Given only where that can't be told once its secrets are taken out."""


class Observation(Data):
    """Every witness has been asked, and the lines before this one hold all that changed. The checks judge here."""

    kind: Literal["look"] = "look"
    time: float
    slow: str = ""
    """What did not answer promptly."""


class CaseEnded(Data):
    kind: Literal["end"] = "end"
    seconds: float
    outcome: Outcome = "finished"
    reason: str | None = None
    machine: str | None = None
    """Where the hosts ran."""


Record = Annotated[
    CaseBegan
    | StepBegan
    | AgentChanged
    | DriverSeen
    | JobSubmitted
    | HostSeen
    | NomadSeen
    | PluginEvent
    | Answered
    | Observation
    | CaseEnded,
    Field(discriminator="kind"),
]
