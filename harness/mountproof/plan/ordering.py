"""Orders cases so that the first ones try as much as they can."""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from mountproof.plan.model import Plan
from mountproof.scenario.causes import causes_among
from mountproof.scenario.intent import Intent
from mountproof.scenario.owed import placement
from mountproof.scenario.steps.nodes import Upgrade

T = TypeVar("T")


def most_untried_first(
    worths: Sequence[Mapping[Hashable, float]], again: float, tried: Iterable[Hashable] = ()
) -> Iterator[int]:
    """Yield again and again the index of the item whose features are worth most.

    A feature keeps the share `again` of its worth each time that it is tried.
    """
    times = Counter(tried)

    def cost(index: int) -> float:
        return -round(sum(worth * again ** times[key] for key, worth in worths[index].items()), 9)

    # An item only loses worth, so one that is still the first when it is looked at again is the best of all.
    queue = sorted((cost(index), index) for index in range(len(worths)))
    while queue:
        _, index = heapq.heappop(queue)
        if queue and (cost(index), index) > queue[0]:
            heapq.heappush(queue, (cost(index), index))
        else:
            times.update(worths[index].keys())
            yield index


def most_different_first(items: Sequence[T], plan_of: Callable[[T], Plan], after: Iterable[Plan] = ()) -> list[T]:
    """Put first the items whose traits are the least tried. `after` are the plans that come before all."""
    tried = [trait for plan in after for trait in _traits(plan)]
    return [items[index] for index in most_untried_first([_traits(plan_of(item)) for item in items], 0.25, tried)]


def _traits(plan: Plan) -> dict[Hashable, float]:
    """Return each trait with its weight. Most pair the moment of the upgrade with one thing about the cluster."""
    steps, point = [planned.step for planned in plan.steps], plan.point
    if point is None:
        pairs = [(plan.versions, plan.order, each) for each in _circumstances(plan, len(steps))]
        return dict.fromkeys([plan.scenario.name, *pairs], 1.0)
    start = next((index for index, step in enumerate(steps) if isinstance(step, Upgrade)), 0)
    changes = [step.key for step in steps[:start] if step.changes_cluster]
    following = next((step.key for step in steps[start:] if step.changes_cluster and step.key != Upgrade.key), None)
    moment = (plan.order, point.rpc, point.after, *changes[-1:])
    around = {(moment, each) for each in (following, *_circumstances(plan, start))}
    # Together these weigh as much as one trait, or the scenario that does most would take every moment for itself.
    weights: dict[Hashable, float] = dict.fromkeys(around, 1 / len(around))
    return weights | dict.fromkeys([plan.scenario.name, (plan.scenario.name, point.step), moment], 1.0)


def _circumstances(plan: Plan, until: int) -> Iterator[Hashable]:
    scenario, steps = plan.scenario, [planned.step for planned in plan.steps[:until]]
    yield from causes_among(steps, scenario)
    yield scenario.plugin.layout, scenario.cluster.clients > 1, scenario.cluster.servers > 1, scenario.cluster.acl
    intent = Intent.initial(scenario)
    for step in steps:
        step.apply(intent, scenario)
        for name, volume in scenario.volumes.items() if step.names == "job" else ():
            if users := placement.users(name, intent, scenario):
                yield volume.access, len(users) > 1
