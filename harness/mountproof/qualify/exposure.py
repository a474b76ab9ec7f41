"""Says which of the user's jobs and volumes each bug can reach."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from mountproof.bugs.catalogue import release_has
from mountproof.plan.workload import TRAITS, reach
from mountproof.qualify.model import Exposure, Item, Question, Status
from mountproof.results.case import Bug, CaseResult
from mountproof.scenario.bugs import Trait, catalogue_bugs
from mountproof.scenario.rules import SERIOUS, harm_rank


def exposures(question: Question, items: Sequence[Item], results: Mapping[str, CaseResult]) -> tuple[Exposure, ...]:
    """Cover each bug that showed, and each serious bug that the catalogue lists for these versions."""
    if not question.workloads:
        return ()
    uses = [each for workload in question.workloads for each in workload.with_traits()]
    own = {case.scenario for case in (*question.cases, *question.alternatives) if case.own}
    seen: dict[str, dict[str, None]] = defaultdict(dict)
    bugs = {name: Bug.named(name) for name in _serious_bugs(question)}
    bugs |= {item.bug: Bug.named(item.bug) for item in items if item.bug in catalogue_bugs()}
    for case in (each for each in results.values() if each.scenario in own):
        for name in filter(None, (finding.cause for finding in case.findings)):
            seen[name][case.dir] = None
            bugs.setdefault(name, case.bug_named(name))

    def exposure(bug: Bug) -> Exposure:
        needs = _needs(bug)
        found = reach(uses, needs)
        may_reach = found.jobs or (needs and question.not_imported)
        return Exposure(
            bug=bug,
            status="seen" if bug.id in seen else "could-reach" if may_reach else "does-not-apply",
            jobs=found.jobs,
            volumes=found.volumes,
            needs=" and ".join(TRAITS[each] for each in needs),
            cases=tuple(seen.get(bug.id, ())),
            on=tuple(_builds_with(bug.id, question)),
        )

    found = map(exposure, bugs.values())
    return tuple(sorted(found, key=lambda each: (get_args(Status).index(each.status), harm_rank(each.bug.harm))))


def _needs(bug: Bug) -> tuple[Trait, ...]:
    return catalogue_bugs()[bug.id].reaches if bug.id in catalogue_bugs() else ()


def _serious_bugs(question: Question) -> Iterator[str]:
    for name, bug in catalogue_bugs().items():
        if bug.harm in SERIOUS and any(_builds_with(name, question)):
            yield name


def _builds_with(name: str, question: Question) -> Iterator[str]:
    """Yield the labels of the builds for which the catalogue lists the bug."""
    return (build.label for build in (*question.origins, question.candidate) if release_has(name, build.version))
