"""A live cluster: applies one step, lets it settle, and records what it sees."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from time import sleep
from types import TracebackType
from typing import Self

from mountproof.build import Build
from mountproof.checks.expectation.answers import judge_answer
from mountproof.checks.finding import Finding
from mountproof.errors import HarnessError
from mountproof.history.records import Answered, Observation, StepBegan
from mountproof.history.views import Sample
from mountproof.hosts.interface import Backend, HostSpec
from mountproof.plan.model import PlannedStep
from mountproof.runner import startup
from mountproof.runner.actions import Ask, act
from mountproof.runner.actions.requests import with_expect_filled
from mountproof.runner.docker_engine import needs_engine
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.observer import Observer
from mountproof.runner.options import RunOptions
from mountproof.runner.recorder import Recorder
from mountproof.runner.storage.csi_driver import lent_files
from mountproof.runner.waiting import LONGEST_PAUSE, SHORTEST_PAUSE, pauses
from mountproof.scenario.steps.requests import Api, Cli
from mountproof.scenario.vocabulary import role_of


@dataclass(frozen=True)
class _Question:
    planned: PlannedStep
    ask: Ask


class StepRunner:
    """Entering it starts the hosts, the agents and the plugin, and makes the volumes. Leaving it removes them."""

    def __init__(self, backend: Backend, builds: Sequence[Build], recorder: Recorder, settings: RunOptions) -> None:
        self._backend = backend
        self._builds = builds
        self._recorder = recorder
        self._settings = settings
        self._judge = recorder.judge
        self._owned = contextlib.ExitStack()
        self._asker = ThreadPoolExecutor(max_workers=32)
        self._open: dict[Future[Sequence[Sample]], _Question] = {}

    def __enter__(self) -> Self:
        with self._owned as owned:
            owned.callback(self._asker.shutdown, cancel_futures=True)
            scenario = self._judge.state.scenario
            specs = [
                HostSpec(
                    node, role_of(node), needs_engine(scenario, node), lent_files(scenario, node, self._backend.name)
                )
                for node in scenario.cluster.nodes
            ]
            network = self._backend.start(specs, self._builds)
            owned.callback(network.close)
            self._recorder.machine = network.machine
            self.cluster = LiveCluster(network, self._builds, self._recorder, self._settings)
            self._observer = Observer(self.cluster)
            owned.callback(self._leave)
            self._start()
            self._owned = owned.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._owned.close()

    def apply(self, planned: PlannedStep | None) -> list[Finding]:
        """Take one step, or with None the last observation. Returns what was found meanwhile."""
        found = len(self._judge.findings)
        self._recorder.record(StepBegan(time=self._recorder.now(), planned=planned))
        if planned and (ask := act(planned.step, self.cluster)):
            if isinstance(planned.step, Api | Cli):
                planned = planned.model_copy(update={"step": with_expect_filled(planned.step, self.cluster)})
            asked = self._asker.submit(ask)
            self._open[asked] = _Question(planned, ask)
            wait([asked], timeout=SHORTEST_PAUSE)  # A look before Nomad has the request would see nothing.
        self._settle()
        return self._judge.findings[found:]

    def glance(self) -> None:
        self._observer.glance()

    def _start(self) -> None:
        self._recorder.set_clock(self.cluster.store.clock())
        self._recorder.record(StepBegan(time=self._recorder.now(), planned=None))
        self._observer.disk_space.require()
        startup.start_agents(self.cluster)
        self._settle()
        startup.make_volumes(self.cluster)
        self._observer.look()

    def _leave(self) -> None:
        """Keep the logs, and let the checks see what was recorded since the last look, such as an agent's death."""
        with contextlib.suppress(HarnessError):
            self._observer.collect_logs()
        for agent in self.cluster.agents.values():
            agent.api.disconnect()
        self._observer.disk_space.require()  # Whatever else went wrong, that is then the cause.
        self._recorder.record(Observation(time=self._recorder.now(), slow="the case is over"))

    def _settle(self) -> None:
        judge, intervals = self._judge, pauses()
        self._observer.begin()
        while True:
            self._take_answers()
            if self._observer.look():
                intervals = pauses()
            if judge.inconclusive:
                raise HarnessError(judge.inconclusive)
            if judge.settled and not self._awaits_answer():
                return
            if self._open:
                wait(self._open, timeout=next(intervals), return_when=FIRST_COMPLETED)
            elif judge.state.number == 0 and judge.waiting and not judge.state.now.jobs:
                self._observer.await_nodes()  # No job runs yet, and the plugin's health comes with a node's update.
            else:
                sleep(next(intervals))

    def _awaits_answer(self) -> bool:
        """Even a step that does not wait is not left before Nomad has its request, unless a fault holds that up."""
        state = self._judge.state
        held_up = any(state.time < call.free_from for call in state.open_calls.values())
        return any(
            state.planned is None or not held_up or (each.planned.number == state.number and each.planned.step.waits)
            for each in self._open.values()
        )

    def _take_answers(self) -> None:
        for future in [future for future in self._open if future.done()]:
            question = self._open.pop(future)
            answer = Answered(planned=question.planned, samples=tuple(future.result()))
            given_up = any(
                finding.check == "expectation" and finding.step == question.planned.number
                for finding in self._judge.findings
            )
            self._recorder.record(answer)
            if question.planned.step.repeats_until_met and any(judge_answer(answer)) and not given_up:
                self._open[self._asker.submit(_after_a_pause, question.ask)] = question


def _after_a_pause(ask: Ask) -> Sequence[Sample]:
    sleep(LONGEST_PAUSE)
    return ask()
