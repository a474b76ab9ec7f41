"""Lays the results out as a grid, with a row for each scenario and a column for each set of versions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mountproof.qualify.model import Qualification
from mountproof.results.case import WORST_FIRST, CaseResult
from mountproof.results.verdict import Verdict
from mountproof.scenario.rules import Harm
from mountproof.versions import Version, parse_version


@dataclass(frozen=True)
class Column:
    """One set of versions, with the upgrade orders that ran on it."""

    label: str
    orders: Sequence[str]


@dataclass(frozen=True)
class Cell:
    """The cases of one scenario on one set of versions."""

    column: Column
    cases: Sequence[CaseResult]

    @property
    def parts(self) -> list[list[CaseResult]]:
        """The cell's cases, split by the column's orders. If any case has no order, they all form one part."""
        if not self.cases or any(case.order is None for case in self.cases):
            return [list(self.cases)]
        return [[case for case in self.cases if case.order == order] for order in self.column.orders]


@dataclass(frozen=True)
class GridRow:
    scenario: str
    cells: Sequence[Cell]


@dataclass(frozen=True)
class Grid:
    columns: Sequence[Column]
    rows: Sequence[GridRow]

    def cases_of(self, scenario: str) -> list[CaseResult]:
        return [case for row in self.rows if row.scenario == scenario for cell in row.cells for case in cell.cases]


def tally(cases: Sequence[CaseResult]) -> list[tuple[Verdict, int]]:
    counts = Counter(case.verdict for case in cases)
    return [(verdict, counts[verdict]) for verdict in WORST_FIRST if counts[verdict]]


def harms_of(case: CaseResult) -> list[Harm]:
    return sorted({*(each.harm for each in case.findings), *(bug.harm for bug in case.known_bugs if bug.harm)})


def bugs_of(case: CaseResult) -> list[str]:
    """Name the bugs that give the case its verdict. A known bug is not why a case fails."""
    if case.verdict == "unexpected-pass":
        return [bug.id for bug in case.not_seen]
    deciding = [each for each in case.findings if each.explained_by is None] or case.findings
    return list(dict.fromkeys(each.cause for each in deciding if each.cause))


def search_text(case: CaseResult) -> str:
    """Return what the filter by text looks through."""
    found = [text for each in case.findings for text in (each.full_rule, each.message)]
    bugs = [bug.id for bug in (*case.known_bugs, *case.not_seen)] + [each.bug for each in case.findings if each.bug]
    return " ".join(dict.fromkeys([case.scenario, case.title, case.reason or "", *bugs, *found]))


def group_repeats(cases: Sequence[CaseResult]) -> dict[str, list[CaseResult]]:
    """Group the runs of a repeated case that had the same outcome.

    Each group is keyed by the folder of its first run, which is the only one that the page shows.
    """
    alike: dict[object, list[CaseResult]] = defaultdict(list)
    for case in cases:
        found = frozenset((each.check, each.rule, each.subject, each.explained_by) for each in case.findings)
        alike[case.case, case.verdict, case.reason, found].append(case)
    return {runs[0].dir: runs for runs in alike.values()}


def _version(text: str) -> Version:
    try:
        return parse_version(text)
    except ValueError:
        return Version("0")


def _heading(case: CaseResult, ambiguous: set[str]) -> tuple[int, tuple[Version, ...], str]:
    """Return the heading of the case's column, as two sort keys and then the label.

    `ambiguous` holds the versions that more than one binary has, which are told apart by their hashes.
    """
    builds = [build for build in case.builds if build.role != "cli"]
    names = [f"{each.version}_{each.sha256[:8]}" if each.version in ambiguous else each.version for each in builds]
    if not names:
        names = list(case.versions)
    versions = tuple(map(_version, case.versions))
    if len(set(names)) == 1:
        return 0, versions[:1], names[0]
    if builds and builds[0].role == "server":
        return 2, versions, f"server {names[0]}, client {names[-1]}"
    return 1, versions, " → ".join(names)


def make_grid(cases: Sequence[CaseResult], qualification: Qualification | None = None) -> Grid:
    """Build the grid. The scenarios that decide a qualification come first, and then those with the worst verdicts."""
    hashes = Counter(version for version, _ in {(b.version, b.sha256) for case in cases for b in case.builds})
    ambiguous = {version for version, count in hashes.items() if count > 1}
    headings = [_heading(case, ambiguous) for case in cases]
    cells: dict[tuple[str, str], list[CaseResult]] = defaultdict(list)
    orders: dict[str, set[str]] = {label: set() for _, _, label in sorted(headings)}
    urgency: dict[str, int] = {}
    for case, (_, _, label) in zip(cases, headings, strict=True):
        cells[case.scenario, label].append(case)
        if case.order:
            orders[label].add(case.order)
        urgency[case.scenario] = min(WORST_FIRST.index(case.verdict), urgency.get(case.scenario, len(WORST_FIRST)))
    deciding = [item for item in qualification.items if item.blocks] if qualification else []
    leading = [scenario for item in deciding for scenario in item.scenarios if scenario in urgency]
    scenarios = dict.fromkeys([*leading, *sorted(urgency, key=lambda name: (urgency[name], name))])
    columns = [Column(label, sorted(found)) for label, found in orders.items()]
    rows = [GridRow(name, [Cell(column, cells[name, column.label]) for column in columns]) for name in scenarios]
    return Grid(columns, rows)
