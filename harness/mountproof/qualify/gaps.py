"""What a qualification did not try: the cases that did not run to their end, and what they leave uncovered."""

from collections.abc import Iterator, Sequence

from mountproof.qualify.model import Gap, PlannedCase, Question, Uncovered
from mountproof.results.case import ENDED_EARLY, CaseResult
from mountproof.results.run import Results
from mountproof.scenario.rules import RULES
from mountproof.sweep.controls import shown_by_controls

NOT_RUN = "it was not run"


def gap_of(planned: PlannedCase, result: CaseResult | None) -> Gap | None:
    """Return why the case did not run to its end, or None if it did."""
    if result is None:
        return Gap(dir=planned.dir, verdict="missing", reason=NOT_RUN)
    reason = result.reason or ""
    if result.verdict == "skip" or result.verdict == "unsupported" or result.verdict == "error":
        return Gap(dir=planned.dir, verdict=result.verdict, reason=reason)
    if reason.startswith(ENDED_EARLY) and not planned.own and _met_only_old_bugs(result):
        return Gap(dir=planned.dir, verdict="ended-early", reason=reason)
    # A `fail` outranks an `error` as a verdict, so only its reason tells that the harness gave up later on.
    if reason and not any(finding.check == "agents" for finding in result.findings):
        return Gap(dir=planned.dir, verdict="error", reason=reason)
    return None


def _met_only_old_bugs(case: CaseResult) -> bool:
    """Whether each finding is a known bug, or one that a sweep's control shows on the origin too."""
    return bool(case.findings) and all(each.cause or shown_by_controls(each)[0] for each in case.findings)


def gaps_in(question: Question, results: Results) -> Iterator[Gap]:
    found, left_out = {case.dir: case for case in results.cases}, set(results.left_out)
    references = {case.dir for case in question.swept if case.order is None}
    for planned in (*question.cases, *question.swept):
        if planned.dir in left_out:
            yield Gap(dir=planned.dir, verdict="left-out", reason="`--budget` left no time")
        elif gap := gap_of(planned, found.get(planned.dir)):
            yield gap
        elif planned.dir in references and found[planned.dir].verdict == "fail":
            yield Gap(dir=planned.dir, verdict="ended-early", reason="a reference run failed, so it was not swept")
    asked = question.folders
    for each in results.folders:
        if each not in asked and each not in left_out:
            reason = "its result is from another run" if each in found else NOT_RUN
            yield Gap(dir=each, verdict="missing", reason=reason)


def uncovered(question: Question, gaps: Sequence[Gap], results: Results) -> Uncovered:
    """Only the cases in which the candidate takes part count."""
    cases = [case for case in (*question.cases, *question.swept) if question.candidate.label in case.builds]
    why_not = {gap.dir: gap.reason for gap in gaps if gap.verdict in ("skip", "unsupported", "left-out")}
    ran = {case.scenario for case in cases if case.dir not in why_not}
    left_out = dict.fromkeys(question.not_chosen, "not chosen by name or tag")
    for case in cases:
        if case.scenario not in ran:
            left_out.setdefault(case.scenario, why_not[case.dir])
    folders = {case.dir for case in cases}
    coverages = [case.coverage for case in results.cases if case.dir in folders and case.coverage]
    judged = {rule for coverage in coverages for rule in coverage.rules}
    return Uncovered(scenarios=left_out, rules=tuple(rule for rule in RULES if coverages and rule not in judged))
