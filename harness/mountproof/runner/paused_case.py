"""A case that is paused so that a person can use its cluster. Its history goes on, and can still be rechecked."""

import contextlib
import re
import shlex
import signal
import threading
from collections.abc import Callable

from mountproof.build import Build
from mountproof.checks.base import Violation
from mountproof.checks.finding import Finding
from mountproof.errors import BadInput, HarnessError
from mountproof.history.moment import Moment
from mountproof.history.records import Observation, StepBegan
from mountproof.history.views import BuildInfo
from mountproof.hosts import paths
from mountproof.hosts.interface import Backend, Host
from mountproof.nomad.transport import Unanswered
from mountproof.plan.model import PlannedStep
from mountproof.runner.again import portable_flags
from mountproof.runner.agent import Agent, AgentDied
from mountproof.runner.step_runner import StepRunner
from mountproof.scenario.steps.jobs import Settle
from mountproof.scenario.steps.nodes import Upgrade


class PausedCase:
    """Every method may be called from several threads at once."""

    def __init__(self, runner: StepRunner, backend: Backend, interrupted: Callable[[], bool]) -> None:
        self.cluster = runner.cluster
        self.judge = self.cluster.recorder.judge
        self.architecture = backend.architecture
        self.interrupted = interrupted
        self._runner = runner
        self._backend = backend
        self._lock = threading.Lock()
        self._closed = False
        self._drop_remaining_steps()
        self._hand_back()

    def agent(self, node: str) -> Agent:
        if message := self.cluster.scenario.why_undefined("node", node):
            raise BadInput(message)
        return self.cluster.agents[node]

    def build_of(self, node: str) -> Build:
        return self.cluster.builds[self.cluster.state.builds[node]]

    def present(self) -> Moment:
        with self._lock:
            self._refresh()
            return self.cluster.state.now

    def current_violations(self) -> list[Violation]:
        """Return what is wrong now, and what went wrong earlier at a mount that is still there."""
        with self._lock:
            self._refresh()
            self._refresh()  # A task's files are read only once its job is known.
            present = set(self.cluster.state.now.mounts())
            lasting = [
                finding.violation
                for finding in self.judge.findings
                if any(each in present and each[1].path == finding.violation.path for each in finding.moment.mounts())
                and finding.check not in ("expectation", "isolation", "mounts")
            ]
            return [*self.judge.wrong_with_storage(), *lasting]

    def upgrade(self, node: str, build: Build) -> list[Finding]:
        """Upgrade a node as one more step of the case, and return what the checks found."""
        agent = self.agent(node)
        with self._lock:
            self._refresh()
            if agent.pid is not None and agent.host.wait(agent.pid, 0) in (0, 1, -signal.SIGKILL):
                agent.pid = None  # The person ended it, which is no finding.
            self._install(agent.host, build)
            return self._apply(self._add_step(node, build))

    def check(self) -> tuple[list[Finding], list[Finding]]:
        """Let the cluster settle, as one more step. Return the new findings, and the earlier ones that still hold."""
        with self._lock:
            self._refresh()
            case, earlier = self.cluster.state.case, list(self.judge.findings)
            planned = PlannedStep(number=len(case.plan.steps) + 1, phase="steps", step=Settle(settle="all"))
            plan = case.plan.model_copy(update={"listing": (*case.plan.listing, planned)})
            self.cluster.recorder.amend(case.model_copy(update={"plan": plan}))
            found = self._apply(planned)
            wrong = {each.key for each in self.judge.wrong_with_storage()}
            return found, [each for each in earlier if each.violation.key in wrong]

    def set_again(self, command: str) -> None:
        with self._lock:
            case = self.cluster.state.case
            update = {"again": command, "flags": portable_flags(command, case.plan)}
            self.cluster.recorder.amend(case.model_copy(update=update))

    def _apply(self, planned: PlannedStep) -> list[Finding]:
        found = len(self.judge.findings)
        try:
            with contextlib.suppress(AgentDied):  # It is among the findings, and another build may start.
                self._runner.apply(planned)
        finally:
            self.cluster.recorder.record(Observation(time=self.cluster.recorder.now(), slow="the step is over"))
            self.judge.inconclusive = None
            self._hand_back()
        return self.judge.findings[found:]

    def close(self) -> None:
        """Wait for an upgrade that is under way, and refuse any further one."""
        with self._lock:
            self._closed = True

    def take_down(self) -> None:
        self._runner.__exit__(None, None, None)

    def _refresh(self) -> None:
        if self._closed:
            raise HarnessError("the cluster has been taken down")
        with contextlib.suppress(Unanswered):  # The mounts are worth showing even if no server answers.
            self._runner.refresh()

    def _hand_back(self) -> None:
        self.cluster.recorder.record(StepBegan(time=self.cluster.recorder.now(), planned=None, by_hand=True))

    def _drop_remaining_steps(self) -> None:
        """Cut the plan at this step. A known bug that a later step would have brought on is then no longer due."""
        state = self.cluster.state
        numbers = [planned.number or 0 for planned in state.plan.listing]
        if state.number + 1 in numbers:
            bugs = tuple(bug.model_copy(update={"sometimes": True}) for bug in state.scenario.known_bugs)
            changes = {
                "listing": state.plan.listing[: numbers.index(state.number + 1)],
                "scenario": state.scenario.model_copy(update={"known_bugs": bugs}),
            }
            self.cluster.recorder.amend(state.case.model_copy(update={"plan": state.plan.model_copy(update=changes)}))

    def _install(self, host: Host, build: Build) -> None:
        """On some backends a host sees only the builds that it started with, so any other is copied in."""
        self._backend.prepare([build])
        binary = paths.nomad(build.sha256)
        if host.run(["sh", "-c", 'test -x "$0"', binary]).status != 0:
            host.write(binary, build.path.read_bytes(), mode=0o755)

    def _add_step(self, node: str, build: Build) -> PlannedStep:
        case, builds = self.cluster.state.case, self.cluster.builds
        plan, infos = case.plan, case.builds
        known = [(each.sha256, each.version) for each in builds]
        if (build.sha256, build.version) not in known:
            plan = plan.model_copy(update={"cli_versions": (*plan.cli_versions, build.version)})
            infos += (BuildInfo(role="both", version=build.version, sha256=build.sha256, source=build.source),)
        index = [*known, (build.sha256, build.version)].index((build.sha256, build.version))
        planned = PlannedStep(number=len(plan.steps) + 1, phase="upgrade", step=Upgrade(upgrade=node), build=index)
        plan = plan.model_copy(update={"listing": (*plan.listing, planned)})
        again = case.again
        if again.startswith("mountproof run "):
            words = re.sub(r" --expect-fixed \S+", "", again.removeprefix("mountproof run "))
            again = f"mountproof up {words} --until {self.cluster.state.number}"
        again += "; " + shlex.join(["mountproof", "upgrade", node, build.spec])
        self.cluster.recorder.amend(
            case.model_copy(update={"plan": plan, "builds": infos, "again": again, "flags": ()})
        )
        builds[index : index + 1] = [build]
        return planned
