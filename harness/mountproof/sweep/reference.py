"""Reads from a history the calls that a sweep can hold."""

from collections import Counter
from collections.abc import Iterable
from typing import cast

from mountproof.history.calls import Call
from mountproof.history.records import Answered, CaseBegan, PluginEvent, Record, StepBegan
from mountproof.history.state import State
from mountproof.plan.model import PlannedStep
from mountproof.scenario.steps.requests import Request
from mountproof.scenario.vocabulary import ATTACH, DETACH, NODE_EXPAND, PUBLISH, STAGE, UNPUBLISH, UNSTAGE, Rpc
from mountproof.sweep.points import ReferenceCall

SWEPT_CALLS = (ATTACH, STAGE, PUBLISH, "ControllerExpandVolume", NODE_EXPAND, UNPUBLISH, UNSTAGE, DETACH)


def reference_calls(records: Iterable[Record]) -> list[ReferenceCall]:
    """Return the calls that succeeded, by step and then in the order of a volume's life.

    A call that an `api` or `cli` step was still waiting on is left out, since nothing says how to make that step again.
    """
    stream = iter(records)
    case = next(stream)
    assert isinstance(case, CaseBegan)
    state = State(case)
    cause: PlannedStep | None = None
    is_awaited = False
    seen = Counter[tuple[int, str, str]]()
    calls: list[tuple[Call, int, int]] = []
    for record in stream:
        state.take(record)
        if isinstance(record, StepBegan) and record.planned and _can_cause_calls(record.planned):
            cause, is_awaited = record.planned, isinstance(record.planned.step, Request)
        elif isinstance(record, Answered) and cause and record.planned.number == cause.number:
            is_awaited = False
        elif isinstance(record, PluginEvent) and record.event == "start" and record.rpc in SWEPT_CALLS and cause:
            call, step = state.calls[record.call], cause.number or 0
            if not is_awaited:
                calls.append((call, step, seen[step, call.rpc, call.volume]))
            seen[step, call.rpc, call.volume] += 1
    found = [
        ReferenceCall(step, cast(Rpc, call.rpc), state.now.volume_named(call.volume), earlier)
        for call, step, earlier in calls
        if call.code == "OK" and not call.resumed
    ]
    return sorted(found, key=lambda call: (call.step, SWEPT_CALLS.index(call.rpc), call.volume, call.earlier))


def _can_cause_calls(planned: PlannedStep) -> bool:
    return planned.step.changes_cluster or planned.step.expects_refusal
