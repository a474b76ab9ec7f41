"""The points of a sweep, each with the upgrade scenario that tries it."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from mountproof.plan.model import GATE, Plan, Point
from mountproof.scenario.faults import Misbehaviour
from mountproof.scenario.fields import short_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.expectations import ExpectDone, ExpectHeld
from mountproof.scenario.steps.jobs import Run
from mountproof.scenario.steps.nodes import Drain
from mountproof.scenario.steps.plugin import Fault, Heal, Release
from mountproof.scenario.steps.requests import Request
from mountproof.scenario.steps.volumes import VolumeAction
from mountproof.scenario.vocabulary import Rpc
from mountproof.sweep.rewriting import upgrading_between
from mountproof.sweep.step_states import StepState, step_states

_SWEPT_STEP = "mountproof-swept"
_RELEASING: tuple[Rpc, ...] = ("NodeUnpublishVolume", "NodeUnstageVolume", "ControllerUnpublishVolume")


@dataclass(frozen=True)
class Swept:
    point: Point
    """Its step has the number that the reference run gave it."""
    scenario: Scenario

    def placed_in(self, plan: Plan) -> Plan:
        """Give a plan of the scenario its point, numbered as that plan numbers its steps. The point's name stays."""
        last = sum(planned.phase == "steps" for planned in plan.steps)
        number = last - 1 if self.point.rpc else last  # The last step only waits until the call is held.
        text = self.point.text.replace(f"step {self.point.step}", f"step {number}", 1)
        description = f"{self.scenario.name}, with the first upgrade {text}."
        point = self.point.model_copy(update={"step": number, "text": text})
        return plan.model_copy(
            update={"point": point, "scenario": plan.scenario.model_copy(update={"description": description})}
        )


@dataclass(frozen=True)
class ReferenceCall:
    """A call that a scenario makes when nothing is upgraded."""

    step: int
    """The number of the last step before the call that changed the cluster."""
    rpc: Rpc
    volume: str
    earlier: int = 0
    """How many such calls about the volume came between that step and this call."""


def between_steps(reference: Plan) -> list[Swept]:
    """Return a point after each step. Of those with one state, the first is kept, which does most on mixed versions."""
    stages = [stage for stage in step_states(reference) if stage.planned.phase == "steps"]
    steps, points = reference.scenario.steps, dict[Hashable, Swept]()
    for stage in stages:
        is_idle_at_the_end = stage is stages[-1] and not stage.has_jobs
        if stage.state not in points and not stage.plugin_is_ill and not is_idle_at_the_end:
            number = stage.planned.number or 0
            text = f"after step {number} ({reference.describe(stage.planned)})"
            point = Point(name=f"after-step-{number}", text=text, step=number)
            points[stage.state] = _swept(reference, point, stage, steps[: stage.index + 1], [])
    return list(points.values())


def during_calls(reference: Plan, calls: Iterable[ReferenceCall]) -> list[Swept]:
    """Return two points for each call: one before it takes effect, and one after."""
    stages = {stage.planned.number: stage for stage in step_states(reference)}
    points: dict[Hashable, list[Swept]] = {}
    for call in calls:
        stage = stages[call.step]
        key = (stage.state, stage.planned.step.describe(), call.rpc, call.volume)
        if key not in points and _can_hold(stage, call) and call.volume in reference.scenario.volumes:
            points[key] = [_during(reference, stage, call, after=after) for after in (False, True)]
    return [each for pair in points.values() for each in pair]


def _can_hold(stage: StepState, call: ReferenceCall) -> bool:
    """A further hold would undo a race that the scenario has set up, or use up a fault that was meant for the step."""
    step = stage.planned.step
    if isinstance(step, Drain) and not step.keep_plugin and call.rpc in _RELEASING:
        return False  # The drain stops the plugin, and the held call with it, before anything can be upgraded.
    is_meant_to_fail = step.expects_refusal or (isinstance(step, Run) and step.expect == "failed")
    return not (stage.is_racing or stage.plugin_is_ill or is_meant_to_fail) and hasattr(step, "wait")


def _during(reference: Plan, stage: StepState, call: ReferenceCall, *, after: bool) -> Swept:
    step, volume = stage.planned.step, short_name(call.volume)
    fault = Misbehaviour(rpc=call.rpc, volume=call.volume, hold=GATE, times=1, skip=call.earlier, after=after)
    begun, ending = _interrupted(step)
    before = [*(each.step for each in reference.listing[: stage.index]), Fault(fault=fault), begun]
    side = "after it took effect" if after else "before it takes effect"
    name = f"step-{call.step}-{call.rpc}-{re.sub(r'[^A-Za-z0-9_]+', '-', volume).strip('-')}"
    point = Point(
        name=f"{name}-{'after' if after else 'before'}",
        text=f"during {call.rpc} of {volume} in step {call.step}, {side}",
        step=call.step,
        rpc=call.rpc,
        after=after,
    )
    return _swept(reference, point, stage, [*before, ExpectHeld(expect_held=GATE)], [Release(release=GATE), *ending])


def _interrupted(step: Step) -> tuple[Step, list[Step]]:
    """Return the step as it is begun before the upgrade, and the steps that see it to its end afterwards."""
    if isinstance(step, Request):  # Only the calls that follow its answer are swept.
        return step, []
    if isinstance(step, VolumeAction):  # The restart cuts the request off, so it is made again, as an operator would.
        return step.model_copy(update={"wait": False, "expect": "any"}), [step.model_copy(update={"id": None})]
    name = step.id or _SWEPT_STEP
    done = ExpectDone(expect_done=name).model_copy(update={"within": step.within})
    return step.model_copy(update={"wait": False, "id": name}), [done]


def _swept(reference: Plan, point: Point, stage: StepState, before: Sequence[Step], first: Sequence[Step]) -> Swept:
    own = [each for each in step_states(reference) if each.planned.phase == "steps" and each.index >= stage.index]
    calm = next((each.index for each in own if not each.is_racing), len(reference.listing))
    rest = reference.scenario.steps[stage.index + 1 :]
    last = [Heal(heal="all")] if (own[-1] if own else stage).has_faults else []
    racing = max(calm - stage.index - 1, 0)
    return Swept(point, upgrading_between(reference.scenario, point, before, [*first, *rest, *last], racing=racing))
