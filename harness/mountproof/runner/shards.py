"""Splits a run's cases among several machines."""

from collections.abc import Sequence

from mountproof.runner.case import Case
from mountproof.runner.pool import weight


def split_into_shards(cases: Sequence[Case], count: int) -> list[list[Case]]:
    """Give each case, the longest first, to the shard that has the least work so far.

    Every machine must come to the same answer, so nothing here depends on a path, a hash or a measured time.
    """

    def load(case: Case) -> int:
        return 0 if case.skip else weight(case)

    def rank(position: int) -> tuple[int, str, tuple[str, ...], str]:
        plan = cases[position].plan
        return -load(cases[position]), plan.scenario.name, plan.versions, plan.order or ""

    loads = [0] * count
    positions: list[list[int]] = [[] for _ in loads]
    for position in sorted(range(len(cases)), key=rank):
        lightest = loads.index(min(loads))
        loads[lightest] += load(cases[position])
        positions[lightest].append(position)
    return [[cases[position] for position in sorted(shard)] for shard in positions]
