"""Compares the results on the origins with those on the candidate, and does no I/O."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from mountproof.plan.matrix import DEFAULT_ORDERS
from mountproof.qualify.decisions import decided
from mountproof.qualify.evidence import Evidence, gap_of
from mountproof.qualify.exposure import exposures
from mountproof.qualify.model import (
    Change,
    Gap,
    Item,
    Orders,
    PlannedCase,
    Qualification,
    Question,
    Section,
)
from mountproof.qualify.procedure import procedure_from, proofs
from mountproof.qualify.sweeps import sweep_items
from mountproof.qualify.uncovered import uncovered
from mountproof.qualify.upgrade import SOMETIMES, Upgrade, distinct, distinct_bugs
from mountproof.results.case import CaseResult
from mountproof.results.run import Results
from mountproof.scenario.ranges import Order
from mountproof.scenario.rules import harm_rank


def _precedence(item: Item) -> tuple[object, ...]:
    """Return the key by which items are sorted.

    Within one kind of change, the items that were measured on both sides come first. Ties go to the worst harm, then to
    what lasts after the upgrade, then to the most broken rules, and then to a bug with a public report.
    """
    weight = (not item.measured, harm_rank(item.harm), not item.lasting, -len(item.rules), item.url is None)
    return (get_args(Change).index(item.change), *weight, item.name)


def _merged(items: Iterable[Item]) -> tuple[Item, ...]:
    """Merge the items that report the same change to the same bug, across scenarios and origins."""
    groups: dict[tuple[Section, str | None, str], list[Item]] = defaultdict(list)
    for item in sorted(items, key=_precedence):
        groups[item.section, item.bug, item.bug or item.scenarios[0]].append(item)
    merged = []
    for (section, bug, name), group in groups.items():
        fields = ("symptoms", "rules", "origins", "scenarios", "cases", "notes")
        joined = {field: distinct(text for item in group for text in getattr(item, field)) for field in fields}
        if bug and section == "fixes":
            kinds: tuple[Section, ...] = ("brings", "damage", "undecided", "stays")
            left = [item for kind in kinds for item in groups.get((kind, bug, name), ())]
            scenarios = distinct(item.scenarios[0] for item in left if item.origins[0] in joined["origins"])
            if scenarios:
                joined["notes"] += (f"only in part: see also {', '.join(scenarios)}",)
        whole = {
            "harm": min((item.harm for item in group), key=harm_rank),
            "resembles": distinct_bugs(each for item in group for each in item.resembles),
            "while_mixed": any(item.while_mixed for item in group),
            "cut_short": any(item.cut_short for item in group),
        }
        merged.append(group[0].model_copy(update=joined | whole))
    return tuple(sorted(merged, key=_precedence))


def _orders(origin: str, upgrades: Iterable[Upgrade]) -> Orders:
    """Compare the client-first and server-first upgrades from one origin."""
    only: dict[Order, list[str]] = {order: [] for order in DEFAULT_ORDERS}
    compared = unfinished = 0
    for upgrade in upgrades:
        across = upgrade.across
        sides = {order: Evidence([case for case in across.cases if case[0].order == order]) for order in only}
        if not all(side.cases for side in sides.values()) or "skip" in across.gaps:
            continue
        if across.gaps:
            unfinished += 1
            continue
        compared += 1
        problems = {
            order: distinct(
                finding.explained_by or finding.full_rule
                for _, finding in side.where(lambda finding: True)
                if finding.explained_by not in across.sometimes
            )
            for order, side in sides.items()
        }
        for order, other in (DEFAULT_ORDERS, DEFAULT_ORDERS[::-1]):
            only[order] += [f"{each} in {upgrade.scenario}" for each in problems[order] if each not in problems[other]]
    clean = [order for order, found in only.items() if not found]
    return Orders(
        origin=origin,
        compared=compared,
        unfinished=unfinished,
        only={order: tuple(found) for order, found in only.items() if found},
        safer=clean[0] if len(clean) == 1 and not unfinished else None,
    )


def _exit_status(question: Question, items: Sequence[Item], gaps: Sequence[Gap]) -> int:
    verdicts = {gap.verdict for gap in gaps}
    if "unsupported" in verdicts or any(item.blocks for item in items):
        return 1
    if verdicts & {"error", "missing"}:
        return 3
    skipped = {gap.dir for gap in gaps}
    idle = {item.name for item in items if item.obstacle == "no-job"}
    tried = [
        case
        for case in question.cases
        if question.candidate.label in case.builds and case.dir not in skipped and case.scenario not in idle
    ]
    # A CSI driver that refuses every volume still passes the scenarios that have no volume, which proves nothing.
    if any(question.plugins) and not any(case.mounts for case in tried):
        return 2
    return 0 if tried else 2


def _of_this_shard(question: Question, results: Results) -> Question:
    own = set(results.folders)
    kinds = {"cases": question.cases, "swept": question.swept, "alternatives": question.alternatives}
    return question.model_copy(
        update={key: tuple(case for case in cases if case.dir in own) for key, cases in kinds.items()}
    )


def _upgrades(question: Question, results: Results) -> list[Upgrade]:
    """A scenario for which the budget left the candidate no time says nothing of the upgrade."""
    found, left_out = {case.dir: case for case in results.cases}, set(results.left_out)
    groups: dict[tuple[str, tuple[str, ...]], list[tuple[PlannedCase, CaseResult | None]]] = defaultdict(list)
    for planned in question.cases:
        groups[planned.scenario, planned.builds].append((planned, found.get(planned.dir)))
    new = question.candidate.label
    cut = {case.scenario for case in question.cases if case.dir in left_out}
    cut -= {case.scenario for case in question.cases if new in case.builds and case.dir in found}
    return [
        Upgrade(scenario, old, new, *(Evidence(groups[scenario, builds]) for builds in ((old,), (old, new), (new,))))
        for old in (origin.label for origin in question.origins)
        for scenario in distinct(planned.scenario for planned in question.cases)
        if scenario not in cut
    ]


def _gaps(question: Question, results: Results) -> Iterator[Gap]:
    found, left_out = {case.dir: case for case in results.cases}, set(results.left_out)
    for planned in (*question.cases, *question.swept):
        if planned.dir in left_out:
            yield Gap(dir=planned.dir, verdict="left-out", reason="`--budget` left no time")
        elif gap := gap_of(planned, found.get(planned.dir)):
            yield gap
    # Only its own shard knows of a sweep's case.
    asked = question.folders
    yield from (
        Gap(dir=each, verdict="missing", reason="it was not run") for each in results.missing if each not in asked
    )


def compare(whole: Question, results: Results) -> Qualification:
    question = _of_this_shard(whole, results) if results.shard else whole
    found, origins = {case.dir: case for case in results.cases}, [origin.label for origin in question.origins]
    upgrades = _upgrades(question, results)
    items = _merged([*(item for upgrade in upgrades for item in upgrade.items()), *sweep_items(question, found)])
    shown = {item.bug for item in items if item.change in ("brings", "stays")}
    items = tuple(
        decided(item, question.decisions) for item in items if not (item.notes == (SOMETIMES,) and item.bug in shown)
    )
    gaps = tuple(_gaps(question, results))
    status = _exit_status(question, items, gaps)
    return Qualification(
        question=whole,
        exit_status=0 if results.shard and status == 2 else status,  # Another shard may have a case to run.
        items=items,
        orders=tuple(_orders(old, (each for each in upgrades if each.old == old)) for old in origins),
        gaps=gaps,
        procedures=tuple(filter(None, (procedure_from(old, question, found) for old in origins))),
        proofs=tuple(proofs(question, found)),
        exposures=exposures(question, items, found),
        uncovered=uncovered(question, gaps, found),
        shard=f"{results.shard.index}/{results.shard.count}" if results.shard else None,
    )
