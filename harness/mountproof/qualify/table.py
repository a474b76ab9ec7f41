"""The table of what showed where: a row for each bug or unexplained finding, in each scenario, from each origin."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mountproof.bugs.catalogue import release_has
from mountproof.qualify.gaps import gap_of
from mountproof.qualify.model import SUPPORTED_ORDER, Binary, Cell, Listed, PlannedCase, Question, Row
from mountproof.qualify.own_scenarios import is_damage
from mountproof.results.case import Bug, CaseResult, SavedFinding
from mountproof.results.run import Results
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.rules import harm_rank
from mountproof.sweep.controls import describe_controls, shown_by_controls


class Sighting(NamedTuple):
    planned: PlannedCase
    case: CaseResult
    finding: SavedFinding

    @property
    def symptom(self) -> tuple[str, str]:
        return self.finding.full_rule, self.finding.subject

    @property
    def key(self) -> str | tuple[str, str]:
        """Findings with one key are one row."""
        return self.finding.cause or self.symptom


@dataclass(frozen=True)
class Column:
    """Cases of one scenario: those on an origin, across the upgrade from it, or on the candidate."""

    cases: Sequence[tuple[PlannedCase, CaseResult | None]]

    @property
    def results(self) -> list[CaseResult]:
        return [result for _, result in self.cases if result]

    @cached_property
    def sightings(self) -> list[Sighting]:
        return [Sighting(planned, case, each) for planned, case in self.cases if case for each in case.findings]

    @cached_property
    def gaps(self) -> set[str]:
        return {gap.verdict for planned, result in self.cases if (gap := gap_of(planned, result))}

    @property
    def is_complete(self) -> bool:
        """Whether every case ran all its steps, so that the lack of a finding means something."""
        return bool(self.cases) and not self.gaps and not any(result.reason for result in self.results)

    @cached_property
    def due(self) -> dict[str, Bug]:
        """The known bugs that should have shown and did not, by ID."""
        return {bug.id: bug for result in self.results for bug in result.not_seen}

    @cached_property
    def sometimes(self) -> dict[str, Bug]:
        """The scenario's known bugs that may or may not show on these versions, by ID."""
        return {bug.id: bug for planned, _ in self.cases for bug in planned.sometimes}


@dataclass(frozen=True)
class Comparison:
    """One scenario, from one origin."""

    scenario: str
    old: Binary
    new: Binary
    origin: Column
    upgrade: Column
    candidate: Column

    @property
    def columns(self) -> tuple[Column, Column, Column]:
        return self.origin, self.upgrade, self.candidate


def comparisons(question: Question, results: Results, cases: Sequence[PlannedCase]) -> list[Comparison]:
    """A scenario for which the budget left the candidate no time says nothing of the upgrade."""
    found, left_out, new = {case.dir: case for case in results.cases}, set(results.left_out), question.candidate
    groups: dict[tuple[str, ...], list[tuple[PlannedCase, CaseResult | None]]] = defaultdict(list)
    for planned in cases:
        groups[planned.scenario, *planned.builds].append((planned, found.get(planned.dir)))
    cut = {case.scenario for case in cases if case.dir in left_out}
    cut -= {case.scenario for case in cases if new.label in case.builds and case.dir in found}
    return [
        Comparison(
            scenario,
            old,
            new,
            *(Column(groups[scenario, *labels]) for labels in ([old.label], [old.label, new.label], [new.label])),
        )
        for old in question.origins
        for scenario in dict.fromkeys(planned.scenario for planned in cases)
        if scenario not in cut
    ]


def rows_of(question: Question, results: Results) -> Iterator[Row]:
    for comparison in comparisons(question, results, question.cases):
        yield from _rows(comparison)
    for comparison in comparisons(question, results, question.swept):
        yield from _rows_of_sweep(comparison)


def _grouped(sightings: Sequence[Sighting]) -> dict[object, list[Sighting]]:
    groups: dict[object, list[Sighting]] = defaultdict(list)
    for each in sightings:
        groups[each.key].append(each)
    return groups


def _rows(comparison: Comparison) -> Iterator[Row]:
    origin, upgrade, candidate = comparison.columns
    groups = _grouped([*candidate.sightings, *upgrade.sightings, *origin.sightings])
    for seen in groups.values():
        # A scenario that does not list a bug does nothing to bring it on, so any release in its range may miss it.
        is_unlisted = not any(each.finding.explained_by for each in seen)
        before, after = (
            _cell(column, seen, may_miss=is_unlisted and release_has(seen[0].finding.bug, build.version))
            for column, build in ((origin, comparison.old), (candidate, comparison.new))
        )
        if after.state == "not-seen" and (why := _why_masked(candidate, seen)):
            after = after.model_copy(update={"state": "not-tried", "why": why})
        yield _row(comparison, seen, before, _cell(upgrade, seen), after)
    listed = {
        key: bug for each in (upgrade, candidate) if not each.gaps for key, bug in (each.sometimes | each.due).items()
    }
    for key, bug in listed.items():
        if key not in groups:
            before, across, after = (_cell(column, [], bug=key) for column in comparison.columns)
            yield Row(
                scenario=comparison.scenario,
                upgrade_from=comparison.old.label,
                bug=bug,
                origin=before,
                upgrade=across,
                candidate=after,
            )


def _cell(column: Column, seen: Sequence[Sighting], *, bug: str | None = None, may_miss: bool = False) -> Cell:
    bug = bug or seen[0].finding.cause
    folders = [case.dir for case in column.results]
    listed: Listed = "sometimes" if may_miss or bug in column.sometimes else "due" if bug in column.due else None
    if showing := [each.case.dir for each in seen if each.case.dir in folders]:
        return Cell(state="seen", cases=tuple(dict.fromkeys(showing)), listed=listed)
    if column.is_complete:
        return Cell(state="not-seen", cases=tuple(folders), listed=listed)
    why = "is skipped" if column.gaps == {"skip"} else "did not run to its end"
    return Cell(state="not-tried", listed=listed, why=f"the scenario {why}", has_error="error" in column.gaps)


def _why_masked(candidate: Column, seen: Sequence[Sighting]) -> str:
    """Why it proves nothing that the candidate's cases, which ran to their end, did not show the row's bug."""
    symptoms = {each.symptom for each in seen}
    for each in candidate.sightings:
        if each.finding.cause is None:
            return "the scenario fails"
        if each.symptom in symptoms:
            return f"the same finding is put down to {each.finding.cause}"
    return ""


def _rows_of_sweep(comparison: Comparison) -> Iterator[Row]:
    """A point has no twin on the builds alone. Its controls stand in for them or, for a known bug, its range does."""
    reference = comparison.origin
    for seen in _grouped([each for each in comparison.upgrade.sightings if each.finding.cause]).values():
        bug = seen[0].finding.cause
        before, after = (
            Cell(
                state="not-tried",
                why="the sweep does not run",
                listed="sometimes" if _is_listed(seen[0], build) else None,
            )
            for build in (comparison.old, comparison.new)
        )
        if showing := [each.case.dir for each in reference.sightings if each.finding.cause == bug]:
            before = Cell(state="seen", cases=(showing[0],))
        yield _row(comparison, seen, before, _cell(comparison.upgrade, seen), after)
    # A finding may need the candidate at one point, and any restart at another, so each point has rows of its own.
    for each in comparison.upgrade.sightings:
        if each.finding.cause is None:
            here = Cell(state="seen", cases=(each.case.dir,))
            absent = {False: Cell(state="not-seen"), None: Cell(state="not-tried", why="its control did not finish")}
            before, after = (here if shown else absent[shown] for shown in shown_by_controls(each.finding))
            yield _row(comparison, [each], before, here, after)


def _is_listed(sighting: Sighting, build: Binary) -> bool:
    finding = sighting.finding
    by_entry = build.label in sighting.planned.listed_for.get(finding.explained_by or "", ())
    return release_has(finding.bug, build.version) if finding.bug else by_entry


def _row(comparison: Comparison, seen: Sequence[Sighting], origin: Cell, upgrade: Cell, candidate: Cell) -> Row:
    worst = min(seen, key=lambda each: harm_rank(each.finding.harm))
    case, finding = worst.case, worst.finding
    later = [each for each in seen if comparison.new.label in each.planned.builds]
    damaged = [each for each in later if is_damage(each.finding, each.planned)]
    bug = case.bug_named(finding.cause) if finding.cause else None
    return Row(
        scenario=comparison.scenario,
        upgrade_from=comparison.old.label,
        bug=bug,
        origin=origin,
        upgrade=upgrade,
        candidate=candidate,
        message=finding.message,
        harm=min(finding.harm, bug.harm if bug else None, key=harm_rank),
        rules=tuple(dict.fromkeys(each.finding.full_rule for each in seen)),
        entries=tuple(dict.fromkeys(filter(None, (each.finding.explained_by for each in seen)))),
        is_unlisted=any(each.finding.explained_by is None for each in seen),
        is_regression=any(each.finding.regression for each in later),
        damage=tuple(dict.fromkeys(each.case.dir for each in damaged)),
        accepts_damage=all(each.finding.explained_by in catalogue_bugs() for each in damaged),
        cut_short=any(each.case.reason and each.finding.explained_by is None for each in seen),
        while_mixed=any(len(each.planned.builds) > 1 and each.case.order in (None, SUPPORTED_ORDER) for each in seen),
        point=f"{case.order}, {case.point.text}" if case.point else None,
        controls=describe_controls(finding, case) if case.point and finding.explained_by is None else None,
    )
