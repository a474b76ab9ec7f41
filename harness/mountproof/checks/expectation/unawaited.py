"""Work that no step waited for, which the last observation of a case lets finish."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mountproof.checks.base import Violation
from mountproof.checks.expectation import allocations
from mountproof.checks.expectation.registry import unmet
from mountproof.history.moment import Moment
from mountproof.history.state import State
from mountproof.plan.model import PlannedStep
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.jobs import JobAction, Settle, Stop
from mountproof.scenario.vocabulary import access_mode


@dataclass(frozen=True)
class _Owed:
    """A step with `wait: false` whose effect has not been seen yet."""

    planned: PlannedStep
    before: Moment
    began: float

    def violations(self, state: State) -> list[Violation]:
        then = state.since(self.before, self.began)
        return [each for wait in self.planned.step.waits_for() for each in unmet(wait, then)]

    def is_overtaken_by(self, later: Step, state: State) -> bool:
        """Whether the later step now says what should become of this step's job or node, or may end that job."""
        step = self.planned.step
        names = {reference.name for reference in step.references()}
        if names & {reference.name for reference in later.references()}:
            return True
        clients = state.scenario.cluster.names("client")
        can_be_undone = isinstance(step, JobAction) and not isinstance(step, Stop)
        return can_be_undone and any(later.may_end(job, node) for job in names for node in clients)

    def is_obstructed(self, state: State) -> bool:
        """Whether the scenario has given a faultless Nomad cause not to finish the step."""
        step, intent = self.planned.step, state.intent
        if intent.killed or intent.cut or step.why_it_may_fail(intent, state.scenario):
            return True
        if not isinstance(step, JobAction):
            return any(fault.failed and fault.fails_forever for fault in state.active_faults)
        volumes = state.now.volumes_of(step.job)
        failures = [call for fault in state.faults.values() for call in fault.failed.values()]
        if any(
            call.began >= self.began and (not call.volume or state.now.volume_named(call.volume) in volumes)
            for call in failures
        ):
            return True
        rivals = [use for use in state.now.csi_uses if use.volume in volumes and use.alloc.job != step.job]
        return not isinstance(step, Stop) and any(
            not access_mode(state.access_of(use.volume, use.request)).admits(2) for use in rivals
        )


class Unawaited:
    def __init__(self) -> None:
        self._owed: list[_Owed] = []
        self._given_up: set[str] = set()
        """The jobs that a step has waited for in vain. The end of the case does not wait for them again."""
        self._busy_at = 0.0

    def note_step(self, planned: PlannedStep | None, state: State, unmet_subjects: set[str]) -> None:
        """`unmet_subjects` are those of the expectations that the step before this one left unmet."""
        self._given_up |= unmet_subjects
        self._busy_at = state.began
        if planned:
            self._owed = [each for each in self._owed if not each.is_overtaken_by(planned.step, state)]
            self._given_up -= {planned.step.job} if isinstance(planned.step, JobAction) else set()
            if not planned.step.waits:
                self._owed.append(_Owed(planned, state.before, state.began))

    def note_refusal(self, planned: PlannedStep) -> None:
        self._owed = [each for each in self._owed if each.planned.number != planned.number]

    def note_observation(self, state: State) -> None:
        self._owed = [each for each in self._owed if each.violations(state)]
        if any(state.time < call.free_from for call in state.open_calls.values()):
            self._busy_at = state.time

    def violations(self, state: State) -> Iterator[Violation]:
        for owed in self._owed:
            if not owed.is_obstructed(state):
                number = owed.planned.number
                for each in owed.violations(state):
                    message = f"step {number} did not wait, and by the end {each.message}"
                    yield replace(each, message=message, instance=f"{number} {each.instance}", expected_by=owed.planned)

    def is_busy(self, state: State) -> bool:
        """Whether Nomad is still placing, starting or stopping something, and has not had time enough for it."""
        waited = (state.time - self._busy_at) / state.case.time_scale
        return any(waited < seconds for seconds in self._time_limits(state))

    def gaps(self, state: State) -> Iterator[str]:
        for owed in self._owed:
            if owed.is_obstructed(state):
                for each in owed.violations(state):
                    yield f"step {owed.planned.number} did not wait, and its effect was never seen: {each.message}"
        owed_jobs = {each.name for owed in self._owed for each in owed.planned.step.references()}
        expected = owed_jobs | self._given_up | state.intent.blocked
        yield from (f"the drain of {node} had not ended" for node in _drained_by_request(state))
        has_a_client = any(
            node.eligible and not state.written_off(name) for name, node in state.now.nomad.nodes.items()
        )
        for job, reason in state.now.nomad.blocked.items():
            if job not in expected and has_a_client:
                yield f"{short_name(job)} was still waiting for a placement at the end: {reason}"
        for alloc in state.now.allocs.values():
            if state.now.job_of(alloc) and alloc.job not in expected and allocations.is_changing(alloc, state):
                progress = allocations.describe_progress(alloc, state)
                yield f"{short_name(alloc.job)} had not settled at the end: {progress}"

    def _time_limits(self, state: State) -> Iterator[float]:
        """The seconds that each unfinished evaluation, drain and allocation may take."""
        if not state.intent.has_quorum(state.scenario):
            return
        yield from (rules.JOB for _ in state.now.nomad.scheduling)
        for each in state.now.nomad.deployments if isinstance(state.step, Settle) else ():
            if not each.is_over and not each.awaits_promotion:
                yield rules.JOB + max((job.deploy_seconds for job in state.now.alloc_jobs.values()), default=0)
        migration = max((job.migrate_seconds for job in state.now.alloc_jobs.values()), default=0)
        yield from (rules.AGENT + migration for _ in _drained_by_request(state))
        failing = {
            call.volume for fault in state.active_faults if fault.fails_forever for call in fault.failed.values()
        }
        for alloc in state.now.allocs.values():
            if not state.now.job_of(alloc) or alloc.job in self._given_up or not allocations.is_changing(alloc, state):
                continue
            is_stuck = any(state.now.external_ids.get(name) in failing for name, _ in state.now.requests_of(alloc))
            if not alloc.wanted or not (
                is_stuck or alloc.job in state.intent.blocked or allocations.task_problem(alloc)
            ):
                own_task = rules.OWN_TASK * allocations.runs_a_finite_task(alloc, state)
                yield rules.JOB + state.stop_seconds(alloc) + own_task


def _drained_by_request(state: State) -> list[str]:
    """The clients that are draining because of an `api` or `cli` step, which does not wait as a `drain` step does."""
    return [name for name, node in state.now.nomad.nodes.items() if node.draining and name in state.drained_by_request]
