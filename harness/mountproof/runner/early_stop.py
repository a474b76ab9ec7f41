"""Ends a case that has failed, where going on would only wait out more deadlines for the same fault."""

from mountproof.checks.base import Violation
from mountproof.checks.expectation.allocations import is_up
from mountproof.checks.judge import Judge
from mountproof.history.state import State
from mountproof.results.verdict import NamedFinding, conclude
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.expectations import ExpectCalls, ExpectHeld, ExpectMounts, ExpectTree
from mountproof.scenario.steps.jobs import Run
from mountproof.scenario.steps.requests import Request

_PATIENCE = 4.0
"""Seconds for what is already known to be wrong. A healthy Nomad needs about one."""
_ONLY_ASK = (rules.EXPECTED_API.id, rules.EXPECTED_CLI.id, rules.EXPECTED_LOG.id, rules.EXPECTED_TREE.id)
"""No later step depends on what these rules are about."""


def why_stop_waiting(judge: Judge) -> str | None:
    """Once a deadline has been missed, nothing else about the same jobs and volumes gets one of its own.

    That does not hold for a finding that the scenario lists, or in a step that says `within` how long. Nor does it
    in a sweep before the next step is over: of two symptoms either may show first, and a control must have both.
    """
    state, patience = judge.state, _PATIENCE * judge.state.case.time_scale
    overdue = [each for each, since in judge.pending if state.time - since > patience and each.subject]
    if not overdue or not judge.findings or (state.step and state.step.within):
        return None
    for finding in conclude(judge).findings:
        missed_a_deadline = finding.rule.grace and finding.full_rule not in _ONLY_ASK
        is_compared = state.plan.point is not None and state.number <= finding.step + 1
        if _is_unforeseen(finding) and missed_a_deadline and state.time - finding.time > patience and not is_compared:
            for violation in overdue:
                if _concerns(violation, state) & _concerns(finding.violation, state):
                    return f"step {finding.step} had failed, and this was not waited for: {violation.message}"
    return None


def _is_unforeseen(finding: NamedFinding) -> bool:
    return finding.entry is None or finding.is_unforeseen


def _concerns(violation: Violation, state: State) -> set[str]:
    """The jobs and volumes that a violation is about. One about a node, a call or the plugin may be about any."""
    now, subject = state.now, violation.subject
    if subject in now.external_ids:
        return {subject}
    if subject in now.jobs:
        return {subject, *now.volumes_of(subject)}
    return {subject, *now.jobs, *now.external_ids}


def why_skip_later_steps(judge: Judge) -> str | None:
    """Later steps that need the job would each wait out a deadline, and report the same fault again.

    If the scenario lists the failure, its author has reckoned with it, and the case goes on.
    """
    state, step = judge.state, judge.state.step
    if judge.missed_its_call:
        return "the call that the reference run made did not come this time"
    if not isinstance(step, Run) or step.expect not in ("running", "complete") or not judge.findings:
        return None
    has_failed = any(
        (each.step, each.check, each.violation.subject) == (state.number, "expectation", step.job)
        and _is_unforeseen(each)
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
