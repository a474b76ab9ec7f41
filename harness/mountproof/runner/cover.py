"""Orders the cases of a qualification so that its first minutes try as much of the candidate as they can."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from mountproof.plan.features import features_of, plain_name
from mountproof.runner.case import Case
from mountproof.runner.pool import least_seconds

_MIXED = 0.25
"""What a feature is worth on mixed versions, where only a change in what the agents tell each other adds anything."""
_UPGRADE = 0.25
"""What a feature is worth across an upgrade, on top of its own worth."""
_AGAIN = 0.2
"""The share of its worth that a feature keeps each time that it is tried."""


def covering_most_first(
    cases: Sequence[Case], candidate: str, seconds: Mapping[str, float] | None = None
) -> list[Case]:
    """Take again and again the case with the most untried features for its length.

    `candidate` is the hash of the new build. A case without it only serves to judge the others of its scenario, and
    goes just before the first of them. `seconds` has the measured length of some scenarios, by name.
    """
    tries = [case for case in cases if any(build.sha256 == candidate for build in case.builds)]
    origins, chosen = defaultdict(list), {case.dir for case in tries}
    for case in cases:
        if case.dir not in chosen:
            origins[case.plan.scenario.name].append(case)
    lengths = [(seconds or {}).get(plain_name(case.plan)) or least_seconds(case) for case in tries]
    ordered = [each for case in _greedy(tries, lengths) for each in (*origins.pop(case.plan.scenario.name, ()), case)]
    return ordered + [case for rest in origins.values() for case in rest]


def _worths(case: Case) -> dict[Hashable, float]:
    """Only an upgrade makes one build read what another has stored, so its features count apart."""
    builds = tuple(build.sha256 for build in case.builds[:2])
    features = features_of(case.plan)
    if len(set(builds)) == 1:
        return features
    if case.plan.shape == "skewed":
        return {("mixed", each): _MIXED * worth for each, worth in features.items()}
    return features | {("upgrade", each): _UPGRADE * worth for each, worth in features.items()}


def _greedy(cases: Sequence[Case], lengths: Sequence[float]) -> Iterator[Case]:
    worths, tried = list(map(_worths, cases)), Counter[Hashable]()

    def cost(index: int) -> float:
        return -round(sum(worth * _AGAIN ** tried[key] for key, worth in worths[index].items()) / lengths[index], 9)

    # A case only loses worth, so one that is still the first when it is looked at again is the best of all.
    queue = sorted((cost(index), index) for index in range(len(cases)))
    while queue:
        _, index = heapq.heappop(queue)
        if queue and (cost(index), index) > queue[0]:
            heapq.heappush(queue, (cost(index), index))
        else:
            tried.update(worths[index].keys())
            yield cases[index]
