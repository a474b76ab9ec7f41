"""Compares the orders and the methods of upgrading, and finds the cases that put a workaround to the test."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import get_args

from mountproof.plan.matrix import DEFAULT_ORDERS
from mountproof.qualify.exposure import met_already
from mountproof.qualify.model import (
    SUPPORTED_ORDER,
    Orders,
    PlannedCase,
    Procedure,
    Proof,
    Question,
    Trial,
    TrialFinding,
)
from mountproof.qualify.table import Column, Comparison
from mountproof.results.case import CaseResult
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.ranges import Order
from mountproof.scenario.rules import harm_rank
from mountproof.scenario.vocabulary import Method


def compare_orders(origin: str, comparisons: Sequence[Comparison]) -> Orders:
    """Compare the client-first and server-first upgrades from one origin."""
    only: dict[Order, list[str]] = {order: [] for order in DEFAULT_ORDERS}
    compared = unfinished = 0
    for comparison in (each for each in comparisons if each.old.label == origin):
        upgrade = comparison.upgrade
        if not {case.order for case, _ in upgrade.cases} >= only.keys() or upgrade.gaps & {"skip", "unsupported"}:
            continue
        if upgrade.gaps:
            unfinished += 1
            continue
        compared += 1
        found = {
            order: dict.fromkeys(
                finding.cause or finding.full_rule
                for planned, _, finding in upgrade.sightings
                if planned.order == order and finding.cause not in upgrade.sometimes
            )
            for order in only
        }
        for order, other in (DEFAULT_ORDERS, DEFAULT_ORDERS[::-1]):
            only[order] += [f"{each} in {comparison.scenario}" for each in found[order] if each not in found[other]]
    clean = [order for order, names in only.items() if not names]
    return Orders(
        origin=origin,
        compared=compared,
        unfinished=unfinished,
        only={order: tuple(names) for order, names in only.items() if names},
        safer=clean[0] if len(clean) == 1 and not unfinished else None,
    )


def _workload(case: PlannedCase) -> str:
    """The name that two scenarios share if they differ only in their method."""
    return case.base if case.own else case.scenario.removesuffix("-by-drain")


def procedure_from(
    origin: str, question: Question, results: Mapping[str, CaseResult], chosen: Method
) -> Procedure | None:
    """Compare the workloads that were planned with both methods. The user's own take the place of the catalogue's."""
    across = (origin, question.candidate.label)
    cases = [each for each in (*question.cases, *question.alternatives) if each.builds == across and each.method]
    methods = defaultdict(set)
    for case in cases:
        if case.dir not in results or results[case.dir].verdict != "skip":
            methods[_workload(case)].add(case.method)
    paired = [case for case in cases if len(methods[_workload(case)]) > 1]
    paired = [case for case in paired if case.own] or paired
    if not paired:
        return None
    trials = tuple(
        _trial(method, order, paired, results) for order in DEFAULT_ORDERS[::-1] for method in get_args(Method)
    )
    met = {bug for label, bug in met_already(question, results) if label == origin}
    return Procedure(
        origin=origin,
        workloads=tuple(dict.fromkeys(map(_workload, paired))),
        trials=trials,
        recommended=_safest([each for each in trials if each.order == SUPPORTED_ORDER], chosen, met),
    )


def _trial(method: Method, order: Order, cases: Sequence[PlannedCase], results: Mapping[str, CaseResult]) -> Trial:
    side = Column([(each, results.get(each.dir)) for each in cases if (each.method, each.order) == (method, order)])
    return Trial(
        method=method,
        order=order,
        cases=tuple(each.dir for each in side.results),
        finished=bool(side.cases) and not side.gaps,
        findings=_findings_in(side),
    )


def _findings_in(column: Column) -> tuple[TrialFinding, ...]:
    """One for each bug, and one for each broken rule that no bug explains."""
    found: dict[str, TrialFinding] = {}
    for _, case, finding in sorted(column.sightings, key=lambda each: harm_rank(each.finding.harm)):
        name, bug = finding.cause or finding.full_rule, case.bug_named(finding.cause) if finding.cause else None
        first = found.get(name) or TrialFinding(
            name=name, bug=bug, harm=finding.harm, message=finding.message, cases=()
        )
        found[name] = first.model_copy(update={"cases": tuple(dict.fromkeys((*first.cases, case.dir)))})
    return tuple(found.values())


def _safest(trials: Sequence[Trial], chosen: Method, met: Collection[str]) -> Method | None:
    """Take the method with the fewest findings of the worst harm, and the chosen one if they are alike.

    A bug that the jobs have `met` already says nothing of either method, and nor does one that shows by luck.
    """
    if not all(each.finished for each in trials):
        return None

    def cost(trial: Trial) -> tuple[list[int], bool]:
        findings = [each for each in trial.findings if each.name not in met and not (each.bug and each.bug.sometimes)]
        return [-harm_rank(each.harm) for each in findings], trial.method != chosen

    return min(trials, key=cost).method


def proofs(question: Question, results: Mapping[str, CaseResult]) -> Iterator[Proof]:
    """For each bug, pair a case that shows it with its workaround's case on the same builds. A failure goes first."""
    judged = [
        (planned, result)
        for planned in reversed(question.cases)
        if (result := results.get(planned.dir)) and result.verdict in ("pass", "known-bug", "fail")
    ]
    by_scenario = defaultdict(list)
    for planned, result in judged:
        by_scenario[planned.scenario, planned.builds].append(result)
    found = defaultdict(list)
    for planned, result in judged:
        for bug in result.known_bugs:
            scenario = catalogue_bugs()[bug.id].avoided_in if bug.id in catalogue_bugs() else None
            for other in by_scenario.get((scenario or "", planned.builds), ()):
                # Another bug's race may strike the scenario by luck, which says nothing of this workaround.
                holds = other.verdict != "fail" and all(
                    each.sometimes and each.id != bug.id for each in other.known_bugs
                )
                proof = Proof(bug=bug.id, without=result.dir, applied=other.dir, holds=holds)
                found[bug.id].append((proof.holds, other.order != result.order, proof))
    yield from (min(each, key=lambda entry: entry[:2])[2] for each in found.values())
