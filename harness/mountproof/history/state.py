"""The cluster as a history has shown it so far."""

from dataclasses import replace

from mountproof.history import records
from mountproof.history.calls import Call
from mountproof.history.moment import Moment
from mountproof.history.records import Record
from mountproof.history.storage import storage_of
from mountproof.history.views import NomadView
from mountproof.plan.model import PlannedStep
from mountproof.scenario.intent import Intent
from mountproof.scenario.steps.base import Step
from mountproof.scenario.vocabulary import PLUGIN_JOBS


class State:
    """Takes a history's records one at a time. It says how things stand, and the checks say whether that is right."""

    def __init__(self, case: records.CaseBegan) -> None:
        self.case = case
        self.plan = case.plan
        self.scenario = case.plan.scenario
        self.intent = Intent.initial(self.scenario)
        self.builds = self.plan.first_builds
        self.time = 0.0
        self.planned: PlannedStep | None = None
        self.number = 0
        """The number of the current step. The last observation keeps the number of the last step."""
        self.began = 0.0
        self.now = Moment()
        self.before = self.now
        """The cluster as it stood when the current step began."""
        self.jobs_ran: set[str] = set()
        """The jobs of which an allocation has run, or has completed without being stopped."""
        self.calls: dict[str, Call] = {}
        self.open_calls: dict[str, Call] = {}
        self.agent_started: dict[str, float] = {}
        self.plugin_started: dict[tuple[str, str], float] = {}
        self.storage = storage_of(self.scenario)

    @property
    def step(self) -> Step | None:
        return self.planned.step if self.planned else None

    def amend(self, case: records.CaseBegan) -> None:
        """Go on with a plan that a person has changed."""
        self.case, self.plan, self.scenario = case, case.plan, self.storage.as_played(case.plan.scenario)

    def take(self, record: Record) -> None:
        if isinstance(record, records.StepBegan | records.AgentChanged | records.PluginEvent | records.Observation):
            self.time = max(self.time, record.time)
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
                self.storage.note_plugin(record)
                self.scenario = self.storage.as_played(self.scenario)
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
        self.jobs_ran |= {
            alloc.job
            for alloc in view.allocs
            if alloc.status == "running" or (alloc.status, alloc.desired) == ("complete", "run")
        }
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
            request = self.storage.with_node_name(event.request)
            call = Call(event.call, event.rpc, (event.node, event.type), request, event.time, delay=delay)
            self.calls[call.id] = self.open_calls[call.id] = call
            self.storage.note_call(call, event)
        elif event.event != "faulted" and (known := self.calls.get(event.call)):
            known.gate = event.gate if event.event == "held" else None
            if event.event == "resumed":
                known.resumed = event.time
            if event.event == "end":
                known.ended, known.code = event.time, event.code
                self.open_calls.pop(known.id, None)
                self.storage.note_call(known, event)

    def _abandon_calls(self, node: str, plugin_type: str | None) -> None:
        """End the open calls of a plugin whose process is gone."""
        for call in list(self.open_calls.values()):
            if call.served_by[0] == node and plugin_type in (None, call.served_by[1]):
                call.ended, call.code, call.gate = self.time, "UNAVAILABLE", None
                del self.open_calls[call.id]

    def written_off(self, node: str) -> bool:
        """Whether Nomad can't reach this client, and so may go on without it."""
        seen = self.now.nomad.nodes.get(node)
        return not self.intent.reachable(node) or (seen is not None and seen.status != "ready")
