"""Judges what steps expect of deployments, and of the jobs that batch jobs launch."""

from collections.abc import Iterator
from dataclasses import replace

from mountproof.checks.base import Violation
from mountproof.checks.expectation import allocations
from mountproof.checks.expectation.jobs import explained, job_violation, not_at_count, submitted_counts
from mountproof.checks.expectation.registry import judges
from mountproof.history.state import State
from mountproof.history.views import Alloc, Deployment
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.steps.batch import Finished, Launched, is_of
from mountproof.scenario.steps.deployments import Deployed, DeploymentFailed


@judges(Deployed, rules.EXPECTED_JOB)
def _not_deployed(wait: Deployed, state: State) -> Iterator[Violation]:
    return _allowing_for_turns(wait.job, _unfinished(wait, state), state)


@judges(DeploymentFailed, rules.EXPECTED_JOB)
def _not_failed(wait: DeploymentFailed, state: State) -> Iterator[Violation]:
    return _allowing_for_turns(wait.job, _unfailed(wait, state), state)


def _allowing_for_turns(job: str, violations: Iterator[Violation], state: State) -> Iterator[Violation]:
    """A deployment may replace one allocation at a time."""
    submitted = state.now.jobs.get(job)
    turns, healthy_for = (max(submitted.count, 1), submitted.deploy_seconds) if submitted else (1, 0.0)
    return (each.with_grace((each.rule.grace or 0) * turns + healthy_for) for each in violations)


def _deployments(job: str, state: State) -> list[Deployment]:
    """The job's deployments that were not over when the step began."""
    over = {each.id for each in state.before.nomad.deployments if each.is_over}
    return [each for each in state.now.nomad.deployments if each.job == job and each.id not in over]


def _changing(job: str, state: State) -> list[Alloc]:
    return [alloc for alloc in state.now.allocs_of(job) if allocations.is_changing(alloc, state)]


def _unfinished(wait: Deployed, state: State) -> Iterator[Violation]:
    job, name, now, revision = wait.job, short_name(wait.job), state.now, state.intent.revision_of(wait.job)
    running = [alloc for alloc in now.allocs_of(job) if alloc.id in now.tasks and not state.written_off(alloc.node)]
    old = [alloc for alloc in running if now.tasks[alloc.id].revision != revision]
    latest, changing = next(reversed(_deployments(job, state)), None), _changing(job, state)
    if wait.or_canaries and latest and latest.awaits_promotion and len(old) < len(running) and not changing:
        return
    if old:
        message = f"{name} should have changed its version, and still runs the other one"
        yield explained(job, message + _in_nomads_words(latest), changing or old, state)
    elif wrong := list(not_at_count(job, now.allocs_of(job), submitted_counts(job, state), state, or_complete=True)):
        yield from wrong
    elif job in now.nomad.scheduling or (latest and not latest.is_over):
        yield job_violation(job, f"the deployment of {name} should have ended{_in_nomads_words(latest)}", state)


def _unfailed(wait: DeploymentFailed, state: State) -> Iterator[Violation]:
    job, name, deployments = wait.job, short_name(wait.job), _deployments(wait.job, state)
    if not any(each.status == "failed" for each in deployments):
        words = _in_nomads_words(next(reversed(deployments), None))
        yield explained(job, f"the deployment of {name} should have failed{words}", _changing(job, state), state)
    elif wait.then_reverted:
        yield from _unfinished(Deployed(job), state)
    elif (changing := _changing(job, state)) or job in state.now.nomad.scheduling:
        yield explained(job, f"{name} has not come to rest since its deployment failed", changing, state)


def _in_nomads_words(deployment: Deployment | None) -> str:
    return f" ({deployment.description})" if deployment else ""


@judges(Launched, rules.EXPECTED_JOB)
def _not_launched(wait: Launched, state: State) -> Iterator[Violation]:
    now, name = state.now, short_name(wait.job)
    earlier = {alloc.job for alloc in state.before.allocs.values()}
    allocs = [alloc for alloc in now.allocs.values() if is_of(alloc.job, wait.job) and alloc.job not in earlier]
    job = now.job_of(allocs[0]) if allocs else None
    done = [alloc for alloc in allocs if allocations.has_completed(alloc, state)]
    up = [alloc for alloc in allocs if allocations.is_up(alloc, state)]
    busy = [alloc for alloc in allocs if allocations.is_changing(alloc, state)] + (up if wait.to_its_end else [])
    if not job or busy or len(done) + len(up) < job.count:
        blocked = (each for each in now.nomad.blocked if is_of(each, wait.job))
        child = allocs[0].job if allocs else next(blocked, wait.job)
        message = f"the job that {name} launched should {'have completed' if wait.to_its_end else 'run'}"
        yield replace(explained(child, message, busy, state), subject=wait.job)


@judges(Finished, rules.EXPECTED_JOB)
def _not_finished(wait: Finished, state: State) -> Iterator[Violation]:
    ran = [each.id for each in state.before.allocs.values() if each.wanted and is_of(each.job, wait.job)]
    allocs = [state.now.allocs[key] for key in ran]
    if left := [alloc for alloc in allocs if alloc.status != "complete" or alloc.id in state.now.tasks]:
        message = f"{short_name(wait.job)} should have completed"
        yield replace(explained(left[0].job, message, left, state), subject=wait.job)
