"""Decides whether a case can go on after one of its jobs has failed to start."""

from mountproof.checks.expectation.allocations import is_up
from mountproof.checks.judge import Judge
from mountproof.checks.verdict import conclude
from mountproof.scenario.fields import short_name
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.expectations import ExpectCalls, ExpectHeld, ExpectMounts, ExpectTree
from mountproof.scenario.steps.jobs import Run
from mountproof.scenario.steps.requests import Request


def why_steps_are_futile(judge: Judge) -> str | None:
    """Later steps that need the job would each wait out a deadline, and report the same trouble again.

    If a known bug explains the failure, the scenario's author has reckoned with it, and the case goes on.
    """
    state, step = judge.state, judge.state.step
    if not isinstance(step, Run) or step.expect not in ("running", "complete") or not judge.findings:
        return None
    has_failed = any(
        (each.step, each.check, each.violation.subject, each.bug) == (state.number, "expectation", step.job, None)
        for each in conclude(judge).findings
    )
    if not has_failed or any(is_up(alloc, state) for alloc in state.now.allocs_of(step.job)):
        return None
    names = {step.job, *state.now.volumes_of(step.job)}
    for planned in state.plan.steps[state.number :]:
        if isinstance(planned.step, Run) and planned.step.job == step.job:
            break
        if _needs(planned.step, step.job, names):
            return f"{short_name(step.job)} did not start, and step {planned.number} needs it"
    return None


def _needs(step: Step, job: str, names: set[str]) -> bool:
    if isinstance(step, Request):
        return "allocs" in str(step.value) and short_name(job) in str(step.value)
    is_about_mounts = isinstance(step, ExpectMounts | ExpectTree | ExpectCalls | ExpectHeld)
    return is_about_mounts or any(reference.name in names for reference in step.references())
