"""What a plan asks of Nomad, as features by which two plans can be compared."""

from collections.abc import Hashable, Iterator
from itertools import pairwise

from pydantic import BaseModel

from mountproof.plan.model import Plan
from mountproof.plan.workload import workload_of
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.causes import causes_among
from mountproof.scenario.steps.base import Expectation, Step
from mountproof.scenario.steps.plugin import Fault
from mountproof.scenario.steps.requests import Api, Cli

_CHOICES = {"access", "attachment", "type", "driver", "layout", "rpc", "expect", "capabilities", "via", "code"}
"""The keys whose values choose between paths in Nomad's code. Of other keys it only counts that they are set."""
_BOOKKEEPING = {"id", "within", "when", "unless"}
"""Nomad never sees these keys of a step."""

_PAIR = 0.05
"""A long scenario has pairs by the dozen, and they would outweigh a short one that is alone in what it does."""
_CAUSE = 3.0
"""Only a fault, a restart or a race reaches the code that recovers from it."""
_TOGETHER = 2.0
"""A restart while no server answers takes another path than either of the two alone."""
_SCENARIO = 10.0
"""Each scenario was written for something that no other shows, which its steps and settings may not tell."""
_BUG = {"data": 4.0, "storage": 4.0}
"""By its harm, the worth of seeing that a fixed bug has not come back. Any other bug is worth 1."""
_BROKEN = 0.4
"""The share of its worth that a scenario keeps if a bug is due in it, since what it is about can't break again."""


def features_of(plan: Plan) -> dict[Hashable, float]:
    """Each feature, with what it is worth to try it."""
    scenario, steps = plan.scenario, [planned.step for planned in plan.steps]
    changes = [step.key for step in steps if step.changes_cluster]
    doing = [step for step in steps if not isinstance(step, Expectation)]
    parts = (scenario.cluster, scenario.plugin, *scenario.volumes.values(), *scenario.jobs.values(), *doing)
    traits = {trait for _, held in workload_of(scenario).with_traits() for trait in held}
    pairs = [*pairwise(changes), *((trait, key) for trait in traits for key in changes)]
    singles = [
        *(each for part in parts for each in _settings(part)),
        *(("step", key) for key in changes),
        *(("asks", *_request(step)) for step in steps if isinstance(step, Api | Cli)),
    ]
    recoveries = [each for step in steps for each in _error_path(step)]
    causes = sorted(causes_among(steps, scenario))
    harms = {name: bug.harm for name, bug in catalogue_bugs().items()}
    present = [bug for bug in scenario.known_bugs if bug.holds(plan.running(plan.first_builds))]
    fixed = {bug.name for bug in scenario.known_bugs} - {bug.name for bug in present}
    is_broken = any(not bug.sometimes for bug in present)
    return {
        **dict.fromkeys(pairs, _PAIR),
        **dict.fromkeys(singles, 1.0),
        **dict.fromkeys((*causes, *recoveries), _CAUSE),
        ("together", *causes): _TOGETHER,
        **{("bug", name): _BUG.get(harms.get(name, ""), 1.0) for name in fixed},
        ("scenario", plain_name(plan)): _SCENARIO * (_BROKEN if is_broken else 1),
    }


def plain_name(plan: Plan) -> str:
    """The name of the plan's scenario, which its twin with ACLs shares."""
    return plan.scenario.name.removesuffix("+acl")


def _error_path(step: Step) -> Iterator[Hashable]:
    """Nomad has a branch for each error code of each call, and for each reason that it gives for a refusal."""
    if isinstance(step, Fault) and step.fault.error:
        yield step.fault.rpc, step.fault.error
    if reason := getattr(step, "reason", None):
        yield step.key, reason


def _settings(part: BaseModel) -> Iterator[Hashable]:
    for key, value in part.model_dump(mode="json", exclude_defaults=True, exclude=_BOOKKEEPING).items():
        yield type(part).__name__, *_setting(key, value)
        if isinstance(value, dict):
            yield from ((type(part).__name__, key, *_setting(*inner)) for inner in value.items())


def _setting(key: str, value: object) -> tuple[str, str | None]:
    return key, str(value) if key in _CHOICES and not isinstance(value, dict) else None


def _request(step: Step) -> list[str]:
    """The first words of a command, or the start of a path, without the names of volumes and jobs."""
    return step.describe().replace("/", " ").split()[:4]
