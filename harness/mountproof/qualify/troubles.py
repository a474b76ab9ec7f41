"""Puts each finding of some cases down to a bug: the one that explains it, or else those that it resembles."""

from collections.abc import Iterable, Iterator

from mountproof.qualify.model import Trouble
from mountproof.results.case import Bug, CaseResult, SavedFinding
from mountproof.scenario.rules import harm_rank


def bugs_behind(finding: SavedFinding, case: CaseResult) -> Iterator[Bug]:
    if finding.explained_by:
        yield from [bug for bug in case.known_bugs if bug.id == finding.explained_by][:1]
    else:
        yield from (Bug.named(each.id) for each in case.resembles if finding.full_rule in each.rules)


def troubles_in(cases: Iterable[CaseResult]) -> tuple[Trouble, ...]:
    """Return one trouble for each likeliest bug, and one for each broken rule that fits no bug. The worst is first."""
    found: dict[str, Trouble] = {}
    for case in cases:
        for finding in case.findings:
            bug = next(bugs_behind(finding, case), None)
            new = Trouble(
                name=bug.id if bug else finding.full_rule, bug=bug, harm=finding.harm, message=finding.message, cases=()
            )
            old = found.get(new.name, new)
            worst = min(old, new, key=lambda each: harm_rank(each.harm))
            found[new.name] = worst.model_copy(update={"cases": tuple(dict.fromkeys((*old.cases, case.dir)))})
    return tuple(sorted(found.values(), key=lambda each: harm_rank(each.harm)))
