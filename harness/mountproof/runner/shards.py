"""Splits a run's cases among several machines."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from mountproof.runner.case import Case
from mountproof.runner.pool import weight

_SWEEP_FACTOR = 12
"""A sweep adds some two dozen upgrades to the three cases that a plain scenario has for each origin."""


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


def split_by_scenario(cases: Sequence[Case], swept: Collection[str], count: int) -> list[set[str]]:
    """Split the scenarios' names likewise. A qualification compares a scenario's cases, in all its forms."""
    work: Counter[str] = Counter()
    forms = defaultdict(set)
    for case in cases:
        name = case.plan.scenario.name
        base = name.partition("+")[0]
        forms[base].add(name)
        work[base] += 0 if case.skip else weight(case) * (_SWEEP_FACTOR if name in swept else 1)
    loads, shards = [0] * count, [set[str]() for _ in range(count)]
    for name in sorted(work, key=lambda name: (-work[name], name)):
        lightest = loads.index(min(loads))
        loads[lightest] += work[name]
        shards[lightest] |= forms[name]
    return shards
