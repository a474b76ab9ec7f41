"""Turns the findings of a qualification's sweeps into items. A finding's controls stand in for the other builds."""

from collections.abc import Iterator, Mapping

from mountproof.qualify.evidence import ended_as_on_the_origin, recovery_in
from mountproof.qualify.model import SWEEP_OF, Change, Item, Question
from mountproof.qualify.procedure import SUPPORTED_ORDER
from mountproof.results.case import CaseResult, Takes
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.sweep.controls import describe_controls, first_findings

_CHANGES: dict[Takes | None, Change] = {
    "new": "new-failure",
    "change": "new-failure",
    "old": "fixes",
    "restart": "stays",
}


def sweep_items(question: Question, results: Mapping[str, CaseResult]) -> Iterator[Item]:
    for planned in question.swept:
        case = results.get(planned.dir)
        if case is None or case.point is None:
            continue
        # A race that every release has can show in one control and not in the other.
        is_race = any(bug and bug.sometimes for bug in (catalogue_bugs().get(each.id) for each in case.resembles))
        for finding in first_findings(case):
            notes = [f"{finding.full_rule} shows {case.order}, {case.point.text}"]
            notes.append(describe_controls(finding, case))
            if finding.takes == "old":
                notes.append(f"it can still strike during the upgrade from {planned.builds[0]}")
            if ended_as_on_the_origin(case):
                notes.append(f"the case's later steps were not judged, since {case.reason}")
            yield Item(
                change="undecided"
                if is_race and finding.takes != "restart"
                else _CHANGES.get(finding.takes, "undecided"),
                bug=None,
                url=None,
                symptoms=(finding.message,),
                harm=finding.harm,
                rules=(finding.full_rule,),
                origins=planned.builds[:1],
                scenarios=(SWEEP_OF + case.scenario,),
                cases=(case.dir,),
                lasting=finding.takes != "change",
                notes=tuple(notes),
                resembles=case.resembles,
                trigger=f"The first node is upgraded {case.point.text}.",
                recovery=recovery_in([case]),
                while_mixed=case.order == SUPPORTED_ORDER,
            )
