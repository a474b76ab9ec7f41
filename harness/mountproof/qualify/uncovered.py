"""Works out what a qualification says nothing about."""

from collections.abc import Mapping, Sequence

from mountproof.qualify.model import Gap, Question, Uncovered
from mountproof.results.case import CaseResult
from mountproof.scenario.rules import RULES


def uncovered(question: Question, gaps: Sequence[Gap], results: Mapping[str, CaseResult]) -> Uncovered:
    """Only the cases in which the candidate takes part count."""
    cases = [case for case in (*question.cases, *question.swept) if question.candidate.label in case.builds]
    why_not = {gap.dir: gap for gap in gaps if gap.verdict in ("skip", "left-out")}
    ran = {case.scenario for case in cases if case.dir not in why_not}
    left_out = dict.fromkeys(question.not_chosen, "not chosen by name or tag")
    for case in cases:
        if case.scenario not in ran:
            left_out.setdefault(case.scenario, why_not[case.dir].reason)
    coverages = [each for case in cases if case.dir in results and (each := results[case.dir].coverage)]
    judged = {rule for coverage in coverages for rule in coverage.rules}
    return Uncovered(scenarios=left_out, rules=tuple(rule for rule in RULES if coverages and rule not in judged))
