"""Sums up a sweep: its points by what they met, and what the budget left out."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mountproof.plural import counted
from mountproof.results.case import WORST_FIRST, CaseResult, SavedFinding
from mountproof.results.run import Results
from mountproof.scenario.rules import harm_rank
from mountproof.sweep.controls import describe_controls, first_findings

_MOST_POINTS = 3


@dataclass(frozen=True)
class Group:
    """The points that met one bug or one kind of finding, or that have one verdict and no finding."""

    name: str
    cases: Sequence[CaseResult]
    finding: SavedFinding | None = None
    """As the first of the cases has it."""

    @property
    def is_unexplained(self) -> bool:
        return self.finding is not None and self.finding.explained_by is None

    @property
    def heading(self) -> str:
        return f"{self.name}, at {counted(len(self.cases), 'point')}"

    @property
    def controls(self) -> str:
        return describe_controls(self.finding, self.cases[0]) if self.finding and self.is_unexplained else ""


def groups(cases: Sequence[CaseResult]) -> list[Group]:
    """Group the cases that are points of a sweep, the worst first. A point that met two bugs is in two groups."""
    found: dict[tuple[str, object], dict[str, tuple[CaseResult, SavedFinding | None]]] = defaultdict(dict)
    for case in (each for each in cases if each.point):
        for finding in first_findings(case):
            found[finding.bug or finding.full_rule, finding.takes].setdefault(case.dir, (case, finding))
        for finding in case.findings:
            if finding.explained_by:
                found[finding.bug or finding.explained_by, "known"].setdefault(case.dir, (case, finding))
        if not case.findings or case.verdict not in ("fail", "known-bug"):
            found[case.verdict, "verdict"][case.dir] = case, None
    made = []
    for (name, _), points in found.items():
        members, findings = zip(*points.values(), strict=True)
        made.append(Group(name, members, findings[0]))
    return sorted(made, key=_urgency)


def _urgency(group: Group) -> tuple[int, int]:
    if group.finding is None:
        return WORST_FIRST.index(group.cases[0].verdict), 0
    return WORST_FIRST.index("fail" if group.is_unexplained else "known-bug"), harm_rank(group.finding.harm)


def sentence(found: Sequence[Group]) -> str:
    points = {case.dir: case.verdict for group in found for case in group.cases}
    kinds = sum(group.is_unexplained for group in found)
    bugs = sum(group.finding is not None for group in found) - kinds
    unjudged = sum(verdict in ("error", "unsupported", "skip") for verdict in points.values())
    return (
        f"The sweep of {counted(len(points), 'point')} has {counted(kinds, 'kind') + ' of' if kinds else 'no'} finding"
        + (f" beyond {counted(bugs, 'known bug')}" if bugs else " that no known bug explains" if kinds else "")
        + (f", and {counted(unjudged, 'point')} could not be judged." if unjudged else ".")
    )


def lines(results: Results, folder: Path) -> Iterator[str]:
    if found := groups(results.cases):
        yield sentence(found)
        for group in found:
            if group.finding and group.is_unexplained:
                yield f"  {group.heading}: {group.finding.message}"
                yield from (f"      {line}" for line in _where(group, folder))
            elif group.finding:
                yield f"  known: {group.heading}"
        yield ""
    yield from left_out(results)


def _where(group: Group, folder: Path) -> Iterator[str]:
    yield group.controls
    yield from (f"{each.scenario}  {each.title}" for each in group.cases[:_MOST_POINTS])
    if len(group.cases) > _MOST_POINTS:
        yield f"and {len(group.cases) - _MOST_POINTS} more"
    yield f"files: {folder / group.cases[0].dir}"


def left_out(results: Results) -> Iterator[str]:
    counts = Counter(each.partition("/")[0] for each in results.left_out)
    if counts:
        listed = ", ".join(f"{count} of {name}" for name, count in counts.items())
        cases = counted(len(results.left_out), "case")
        text = f"--budget left out {cases}, which the same command with --failed runs: {listed}"
        yield from textwrap.wrap(text, 116, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)
