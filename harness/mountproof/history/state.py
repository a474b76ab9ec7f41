"""The cluster as a history has shown it so far."""

import copy
from collections import defaultdict
from dataclasses import replace

from mountproof.history import records
from mountproof.history.calls import Call, NodeVolumes, SetFault
from mountproof.history.lineage import Lineage
from mountproof.history.log_lines import error_message, is_about_storage
from mountproof.history.moment import Moment, host_storage
from mountproof.history.records import Record
from mountproof.history.storage import FleetStorage, StorageView, storage_of
from mountproof.history.timeline import Seen, Timeline
from mountproof.history.views import Alloc, NomadView
from mountproof.history.views import Request as VolumeRequest
from mountproof.plan.model import PlannedStep
from mountproof.scenario.intent import Intent
from mountproof.scenario.request_effects import RESTORE
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.deployments import Deploy, Revert
from mountproof.scenario.steps.jobs import Stop
from mountproof.scenario.steps.nodes import Drain
from mountproof.scenario.steps.plugin import Fault
from mountproof.scenario.steps.requests import Request
from mountproof.scenario.steps.server_state import WipeServers
from mountproof.scenario.vocabulary import DYNAMIC_SINCE, HEALTH_CALLS, PLUGIN_JOBS, Role
from mountproof.versions import parse_version

_MOST_ERRORS = 5


class State:
    """Takes a history's records one at a time. It says how things stand, and the checks say whether that is right."""

    def __init__(self, case: records.CaseBegan) -> None:
        self.case = case
        self.plan = case.plan
        self.scenario = case.plan.scenario
        self.intent = Intent.initial(self.scenario)
        self.builds = self.plan.first_builds
        self.time = 0.0
        self.started = 0.0
        """When the start of the cluster began."""
        self.observed = 0.0
        """When the last observation was made."""
        self.planned: PlannedStep | None = None
        self.number = 0
        """The number of the current step. The last observation keeps the number of the last step."""
        self.began = 0.0
        self.is_audit = case.audit_grace is not None
        self.now = Moment(has_every_plugin=self.is_audit)
        self.before = self.now
        """The cluster as it stood when the current step began."""
        self.jobs_ran: set[str] = set()
        """The jobs of which an allocation has run, or has completed without being stopped.

        A job that another has launched counts as that one.
        """
        self.calls: dict[str, Call] = {}
        self.open_calls: dict[str, Call] = {}
        self.node_volumes: dict[str, NodeVolumes] = defaultdict(NodeVolumes)
        self.timeline = Timeline()
        self.agent_started: dict[str, float] = {}
        self.rewound = 0.0
        """When the servers were last taken back to a snapshot."""
        self.plugin_started: dict[tuple[str, str], float] = {}
        self.faults: dict[int, SetFault] = {}
        """Every fault so far, by the number of its step."""
        self.retired: set[str] = set()
        """The allocations from before their job was last stopped or changed."""
        self.given_up: set[str] = set()
        """The allocations that the servers have had a right to forget, or to go on without."""
        self.orphans: set[str] = set()
        """The allocations from before the servers lost their state. A client ignores such servers for a while."""
        self.drained_by_request: set[str] = set()
        """The clients that an `api` or `cli` step may have drained, which the intent does not know of."""
        self.unawaited: dict[str, tuple[Step, Moment, float]] = {}
        """By its `id`, each step with `wait: false`, with the cluster and the time at its start."""
        self.remedies: list[records.RemedyTried] = []
        self.has_free_requests = False
        """Whether an `api` or `cli` step, or a person, may have submitted or changed a job."""
        self.logged: list[records.Logged] = []
        self.log_search = records.LogSearched()
        self._errors: dict[int, dict[str, str]] = defaultdict(dict)
        """For each step, the first error of each kind that each agent logged."""
        self.lineage = Lineage(self.scenario)
        self.storage: StorageView = FleetStorage() if self.is_audit else storage_of(self.scenario, self.lineage)

    @property
    def step(self) -> Step | None:
        return self.planned.step if self.planned else None

    @property
    def predates_recognisers(self) -> bool:
        """Whether an earlier release wrote the history. Those did not record the leader."""
        return self.now.nomad.leader is None and bool(self.now.nomad.nodes)

    @property
    def active_faults(self) -> list[SetFault]:
        return [each for each in self.faults.values() if any(each.misbehaviour is own for own in self.intent.faults)]

    @property
    def can_detach(self) -> bool:
        """Whether Nomad has the controller that it needs to detach a volume, and so to release a claim."""
        if not self.scenario.plugin.attaches or not self.plan.has_plugin:
            return True
        return any(each.healthy and self.intent.reachable(node) for node, each in self.now.nomad.controllers.items())

    @property
    def has_released(self) -> bool:
        """Whether any allocation with a volume has ended, so that there has been something to clean up."""
        return any(alloc.ended and any(self.now.requests_of(alloc)) for alloc in self.now.allocs.values())

    def may_run(self, alloc: Alloc) -> bool:
        """Whether it still has a right to its volumes. An audit can't see every task, nor time a stop."""
        return alloc.wanted or alloc.id in self.now.tasks or (self.is_audit and not alloc.ended)

    def stop_seconds(self, alloc: Alloc) -> float:
        """How much longer than usual the allocation may take to stop, by its job's own settings."""
        job, declared = self.now.job_of(alloc), self.scenario.jobs.get(alloc.job)
        if job and job.stop_seconds is not None:
            return job.stop_seconds
        return (declared and declared.shutdown_delay) or 0.0

    def errors_logged_in(self, step: int) -> tuple[str, ...]:
        """A few of the errors that the agents logged in the step. Those about storage come first."""
        lines = self._errors.get(step, {}).values()
        return tuple(sorted(lines, key=lambda line: not is_about_storage(line))[:_MOST_ERRORS])

    def since(self, before: Moment, began: float) -> "State":
        """The state as an earlier step would see it, if that step were still the current one."""
        state = copy.copy(self)
        state.before, state.began = before, began
        return state

    def amend(self, case: records.CaseBegan) -> None:
        """Go on with a plan that a person has changed."""
        self.case, self.plan, self.scenario = case, case.plan, self.storage.as_played(case.plan.scenario)

    def take(self, record: Record) -> None:
        if isinstance(record, records.StepBegan | records.AgentChanged | records.PluginEvent | records.Observation):
            self.time = max(self.time, record.time)
        self.timeline.note(record, self.time)
        match record:
            case records.StepBegan(planned=planned):
                self.planned, self.began, self.before = planned, record.time, self.now
                self.started = self.started or record.time
                self.has_free_requests |= record.by_hand or isinstance(self.step, Request)
                if planned:
                    self.number = planned.number or self.number
                    planned.step.apply(self.intent, self.scenario)
                    self._take_step(planned.step)
                if record.by_hand or self.is_rewinding:
                    self.given_up |= self.now.allocs.keys()
            case records.Observation():
                self.observed = record.time
                self.given_up |= self.now.allocs.where(lambda job, node: self.written_off(node))
                self.timeline.observations.append(Seen(record.time, self.now))
            case records.RemedyTried():
                self.remedies.append(record)
            case records.LogSearched():
                self.log_search = record
            case records.Logged():
                self.logged.append(record)
                if message := error_message(record.text):
                    self._errors[self.number].setdefault(f"{record.node} {message}", f"{record.node}: {record.text}")
            case records.AgentChanged(event="started", build=int(build)):
                self.builds[record.node] = build
                self.agent_started[record.node] = record.time
            case records.AgentChanged(event="stopped"):
                self._abandon_calls(record.node, "host")  # The agent runs that plugin itself.
            case records.AgentChanged(event="rebooted"):
                self._abandon_calls(record.node, None)
                self.node_volumes[record.node] = NodeVolumes(attached=self.node_volumes[record.node].attached)
            case records.DriverSeen():
                self.storage.note_plugin(record)
                self.scenario = self.storage.as_played(self.scenario)
            case records.JobSubmitted(alloc=str(alloc)):
                theirs = dict.fromkeys((alloc, *record.also), record)
                self.now = replace(self.now, alloc_jobs={**self.now.alloc_jobs, **theirs})
            case records.JobSubmitted():
                self.now = replace(self.now, jobs={**self.now.jobs, record.job: record})
            case records.HostSeen():
                self.now = replace(self.now, hosts={**self.now.hosts, record.node: record})
                self.storage.note_host(record)
            case records.HostUnread():
                self.now = replace(
                    self.now, hosts={key: each for key, each in self.now.hosts.items() if key != record.node}
                )
            case records.NomadSeen():
                self._take_view(record.view)
            case records.PluginEvent():
                self._take_event(record)

    @property
    def is_rewinding(self) -> bool:
        """Whether the current step takes the servers back to a snapshot, or to nothing."""
        step = self.step
        return step.effect.like == RESTORE if isinstance(step, Request) else bool(step and step.rewinds_servers)

    def _take_step(self, step: Step) -> None:
        if self.is_rewinding:
            self.rewound = self.began
        if isinstance(step, WipeServers):
            self.orphans |= self.now.allocs.keys()
        if step.id and not step.waits:
            self.unawaited[step.id] = step, self.before, self.began
        if isinstance(step, Fault):
            self.faults[self.number] = SetFault(self.number, step.fault)
        elif isinstance(step, Stop | Deploy | Revert | Request):
            self.retired |= self.now.allocs.where(step.may_end)
        if isinstance(step, Request) and step.effect.like == Drain.key:
            self.drained_by_request |= {node for node in self.now.hosts if step.may_end("", node)}

    def _take_view(self, view: NomadView) -> None:
        self.jobs_ran |= {
            "/".join(alloc.job.split("/")[:2])
            for alloc in view.allocs
            if alloc.status == "running" or (alloc.desired == "run" and alloc.status == "complete")
        }
        external_ids = {**self.now.external_ids, **{name: each.external_id for name, each in view.volumes.items()}}
        self.now = replace(self.now, nomad=view, allocs=self.now.allocs.after(view.allocs), external_ids=external_ids)
        self.lineage.note_volumes(view.volumes)
        on_nodes = {(node, name): each for node, seen in view.nodes.items() for name, each in seen.volumes.items()}
        if on_nodes:
            self.now = replace(self.now, host_volumes={**self.now.host_volumes, **on_nodes})
        for (node, name), each in on_nodes.items():
            self.lineage.note_host_volume(host_storage(node, each), name)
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
            # A journal that does not name faults leaves open which of the call's possible delays it gets.
            possible = () if self.case.journals_faults else self.intent.faults
            delay = sum(fault.delay or 0 for fault in possible if fault.rpc == event.rpc)
            request = self.storage.with_node_name(event.request)
            call = Call(event.call, event.rpc, (event.node, event.type), request, event.time, delay=delay)
            call.folder_exists, call.secret_tags = event.folder_exists, event.secret_tags
            call.observation = len(self.timeline.observations)
            if call.rpc not in HEALTH_CALLS:
                self.node_volumes[call.node].describe(call, self.awaited_calls(call.volume))
                self.timeline.calls[call.volume].append(call)
            self.calls[call.id] = self.open_calls[call.id] = call
            self.storage.note_call(call, event)
        elif known := self.calls.get(event.call):
            self._continue_call(known, event)

    def _continue_call(self, call: Call, event: records.PluginEvent) -> None:
        if event.event == "faulted":
            for fault in (self.faults[int(number)] for number in event.faults if int(number) in self.faults):
                fault.hits += 1
                call.delay += fault.misbehaviour.delay or 0
        elif event.event == "held":
            call.gate = event.gate
        elif event.event == "resumed":
            call.gate, call.resumed = None, event.time
        elif event.event == "end":
            call.gate, call.ended, call.code, call.message = None, event.time, event.code, event.message
            call.response = event.response or {}
            self.storage.note_call(call, event)
            if event.code == "OK":
                self.node_volumes[call.node].apply(call)
                self.lineage.note_success(call, event.response or {})
        if event.event == "answered" or (event.event == "end" and not event.withheld):
            call.answered = event.time
            self.open_calls.pop(call.id, None)
            for fault in self.active_faults if event.injected else ():
                fault.note_failure(call, self.now.volume_named(call.volume))

    def _abandon_calls(self, node: str, plugin_type: str | None) -> None:
        """End the open calls of a plugin whose process is gone."""
        for call in list(self.open_calls.values()):
            if call.served_by[0] == node and plugin_type in (None, call.served_by[1]):
                call.ended, call.code, call.gate = call.ended or self.time, call.code or "UNAVAILABLE", None
                call.answered = self.time
                del self.open_calls[call.id]

    def awaited_calls(self, external_id: str) -> list[Call]:
        """The specification lets an orchestrator that has been restarted overlap the calls that it has forgotten."""
        return [
            each
            for each in self.open_calls.values()
            if each.volume == external_id and not self.has_lost_its_caller(each)
        ]

    def access_of(self, volume: str, request: VolumeRequest) -> str:
        """The access mode of a job's request, which older histories have only in the scenario."""
        declared = self.scenario.volumes.get(volume)
        return request.access or (declared.access if declared else "")

    def has_lost_its_caller(self, call: Call) -> bool:
        """Whether an agent that waited for the call's answer has been started again, and so knows nothing of it."""
        servers = () if call.rpc.startswith("Node") else self.scenario.cluster.names("server")
        return any(self.agent_started.get(node, 0.0) > call.began for node in (call.served_by[0], *servers))

    def too_old_for_dynamic(self, role: Role) -> list[str]:
        """The agents in reach that know nothing of dynamic host volumes."""
        nodes = filter(self.intent.reachable, self.scenario.cluster.names(role))
        return [node for node in nodes if parse_version(self.plan.version(self.builds[node])).release < DYNAMIC_SINCE]

    def written_off(self, node: str) -> bool:
        """Whether Nomad can't reach this client, and so may go on without it."""
        seen = self.now.nomad.nodes.get(node)
        return not self.intent.reachable(node) or (seen is not None and seen.status != "ready")
