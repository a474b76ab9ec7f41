"""The cluster as a history has shown it so far."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from mountproof.history import records
from mountproof.history.records import HostSeen, JobSubmitted, Record
from mountproof.history.views import Alloc, MountView, NomadView, Request, Task
from mountproof.plan.model import PlannedStep
from mountproof.scenario.fields import short_name, split_name
from mountproof.scenario.state import Intent
from mountproof.scenario.steps.base import Step
from mountproof.scenario.vocabulary import PLUGIN_JOBS


@dataclass
class Call:
    """One call to the plugin."""

    id: str
    rpc: str
    served_by: tuple[str, str]
    """The node and the type of the plugin that took it."""
    request: Mapping[str, Any]
    began: float
    ended: float | None = None
    code: str | None = None
    gate: str | None = None
    """Where it is being held."""
    delay: float = 0.0
    """The most that faults may delay it by."""
    resumed: float = 0.0

    @property
    def disturbed(self) -> bool:
        """A fault delayed or held it."""
        return self.free_from > self.began

    @property
    def free_from(self) -> float:
        """When no fault keeps the plugin from answering it any more."""
        return math.inf if self.gate else max(self.began, self.resumed) + self.delay

    @property
    def volume(self) -> str:
        """The external ID."""
        return str(self.request.get("volume_id") or self.request.get("source_volume_id") or "")

    @property
    def node(self) -> str:
        """The node that it is about, which for a controller's call is not the one that took it."""
        return str(self.request.get("node_id") or self.served_by[0])


@dataclass(frozen=True)
class Use:
    """One volume that an allocation asked for."""

    alloc: Alloc
    volume: str
    request: Request
    task: Task | None
    mount: MountView | None
    """The top one at its publish path."""

    @property
    def job(self) -> str:
        return short_name(self.alloc.job)

    @property
    def files(self) -> Mapping[str, str] | None:
        return self.task.reads.get(self.request.destination or "") if self.task else None


@dataclass(frozen=True)
class Moment:
    """What the kernel and Nomad say at one time."""

    hosts: Mapping[str, HostSeen] = field(default_factory=dict)
    nomad: NomadView = field(default_factory=NomadView)
    allocs: Mapping[str, Alloc] = field(default_factory=dict)
    """Every allocation ever seen. One that Nomad has forgotten counts as stopped."""
    jobs: Mapping[str, JobSubmitted] = field(default_factory=dict)
    external_ids: Mapping[str, str] = field(default_factory=dict)
    """Of every volume ever seen, by its name."""

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The oldest process of each allocation."""
        tasks = [task for host in self.hosts.values() for task in host.tasks]
        return {task.alloc: task for task in sorted(tasks, key=lambda task: (task.started, task.pid), reverse=True)}

    @cached_property
    def uses(self) -> list[Use]:
        """Without those of allocations that have ended and left nothing, of which a long case has many."""
        published = {(mount.alloc, mount.volume_id): mount for _, mount in self.mounts()}
        present = {alloc for alloc, _ in published} | self.tasks.keys()
        uses = []
        for alloc in self.allocs.values():
            if alloc.ended and alloc.id not in present:
                continue
            for request in self.jobs[alloc.job].requests if alloc.job in self.jobs else ():
                if request.group == alloc.group:
                    volume_id = request.source + (f"[{alloc.index}]" if request.per_alloc else "")
                    volume = f"{split_name(alloc.job)[0]}/{volume_id}"
                    uses.append(
                        Use(alloc, volume, request, self.tasks.get(alloc.id), published.get((alloc.id, volume_id)))
                    )
        return uses

    @cached_property
    def _names(self) -> dict[str, str]:
        return {external: name for name, external in reversed(list(self.external_ids.items()))}

    def mounts(self) -> Iterator[tuple[str, MountView]]:
        return ((node, mount) for node, host in self.hosts.items() for mount in host.mounts)

    def volume_named(self, external_id: str) -> str:
        return self._names.get(external_id, external_id)

    def behind(self, mount: MountView) -> str:
        """The name of the volume behind a mount."""
        return self.volume_named(mount.backing) if mount.backing else "a folder that is no volume"

    def allocs_of(self, job: str) -> list[Alloc]:
        return [alloc for alloc in self.allocs.values() if alloc.job == job]


class State:
    """Folds records in. It says what is so, and leaves what is right to the checks."""

    def __init__(self, case: records.CaseBegan) -> None:
        self.case = case
        self.plan = case.plan
        self.scenario = case.plan.scenario
        self.intent = Intent.initial(self.scenario)
        self.builds = self.plan.first_builds
        self.time = 0.0
        self.planned: PlannedStep | None = None
        self.number = 0
        """Of the current step. The last observation keeps the last step's."""
        self.began = 0.0
        self.now = Moment()
        self.before = self.now
        """As the current step began."""
        self.calls: dict[str, Call] = {}
        self.open_calls: dict[str, Call] = {}
        self.agent_started: dict[str, float] = {}
        self.plugin_started: dict[tuple[str, str], float] = {}
        self.driver: records.DriverSeen | None = None

    @property
    def step(self) -> Step | None:
        return self.planned.step if self.planned else None

    def take(self, record: Record) -> None:
        self.time = max(self.time, getattr(record, "time", 0.0))
        match record:
            case records.StepBegan(planned=planned):
                self.planned, self.began, self.before = planned, record.time, self.now
                if planned:
                    self.number = planned.number or self.number
                    self.intent.take(planned.step, self.scenario)
            case records.AgentChanged(event="started", build=int(build)):
                self.builds[record.node] = build
                self.agent_started[record.node] = record.time
            case records.AgentChanged(event="rebooted"):
                self._abandon_calls(record.node, None)
            case records.DriverSeen():
                self.driver, self.scenario = record, record.played_in(self.scenario)
            case records.JobSubmitted():
                self.now = replace(self.now, jobs={**self.now.jobs, record.job: record})
            case records.HostSeen():
                self.now = replace(self.now, hosts={**self.now.hosts, record.node: record})
            case records.NomadSeen():
                self._take_view(record.view)
            case records.PluginEvent():
                self._take_event(record)

    def _take_view(self, view: NomadView) -> None:
        allocs = {alloc.id: alloc for alloc in view.allocs}
        forgotten = {
            key: alloc if alloc.ended else alloc.model_copy(update={"desired": "stop", "status": "complete"})
            for key, alloc in self.now.allocs.items()
            if key not in allocs
        }
        external_ids = {**self.now.external_ids, **{name: each.external_id for name, each in view.volumes.items()}}
        self.now = replace(self.now, nomad=view, allocs=forgotten | allocs, external_ids=external_ids)
        # A plugin that Nomad has stopped, as in a drain, has no successor to announce that its calls are over.
        for node, kind in {call.served_by for call in self.open_calls.values()}:
            theirs = [alloc for alloc in self.now.allocs_of(PLUGIN_JOBS.get(kind, "")) if alloc.node == node]
            if theirs and all(alloc.status in ("complete", "failed") for alloc in theirs):
                self._abandon_calls(node, kind)

    def _take_event(self, event: records.PluginEvent) -> None:
        if event.event == "serving":
            self._abandon_calls(event.node, event.type)
            self.plugin_started[event.node, event.type] = event.time
        elif event.event == "start":
            delay = sum(fault.delay or 0 for fault in self.intent.faults if fault.rpc == event.rpc)
            request = self.driver.with_node_name(event.request) if self.driver else event.request
            call = Call(event.call, event.rpc, (event.node, event.type), request, event.time, delay=delay)
            self.calls[call.id] = self.open_calls[call.id] = call
        elif known := self.calls.get(event.call):
            known.gate = event.gate if event.event == "held" else None
            if event.event == "resumed":
                known.resumed = event.time
            if event.event == "end":
                known.ended, known.code = event.time, event.code
                self.open_calls.pop(known.id, None)

    def _abandon_calls(self, node: str, plugin_type: str | None) -> None:
        """The process that had these calls is gone."""
        for call in list(self.open_calls.values()):
            if call.served_by[0] == node and plugin_type in (None, call.served_by[1]):
                call.ended, call.code, call.gate = self.time, "UNAVAILABLE", None
                del self.open_calls[call.id]

    def written_off(self, node: str) -> bool:
        """Nomad can't reach this client, so it may go on without it."""
        seen = self.now.nomad.nodes.get(node)
        return not self.intent.reachable(node) or (seen is not None and seen.status != "ready")
