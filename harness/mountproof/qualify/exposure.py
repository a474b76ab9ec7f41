"""Says which of the user's jobs and volumes each bug reaches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from mountproof.bugs.catalogue import release_has
from mountproof.plan.workload import TRAITS, needs_of, reach
from mountproof.qualify.gaps import gap_of
from mountproof.qualify.model import Exposure, PlannedCase, Question, Row, Status
from mountproof.results.case import Bug, CaseResult
from mountproof.scenario.bugs import catalogue_bugs, race_that_forces
from mountproof.scenario.rules import SERIOUS, harm_rank


def exposures(question: Question, rows: Sequence[Row], results: Mapping[str, CaseResult]) -> list[Exposure]:
    """Cover each bug that showed, and each serious bug that the catalogue lists for these versions."""
    if not question.workloads and not question.site:
        return []
    uses = [each for workload in question.workloads for each in workload.with_traits()]
    mine = {case.scenario for case in question.every_case if case.is_of_the_users_jobs}
    own = [case for case in question.every_case if case.scenario in mine and case.dir in results]
    seen: dict[str, dict[str, PlannedCase]] = defaultdict(dict)
    bugs = {name: Bug.named(name) for name in _serious_bugs(question)}
    bugs |= {row.bug.id: Bug.named(row.bug.id) for row in rows if row.bug and row.bug.id in catalogue_bugs()}
    for case in own:
        for name in filter(None, (finding.cause for finding in results[case.dir].findings)):
            seen[name][case.dir] = case
            bugs.setdefault(name, results[case.dir].bug_named(name))

    def exposure(bug: Bug) -> Exposure:
        needs, showing = needs_of(bug.id), seen.get(bug.id, {})
        hit = dict.fromkeys(case.base for case in showing.values())
        in_vain = [case for case in _forcing(bug.id, question, results) if case.base not in hit]
        spared = {job for case in in_vain for job in question.jobs_of(case.base)}
        found = reach([each for each in uses if each[0].job not in spared], needs)
        may_reach = found.jobs or (needs and question.not_imported)
        return Exposure(
            bug=bug,
            status="seen" if showing else "could-reach" if may_reach else "does-not-apply",
            jobs=found.jobs or tuple(job for name in hit for job in question.jobs_of(name)),
            volumes=found.volumes,
            needs=" and ".join(TRAITS[each] for each in needs),
            cases=tuple(showing) or (() if may_reach else tuple(case.dir for case in in_vain)),
            on=tuple(_builds_with(bug.id, question)),
        )

    return sorted(
        map(exposure, bugs.values()),
        key=lambda each: (get_args(Status).index(each.status), harm_rank(each.bug.harm), each.bug.id),
    )


def met_already(question: Question, results: Mapping[str, CaseResult]) -> set[tuple[str, str]]:
    """Each origin with each bug that the user's jobs meet on it, with no agent restarted."""
    met = {
        (case.builds[0], finding.cause)
        for case in question.every_case
        if case.is_of_the_users_jobs and case.restarts_no_agent and len(case.builds) == 1 and case.dir in results
        for finding in results[case.dir].findings
        if finding.cause
    }
    kin = [(name, bug.same_cause_as) for name, bug in catalogue_bugs().items() if not bug.avoided_by_drain]
    return met | {(origin, name) for origin, cause in met for name, same in kin if same == cause}


def _forcing(bug: str, question: Question, results: Mapping[str, CaseResult]) -> list[PlannedCase]:
    """The cases that forced the bug's race, of the scenarios for which all of those ran to their end."""
    race = race_that_forces(bug)
    cases = [case for case in question.cases if race and case.race == race]
    unfinished = {case.base for case in cases if gap_of(case, results.get(case.dir))}
    return [case for case in cases if case.base not in unfinished]


def _serious_bugs(question: Question) -> Iterator[str]:
    for name, bug in catalogue_bugs().items():
        if bug.harm in SERIOUS and any(_builds_with(name, question)):
            yield name


def _builds_with(name: str, question: Question) -> Iterator[str]:
    """Yield the labels of the builds for which the catalogue lists the bug."""
    return (build.label for build in (*question.origins, question.candidate) if release_has(name, build.version))
