"""Orders the cases of a qualification so that its first minutes try as much of the candidate as they can."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

from mountproof.plan.features import features_of, plain_name
from mountproof.plan.ordering import most_untried_first
from mountproof.runner.case import Case
from mountproof.runner.pool import least_seconds

_MIXED = 0.25
"""What a feature is worth on mixed versions, where only a change in what the agents tell each other adds anything."""
_UPGRADE = 0.25
"""What a feature is worth across an upgrade, on top of its own worth."""
_AGAIN = 0.2
"""The share of its worth that a feature keeps each time that it is tried."""


def covering_most_first(
    cases: Sequence[Case], candidate: str, seconds: Mapping[str, float] | None = None, own: Collection[str] = ()
) -> list[Case]:
    """Take again and again the case with the most untried features for its length.

    `candidate` is the hash of the new build. A case without it only serves to judge the others of its scenario, and
    goes just before the first of them. `seconds` has the measured length of some scenarios, by name.

    Without some cases there is no verdict, so they go ahead of all: those whose folders are in `own`, and one upgrade
    from each origin.
    """
    tries = [case for case in cases if any(build.sha256 == candidate for build in case.builds)]
    origins, chosen = defaultdict(list), {case.dir for case in tries}
    for case in cases:
        if case.dir not in chosen:
            origins[case.plan.scenario.name].append(case)
    lengths = [(seconds or {}).get(plain_name(case.plan)) or least_seconds(case) for case in tries]
    worths = [
        {key: worth / length for key, worth in _worths(case).items()}
        for case, length in zip(tries, lengths, strict=True)
    ]
    best = [tries[index] for index in most_untried_first(worths, _AGAIN)]
    upgrades = {case.builds[0].sha256: case.dir for case in reversed(best) if case.plan.shape == "upgrade"}
    needed = {*own, *(folder for origin, folder in upgrades.items() if origin != candidate)}
    best.sort(key=lambda case: case.dir not in needed)
    ordered = [each for case in best for each in (*origins.pop(case.plan.scenario.name, ()), case)]
    rest = [case for cases in origins.values() for case in cases]
    return [*(case for case in rest if case.dir in own), *ordered, *(case for case in rest if case.dir not in own)]


def _worths(case: Case) -> dict[Hashable, float]:
    """Only an upgrade makes one build read what another has stored, so its features count apart."""
    builds = tuple(build.sha256 for build in case.builds[:2])
    features = features_of(case.plan)
    if len(set(builds)) == 1:
        return features
    if case.plan.shape == "skewed":
        return {("mixed", each): _MIXED * worth for each, worth in features.items()}
    return features | {("upgrade", each): _UPGRADE * worth for each, worth in features.items()}
