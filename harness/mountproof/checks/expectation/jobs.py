"""Judges what steps expect of jobs."""

from collections.abc import Iterator

from mountproof.checks.base import Violation
from mountproof.checks.expectation.registry import unmet
from mountproof.history.state import State
from mountproof.history.views import Alloc
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.steps import expectations, jobs


def _job_grace(job: str, state: State) -> float:
    return rules.JOB + (state.scenario.jobs[job].shutdown_delay or 0)


def _new_allocs(job: str, state: State) -> list[Alloc]:
    return [alloc for alloc in state.now.allocs_of(job) if alloc.id not in state.before.allocs]


@unmet.register
def _not_at_count(wait: jobs.JobAtCount, state: State) -> Iterator[Violation]:
    submitted = state.now.jobs.get(wait.job)
    count = submitted.count if wait.as_submitted and submitted else state.intent.jobs.get(wait.job, 0)
    return _not_running(wait.job, count, state)


@unmet.register
def _other_counts(step: expectations.ExpectAllocs, state: State) -> Iterator[Violation]:
    for job, count in step.expect_allocs.items():
        yield from _not_running(job, count, state)


@unmet.register
def _not_failed(wait: jobs.JobFailed, state: State) -> Iterator[Violation]:
    if not any(alloc.status == "failed" for alloc in _new_allocs(wait.job, state)):
        yield Violation(rules.EXPECTED_JOB, wait.job, f"no allocation of {short_name(wait.job)} has failed")


@unmet.register
def _not_blocked(wait: jobs.JobBlocked, state: State) -> Iterator[Violation]:
    job = wait.job
    if placed := _new_allocs(job, state):
        yield Violation(
            rules.EXPECTED_JOB,
            job,
            f"{short_name(job)} should be blocked, and was placed on {placed[0].node}",
            node=placed[0].node,
        ).with_grace(rules.AT_ONCE)
    elif job not in state.now.nomad.blocked:
        yield Violation(
            rules.EXPECTED_JOB, job, f"{short_name(job)} should be blocked, and the scheduler has not said so"
        )


def _not_running(job: str, count: int, state: State) -> Iterator[Violation]:
    """Exactly `count` allocations run, by Nomad's word and the kernel's, and no other is starting or stopping."""
    now, name = state.now, short_name(job)
    allocs = now.allocs_of(job)
    running = [alloc for alloc in allocs if alloc.wanted and alloc.status == "running" and alloc.id in now.tasks]
    between = [
        alloc
        for alloc in allocs
        if alloc not in running and state.intent.reachable(alloc.node) and (alloc.id in now.tasks or not alloc.ended)
    ]
    if len(running) == count and not between:
        return
    message = f"{name} should have {count} running allocation{'s' * (count != 1)}, and has {len(running)}"
    if count == len(running) == 0:
        message = f"{name} should have stopped"
    failed = [alloc for alloc in _new_allocs(job, state) if alloc.status == "failed"]
    if between:
        message += f"; an allocation on {between[0].node} is still {'starting' if between[0].wanted else 'stopping'}"
    elif job in now.nomad.blocked:
        message += f"; it is blocked: {now.nomad.blocked[job]}"
    elif failed:
        message += f"; one failed: {failed[-1].problem}"
    node = next((alloc.node for alloc in between + failed), None)
    yield Violation(rules.EXPECTED_JOB, job, message, node=node).with_grace(_job_grace(job, state))


@unmet.register
def _not_restarted(wait: jobs.TasksReplaced, state: State) -> Iterator[Violation]:
    job = wait.job
    for alloc in state.before.allocs_of(job):
        old, new = state.before.tasks.get(alloc.id), state.now.tasks.get(alloc.id)
        if old and new and (old.pid, old.started) == (new.pid, new.started):
            yield Violation(
                rules.EXPECTED_JOB, job, f"the task of {short_name(job)} was not restarted", node=alloc.node
            ).with_grace(_job_grace(job, state))
            return
    yield from _not_running(job, state.intent.jobs[job], state)
