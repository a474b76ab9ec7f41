"""Judges what steps expect of jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mountproof.checks.base import Violation
from mountproof.checks.expectation import allocations
from mountproof.checks.expectation.answers import gives_reason
from mountproof.checks.expectation.registry import judges
from mountproof.history.state import State
from mountproof.history.views import Alloc
from mountproof.plural import counted
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.steps import expectations, jobs


def _new_allocs(job: str, state: State) -> list[Alloc]:
    return [alloc for alloc in state.now.allocs_of(job) if alloc.id not in state.before.allocs]


def _failed_allocs(job: str, state: State) -> list[Alloc]:
    return [alloc for alloc in _new_allocs(job, state) if alloc.status == "failed"]


def job_violation(job: str, message: str, state: State, node: str | None = None) -> Violation:
    """A violation whose grace period allows for the job's own delays, and for its own tasks that are meant to exit."""
    allocs = state.now.allocs_of(job)
    grace = rules.JOB + max((state.stop_seconds(alloc) for alloc in allocs), default=0)
    if state.scenario.one_at_a_time and job in state.now.jobs:
        grace *= max(state.now.jobs[job].count, 1)
    violation = Violation(rules.EXPECTED_JOB, job, message, node=node)
    if any(allocations.runs_a_finite_task(alloc, state) for alloc in allocs) and not _failed_allocs(job, state):
        return replace(violation, instance="own task").with_grace(grace + rules.OWN_TASK)
    return violation.with_grace(grace)


def _counts(job: str, count: int, state: State) -> range:
    """How many allocations are right. A system job has `count` only if it runs on every client of the cluster."""
    submitted = state.now.jobs.get(job)
    if not count or not submitted or not submitted.per_client:
        return range(count, count + 1)
    nodes = state.now.nomad.nodes
    eligible = [name for name, node in nodes.items() if node.eligible and not state.written_off(name)]
    least = 1 if submitted.constrained else submitted.per_client * len(eligible)
    return range(max(least, 1), count + 1)


def submitted_counts(job: str, state: State) -> range:
    submitted = state.now.jobs.get(job)
    return _counts(job, submitted.count if submitted else state.intent.jobs.get(job, 0), state)


@judges(jobs.JobRunning, rules.EXPECTED_JOB)
def _not_running(wait: jobs.JobRunning, state: State) -> Iterator[Violation]:
    allocs = state.now.allocs_of(wait.job)
    return not_at_count(wait.job, allocs, submitted_counts(wait.job, state), state, or_complete=True)


@judges(jobs.JobStopped, rules.EXPECTED_JOB)
def _not_stopped(wait: jobs.JobStopped, state: State) -> Iterator[Violation]:
    return not_at_count(wait.job, state.now.allocs_of(wait.job), range(1), state)


@judges(jobs.StopJobs, rules.EXPECTED_JOB)
def _not_all_stopped(step: jobs.StopJobs, state: State) -> Iterator[Violation]:
    # The jobs are stopped in turn, so the time for the last one includes the time for those before it.
    allocs = [alloc for alloc in state.before.allocs.values() if state.before.job_of(alloc) and not alloc.ended]
    seconds = sum({alloc.job: state.stop_seconds(alloc) for alloc in allocs}.values())
    for job in state.now.unfinished_jobs:
        for each in not_at_count(job, state.now.allocs_of(job), range(1), state):
            yield each.with_grace((each.rule.grace or 0) + seconds)


@judges(jobs.JobScaled, rules.EXPECTED_JOB)
def _not_scaled(wait: jobs.JobScaled, state: State) -> Iterator[Violation]:
    submitted = state.now.jobs.get(wait.job)
    group = wait.group or (submitted and submitted.first_group)
    allocs = [alloc for alloc in state.now.allocs_of(wait.job) if not group or alloc.group == group]
    for each in not_at_count(wait.job, allocs, range(wait.count, wait.count + 1), state, or_complete=True):
        # Nomad scales a job only once its deployment is over.
        yield each.with_grace((each.rule.grace or 0) + (submitted.deploy_seconds if submitted else 0))


@judges(expectations.ExpectAllocs, rules.EXPECTED_JOB)
def _other_counts(step: expectations.ExpectAllocs, state: State) -> Iterator[Violation]:
    for job, count in step.expect_allocs.items():
        yield from not_at_count(job, state.now.allocs_of(job), range(count, count + 1), state)


@judges(jobs.JobComplete, rules.EXPECTED_JOB)
def _not_complete(wait: jobs.JobComplete, state: State) -> Iterator[Violation]:
    job, least = wait.job, submitted_counts(wait.job, state).start
    allocs = state.now.allocs_of(job)
    complete = [alloc for alloc in allocs if allocations.has_completed(alloc, state)]
    busy = [alloc for alloc in allocs if allocations.is_changing(alloc, state) or allocations.is_up(alloc, state)]
    if len(complete) < least or busy:
        message = (
            f"{short_name(job)} should have completed {counted(least, 'allocation')}, and has completed {len(complete)}"
        )
        yield explained(job, message, busy, state)


@judges(jobs.JobFailed, rules.EXPECTED_JOB)
def _not_failed(wait: jobs.JobFailed, state: State) -> Iterator[Violation]:
    job, failed = wait.job, _failed_allocs(wait.job, state)
    problems = [text for alloc in failed for text in (alloc.problem, *(task.problem for task in alloc.tasks.values()))]
    if not failed:
        yield job_violation(job, f"no allocation of {short_name(job)} has failed", state)
    elif not any(gives_reason(problem, wait.reason) for problem in problems):
        message = f"{short_name(job)} should have failed for {wait.reason!r}, and failed for: "
        yield job_violation(job, message + allocations.task_problem(failed[-1]), state, failed[-1].node)


@judges(jobs.JobBlocked, rules.EXPECTED_JOB)
def _not_blocked(wait: jobs.JobBlocked, state: State) -> Iterator[Violation]:
    job, name, reason = wait.job, short_name(wait.job), state.now.nomad.blocked.get(wait.job)
    if placed := _new_allocs(job, state):
        message = f"{name} should be blocked, and was placed on {placed[0].node}"
        yield Violation(rules.EXPECTED_JOB, job, message, node=placed[0].node, allocs=(placed[0].id,)).with_grace(
            rules.AT_ONCE
        )
    elif reason is None:
        yield Violation(rules.EXPECTED_JOB, job, f"{name} should be blocked, and the scheduler has not said so")
    elif not gives_reason(reason, wait.reason):
        yield Violation(rules.EXPECTED_JOB, job, f"{name} should be blocked for {wait.reason!r}, and is for: {reason}")


@judges(jobs.TasksReplaced, rules.EXPECTED_JOB)
def _not_restarted(wait: jobs.TasksReplaced, state: State) -> Iterator[Violation]:
    job, submitted = wait.job, state.now.jobs.get(wait.job)
    for alloc in state.before.allocs_of(job):
        for name, old in state.before.processes.get(alloc.id, {}).items():
            if old.same_as(state.now.processes.get(alloc.id, {}).get(name)):
                yield job_violation(
                    job, f"the task of {state.now.describe(alloc)} was not restarted", state, alloc.node
                )
                return
    count = state.intent.jobs[job]
    if submitted and submitted.tasks_of(submitted.first_group) != list(submitted.tasks):
        count = sum(alloc.wanted for alloc in state.before.allocs_of(job))  # `scale` counts only one of its groups.
    yield from not_at_count(job, state.now.allocs_of(job), _counts(job, count, state), state, or_complete=True)


def not_at_count(
    job: str, allocs: Sequence[Alloc], counts: range, state: State, *, or_complete: bool = False
) -> Iterator[Violation]:
    """That many allocations are up, and no other is starting or stopping. Those of a batch job may have completed."""
    unended, tasks = state.now.allocs.unended, state.now.tasks
    present = [alloc for alloc in allocs if alloc.id in unended or alloc.id in tasks]
    up = sum(allocations.is_up(alloc, state) for alloc in present)
    changing = [alloc for alloc in present if allocations.is_changing(alloc, state)]
    submitted = state.now.jobs.get(job)
    counts_complete = or_complete and submitted is not None and submitted.is_batch
    complete = sum(allocations.has_completed(alloc, state) for alloc in allocs) if counts_complete else 0
    if counts.start <= up + complete and up < counts.stop and not changing:
        return
    wanted = ("at least " if len(counts) > 1 else "") + counted(counts.start, "running allocation")
    message = f"{short_name(job)} should have {wanted}, and has {up}"
    yield explained(job, message if counts.start or up else f"{short_name(job)} should have stopped", changing, state)


def explained(job: str, message: str, busy: Sequence[Alloc], state: State) -> Violation:
    failed, causes = _failed_allocs(job, state), []
    if busy and allocations.is_up(busy[0], state):
        causes.append(f"the allocation {busy[0].id[:8]} on {busy[0].node} is still running")
    elif busy:
        causes.append(allocations.describe_progress(busy[0], state))
    if job in state.now.nomad.blocked:
        causes.append(f"it is blocked: {state.now.nomad.blocked[job]}")
    if failed and not (busy and allocations.task_problem(busy[0])):
        causes.append(f"one failed: {allocations.task_problem(failed[-1])}")
    causes += allocations.other_witnesses(job, [*busy, *failed], state)
    node = next((alloc.node for alloc in [*busy, *failed]), None)
    allocs = tuple(alloc.id for alloc in busy or failed)
    return replace(job_violation(job, "; ".join([message, *causes]), state, node), allocs=allocs)
