"""What a plan asks of Nomad, as a set by which two plans can be compared."""

from collections.abc import Hashable, Iterator
from itertools import pairwise

from pydantic import BaseModel

from mountproof.plan.model import Plan
from mountproof.plan.workload import workload_of
from mountproof.scenario.causes import causes_among
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.requests import Api, Cli

_CHOICES = {"access", "attachment", "type", "driver", "layout", "rpc", "expect", "capabilities", "via", "code"}
"""The keys whose values choose between paths in Nomad's code. Of other keys it only counts that they are set."""


def features_of(plan: Plan) -> set[Hashable]:
    scenario, steps = plan.scenario, [planned.step for planned in plan.steps]
    changes = [step.key for step in steps if step.changes_cluster]
    parts = (scenario.cluster, scenario.plugin, *scenario.volumes.values(), *scenario.jobs.values(), *steps)
    traits = {trait for _, held in workload_of(scenario).with_traits() for trait in held}
    return {
        *(each for part in parts for each in _settings(part)),
        *pairwise(changes),
        *((trait, key) for trait in traits for key in changes),
        *causes_among(steps, scenario),
        *(("asks", *_request(step)) for step in steps if isinstance(step, Api | Cli)),
        *(("bug", bug.name) for bug in scenario.known_bugs),
    }


def _settings(part: BaseModel) -> Iterator[Hashable]:
    for key, value in part.model_dump(mode="json", exclude_defaults=True).items():
        yield type(part).__name__, key, str(value) if key in _CHOICES and not isinstance(value, dict) else None
        yield from ((type(part).__name__, key, inner) for inner in (value if isinstance(value, dict) else ()))


def _request(step: Step) -> list[str]:
    """The first words of a command, or the start of a path, without the names of volumes and jobs."""
    return step.describe().replace("/", " ").split()[:4]
