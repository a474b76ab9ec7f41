"""Applies one step to a live cluster, lets it settle, and records what it sees."""

import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from time import sleep
from types import TracebackType
from typing import Self

from mountproof.build import Build
from mountproof.checks.expectation.answers import judge_answer
from mountproof.checks.finding import Finding
from mountproof.errors import HarnessError, Unsupported
from mountproof.history import api_records
from mountproof.history.records import Answered, Observation, StepBegan
from mountproof.history.views import Sample
from mountproof.hosts.interface import Backend, HostSpec
from mountproof.nomad import layout
from mountproof.nomad.reader import read_api_records
from mountproof.nomad.transport import Unanswered
from mountproof.plan.model import PlannedStep
from mountproof.runner import go_coverage, job_needs, startup
from mountproof.runner.actions import Deferred, act
from mountproof.runner.actions.requests import with_expect_filled
from mountproof.runner.docker_engine import engine_folder, needs_engine
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.node_roles import NodeRoles
from mountproof.runner.observer import Observer
from mountproof.runner.options import RunOptions
from mountproof.runner.recorder import Recorder
from mountproof.runner.saved_state import SavedStateObserver
from mountproof.runner.storage import storage_class
from mountproof.runner.waiting import LONGEST_PAUSE, SHORTEST_PAUSE, pauses
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps.requests import Api, Program
from mountproof.scenario.vocabulary import role_of

_SOON, _LATER, _WHILE_STARTING = 0.4, 1.0, 2.0
"""Seconds after which the cluster is observed though no event has come, since nothing announces what a task reads."""


@dataclass(frozen=True)
class _OpenRequest:
    planned: PlannedStep
    send: Deferred


class StepRunner:
    """Entering it starts the hosts, the agents and the plugin, and makes the volumes. Leaving it removes them."""

    def __init__(self, backend: Backend, builds: Sequence[Build], recorder: Recorder, options: RunOptions) -> None:
        self._backend = backend
        self._builds = builds
        self._recorder = recorder
        self._options = options
        self._judge = recorder.judge
        self._log = recorder.log
        self._cleanup = contextlib.ExitStack()
        self._senders = ThreadPoolExecutor(max_workers=32)
        self._open_requests: dict[Future[Sequence[Sample]], _OpenRequest] = {}

    def __enter__(self) -> Self:
        with self._cleanup as cleanup:
            cleanup.callback(self._senders.shutdown, cancel_futures=True)
            scenario = self._judge.state.scenario
            specs = [_host_spec(scenario, node, self._backend.name) for node in scenario.cluster.nodes]
            self._log.info("starting %d hosts with the %s backend", len(specs), self._backend.name)
            network = self._backend.start(specs, self._builds)
            cleanup.callback(network.close)
            cleanup.callback(self._log.info, "removing the cluster")
            addresses = ", ".join(f"{name} at {host.address}" for name, host in network.hosts.items())
            self._log.info("started the hosts (%s): %s", network.machine, addresses)
            self._recorder.machine = network.machine
            self.cluster = LiveCluster(network, self._builds, self._recorder, self._options, self._backend)
            self._observer = (SavedStateObserver if scenario.saved_state else Observer)(self.cluster)
            self._roles = NodeRoles(self.cluster)
            if self._options.coverage:
                self.cluster.store.write(f"{layout.COVERAGE}/.keep", b"")  # Go does not make the folder.
                cleanup.callback(go_coverage.collect, self.cluster, self._options.coverage)
            cleanup.callback(self._finish)
            self._start()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._cleanup.close()

    def apply(self, planned: PlannedStep | None, while_waiting: Callable[[], None] = lambda: None) -> list[Finding]:
        """Take one step or, given None, make the last observation. Returns what was found meanwhile.

        `while_waiting` is called after each observation that leaves the step unsettled, and may raise to end the case.
        """
        found = len(self._judge.findings)
        planned = planned and self._roles.resolve(planned)
        self._recorder.record(StepBegan(time=self._recorder.now(), planned=planned))
        if planned and (send := act(planned.step, self.cluster)):
            if isinstance(planned.step, Api | Program):
                planned = planned.model_copy(update={"step": with_expect_filled(planned.step, self.cluster)})
            future = self._senders.submit(send)
            self._open_requests[future] = _OpenRequest(planned, send)
            wait([future], timeout=SHORTEST_PAUSE)  # Until Nomad has the request, nothing can change.
        self._settle(while_waiting)
        if self._judge.findings[found:]:
            self._observer.collect_logs()  # A finding shows the errors of its own step.
        return self._judge.findings[found:]

    def save_api_records(self) -> None:
        """Save all that the API says of the volumes and the plugin, for `mountproof diff`. No check reads it."""
        state = self._judge.state
        if state.intent.has_quorum(state.scenario) and not state.scenario.saved_state:
            with contextlib.suppress(Unanswered):
                records = read_api_records(self.cluster.nomad.transport, list(state.now.nomad.volumes))
                self._recorder.save(api_records.NAME, records.model_dump_json())

    def watch(self, is_over: Callable[[], bool], seconds: float) -> bool:
        """Go on observing until `is_over` has been true twice running, and say whether it was within the time."""
        deadline, was_over = self._recorder.now() + seconds * self._options.time_scale, False
        self._observer.reset_timer()
        while was_over or self._recorder.now() < deadline:
            self._observer.observe()
            if was_over and is_over():
                return True
            was_over = is_over()
            sleep(LONGEST_PAUSE)
        return False

    def refresh(self) -> None:
        self._observer.refresh()

    def _start(self) -> None:
        self._recorder.set_clock(self.cluster.store.clock())
        self.cluster.store.write(layout.TAG_KEY, self._recorder.secrets.tag_key, mode=0o600)
        self._recorder.record(StepBegan(time=self._recorder.now(), planned=None))
        self._observer.disk_space.require()
        startup.start_agents(self.cluster)
        self._settle()
        for sharing in (False, True):
            startup.make_volumes(self.cluster, sharing=sharing)
            self._observer.observe()
        if self._judge.waiting:  # A dynamic host volume is ready only once its client has told the servers of it.
            self._settle()

    def _finish(self) -> None:
        """Save the logs, and have the checks judge whatever they have not yet seen, such as an agent's death."""
        with contextlib.suppress(HarnessError):
            self._observer.collect_logs()
        for agent in self.cluster.agents.values():
            agent.nomad.disconnect()
        self._observer.disk_space.require()  # A full disk is the cause of whatever else went wrong.
        self._recorder.record(Observation(time=self._recorder.now(), slow="the case is over"))

    def _settle(self, while_waiting: Callable[[], None] = lambda: None) -> None:
        judge, intervals = self._judge, pauses()
        self._observer.reset_timer()
        found, supported_at = len(judge.findings), judge.state.time
        while True:
            self._take_answers()
            if has_changed := self._observer.observe():
                intervals = pauses()
            has_failed = any(finding.check == "expectation" for finding in judge.findings[found:])
            if not ((judge.waiting or has_failed) and (cause := job_needs.why_unsupported(judge.state))):
                supported_at = judge.state.time
            elif has_failed or judge.state.time - supported_at > job_needs.LASTING * self._options.time_scale:
                raise Unsupported(cause)
            if judge.inconclusive:
                raise HarnessError(judge.inconclusive)
            if judge.settled and not self._awaits_answer():
                self._log.info("settled")
                return
            while_waiting()
            if self._open_requests:
                wait(self._open_requests, timeout=next(intervals), return_when=FIRST_COMPLETED)
            elif judge.waiting:
                self._observer.await_event(_SOON if has_changed else _LATER if judge.state.number else _WHILE_STARTING)
            else:
                sleep(next(intervals))

    def _awaits_answer(self) -> bool:
        """Even a step that does not wait is not left before Nomad has its request, unless a fault holds that up."""
        state = self._judge.state
        held_up = any(state.time < call.free_from for call in state.open_calls.values())
        return any(
            state.planned is None
            or not (held_up or _is_blocking_query(each.planned))
            or (each.planned.number == state.number and each.planned.step.waits)
            for each in self._open_requests.values()
        )

    def _take_answers(self) -> None:
        for future in [future for future in self._open_requests if future.done()]:
            request = self._open_requests.pop(future)
            if request.planned.step.takes_any_answer and isinstance(future.exception(), Unanswered):
                self._log.info("step %d got no answer: %s", request.planned.number, future.exception())
                continue
            answer = Answered(planned=request.planned, samples=tuple(future.result()))
            given_up = any(
                finding.check == "expectation" and finding.step == request.planned.number
                for finding in self._judge.findings
            )
            self._recorder.record(answer)
            if request.planned.step.repeats_until_met and any(judge_answer(answer)) and not given_up:
                self._open_requests[self._senders.submit(_after_a_pause, request.send)] = request


def _host_spec(scenario: Scenario, node: str, backend: str) -> HostSpec:
    storage = storage_class(scenario)
    files = storage.bind_mounts(scenario, node, backend)
    if role_of(node) == "server":
        return HostSpec(node, "server")
    files += engine_folder(scenario, node) if backend == "namespaces" else ()
    has_fuse = "fuse" in scenario.plugin.devices
    return HostSpec(node, "client", needs_engine(scenario, node), files, storage.loop_devices(scenario), has_fuse)


def _is_blocking_query(planned: PlannedStep) -> bool:
    """A later step is to end it, and its index makes the order in which the two arrive immaterial."""
    return isinstance(planned.step, Api) and planned.step.api.startswith("GET") and "index=" in planned.step.api


def _after_a_pause(send: Deferred) -> Sequence[Sample]:
    sleep(LONGEST_PAUSE)
    return send()
