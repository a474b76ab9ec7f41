"""Pairs the steps of a scenario's two upgrade orders, and marks where their findings or their mounts differ."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from mountproof.history.moment import Moment
from mountproof.plan.model import Plan, PlannedStep
from mountproof.report.html.case_details import CaseDetails, StepDetails
from mountproof.report.html.changes import Tree, changed_tree
from mountproof.report.tree import tree_rows
from mountproof.results.case import CaseResult, SavedFinding
from mountproof.scenario.steps.nodes import NodeAction
from mountproof.sweep.step_states import step_states

_ALLOC_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CHILD_JOB = re.compile(r"/(periodic|dispatch)-.*")

Mount = tuple[str, str, str]
"""A path without its allocation's ID, the volume behind it, and the job. Two cases can have these in common."""


@dataclass(frozen=True)
class Side:
    """What one order did for a pair. It has no steps if a `when` dropped them, or if the case ended before them."""

    steps: Sequence[StepDetails]
    trees: Sequence[Tree] = ()
    """The mounts after the steps. They are drawn only where a difference begins or changes."""

    @property
    def findings(self) -> list[SavedFinding]:
        return [finding for step in self.steps for finding in step.findings]


@dataclass(frozen=True)
class Pair:
    """One step of the scenario, or all the steps that upgrade one node, in both orders."""

    phase: str
    title: str
    sides: tuple[Side, Side]
    mounts_differ: bool

    @property
    def differs(self) -> bool:
        return self.mounts_differ or _found(self.sides[0].findings) != _found(self.sides[1].findings)


@dataclass(frozen=True)
class Comparison:
    other: CaseResult
    pairs: Sequence[Pair]
    outcomes_differ: bool

    @property
    def words(self) -> str:
        if count := sum(pair.differs for pair in self.pairs):
            return f"they differ in {count} of {len(self.pairs)} steps"
        if self.outcomes_differ:
            return "their verdicts or findings differ"
        return "no difference" if self.pairs else "no difference in their findings"


def compare_orders(case: CaseResult, details: CaseDetails, other: CaseResult, other_details: CaseDetails) -> Comparison:
    outcomes_differ = (case.verdict, _found(case.findings)) != (other.verdict, _found(other.findings))
    if not (details.plan and other_details.plan):
        return Comparison(other, [], outcomes_differ)
    ours, theirs = _by_place(details.plan, details.steps), _by_place(other_details.plan, other_details.steps)
    pairs: list[Pair] = []
    drawn, racing = None, {each.planned.number for each in step_states(details.plan) if each.is_racing}
    for place in ours | theirs:
        mine, yours = ours.get(place, []), theirs.get(place, [])
        if not mine and not yours:
            continue
        phase, title = place[:2]
        sides = Side(mine), Side(yours)
        extra = _difference(phase, mine, yours, racing)
        if any(extra) and extra != drawn:
            sides = _with_trees(mine, extra[0], case), _with_trees(yours, extra[1], other)
        drawn = extra if any(extra) else drawn
        pairs.append(Pair(phase, title, sides, any(extra)))
    return Comparison(other, pairs, outcomes_differ)


def _found(findings: Sequence[SavedFinding]) -> set[tuple[str, str, str | None]]:
    return {(each.full_rule, each.subject, each.explained_by) for each in findings}


def _by_place(plan: Plan, steps: Sequence[StepDetails]) -> dict[tuple[str, str, Hashable], list[StepDetails]]:
    """The orders number their steps differently, so a step is known by its phase, its title and which of those it is.

    Dropped steps are counted too, so that the ones after them keep their places.
    """
    taken = {step.number: step for step in steps if step.number}
    seen: Counter[Hashable] = Counter()
    places: dict[tuple[str, str, Hashable], list[StepDetails]] = {}
    for title, planned in _units(plan):
        seen[kind := (planned[0].phase, title)] += 1
        places[(*kind, seen[kind])] = [taken[each.number] for each in planned if each.number in taken]
    return places


def _units(plan: Plan) -> Iterator[tuple[str, list[PlannedStep]]]:
    """A node's drain and the jobs that are submitted again go with its upgrade: they vary with what runs by then."""
    keys: list[tuple[str, int | None]] = []
    for is_upgrade, steps in groupby(plan.listing, lambda planned: planned.phase == "upgrade"):
        run = list(steps)
        node = next((each.step.node for each in run if isinstance(each.step, NodeAction)), "")
        for planned in run:
            node = planned.step.node if isinstance(planned.step, NodeAction) else node
            title = f"upgrade {node} to {plan.version(planned.hop + 1)}" if is_upgrade else plan.describe(planned)
            keys.append((title, None if is_upgrade else len(keys)))
    for (title, _), group in groupby(zip(keys, plan.listing, strict=True), lambda each: each[0]):
        yield title, [planned for _, planned in group]


def _mounts(moment: Moment, node: str) -> dict[str, Mount]:
    return {
        row.path: (_ALLOC_ID.sub("", row.path), row.volume, _CHILD_JOB.sub("", row.job))
        for row in tree_rows(moment, node)
        if row.volume
    }


def _difference(
    phase: str, mine: Sequence[StepDetails], yours: Sequence[StepDetails], racing: Collection[int | None]
) -> list[dict[str, list[str]]]:
    """After the `racing` steps something is still under way, so their mounts differ by chance."""
    if not mine or not yours or mine[-1].number in racing:
        return []
    # The orders upgrade a node at different times, so the outcomes compare only if they began from the same mounts.
    if phase == "upgrade" and ((mine[0].number or 0) - 1 in racing or any(_extra(mine[0].before, yours[0].before))):
        return []
    return _extra(mine[-1].after, yours[-1].after)


def _extra(first: Moment, second: Moment) -> list[dict[str, list[str]]]:
    """Return for each moment, by node, the paths of the mounts that the other moment lacks.

    The scheduler picks among equal clients by chance, so each client is held against the one that is most like it.
    """
    ours, theirs = ({node: _mounts(each, node) for node in {**first.hosts, **second.hosts}} for each in (first, second))
    options = [
        (node, other, _lacking(ours[node], theirs[other]), _lacking(theirs[other], ours[node]))
        for node in ours
        for other in theirs
    ]
    extra: list[dict[str, list[str]]] = [{}, {}]
    for node, other, mine, yours in sorted(options, key=lambda each: (len(each[2] + each[3]), each[0] != each[1])):
        if node not in extra[0] and other not in extra[1]:
            extra[0][node], extra[1][other] = mine, yours
    return [{node: paths for node, paths in side.items() if paths} for side in extra]


def _lacking(mounts: dict[str, Mount], others: dict[str, Mount]) -> list[str]:
    left = Counter(others.values())
    paths = []
    for path, mount in mounts.items():
        left[mount] -= 1
        if left[mount] < 0:
            paths.append(path)
    return paths


def _with_trees(steps: Sequence[StepDetails], extra: dict[str, list[str]], case: CaseResult) -> Side:
    now, mark = steps[-1].after, f"only in {case.order}"
    return Side(steps, [changed_tree(now, now, node, dict.fromkeys(extra.get(node, ()), mark)) for node in now.hosts])
