"""Follows a plain scenario step by step, and says how the cluster stands after each."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from mountproof.plan.model import Plan, PlannedStep
from mountproof.scenario.intent import Intent
from mountproof.scenario.steps.base import Action, Step
from mountproof.scenario.steps.expectations import ExpectDone, ExpectHeld
from mountproof.scenario.steps.jobs import Run, Stop
from mountproof.scenario.steps.requests import Request
from mountproof.scenario.vocabulary import HEALTH_CALLS


@dataclass(frozen=True)
class StepState:
    """A step of the plan, and how the cluster stands after it."""

    planned: PlannedStep
    index: int
    """The step's place in the plan's listing."""
    state: Hashable
    """This is equal after two steps that leave the cluster in the same state."""
    is_racing: bool
    """Something is under way that the scenario has timed: a step has not been waited for, or a call may be held."""
    has_jobs: bool
    has_faults: bool
    plugin_is_ill: bool
    """A fault keeps the plugin from being healthy, so an upgrade could not end."""


def step_states(plan: Plan) -> Iterator[StepState]:
    intent, unawaited, by_request = Intent.initial(plan.scenario), False, False
    last_event = None
    for index, planned in enumerate(plan.listing):
        step = planned.step
        if planned.number is None:
            continue
        step.apply(intent, plan.scenario)
        unawaited = not step.waits or (unawaited and not isinstance(step, Action | ExpectDone))
        by_request |= isinstance(step, Request) and step.may_start_jobs
        if _leaves_a_trace(step, racing=unawaited or bool(intent.gates)):
            last_event = index
        yield StepState(
            planned,
            index,
            state=(last_event, frozenset(intent.jobs.items()), frozenset(intent.submitted), frozenset(intent.blocked)),
            is_racing=unawaited or bool(intent.gates),
            has_jobs=bool(intent.jobs) or by_request,
            has_faults=bool(intent.faults or intent.cut),
            plugin_is_ill=any(fault.rpc in HEALTH_CALLS for fault in intent.faults),
        )


def _leaves_a_trace(step: Step, *, racing: bool) -> bool:
    """Whether the cluster differs after the step in more than which jobs run."""
    if isinstance(step, Run | Stop) and not racing:
        return step.purge if isinstance(step, Stop) else step.expect == "failed"
    return step.changes_cluster or isinstance(step, ExpectHeld)
