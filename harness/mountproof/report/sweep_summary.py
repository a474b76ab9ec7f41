"""Sums up a sweep: each kind of finding once, and what the budget left out."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from mountproof.plural import counted
from mountproof.results.case import CaseResult, SavedFinding
from mountproof.results.run import Results
from mountproof.scenario.rules import harm_rank
from mountproof.sweep.controls import describe_controls, first_findings

_MOST_POINTS = 3


def lines(results: Results, folder: Path) -> Iterator[str]:
    kinds: dict[object, list[tuple[CaseResult, SavedFinding]]] = defaultdict(list)
    for case in results.cases:
        for finding in first_findings(case) if case.point else ():
            kinds[finding.full_rule, finding.takes].append((case, finding))
    if kinds:
        yield f"The sweep has {counted(len(kinds), 'kind')} of finding that no known bug of the scenario explains:"
        for found in sorted(kinds.values(), key=lambda found: harm_rank(found[0][1].harm)):
            yield from _kind(found, folder)
        yield ""
    yield from left_out(results)


def _kind(found: Sequence[tuple[CaseResult, SavedFinding]], folder: Path) -> Iterator[str]:
    case, finding = found[0]
    yield f"  {finding.full_rule}, at {counted(len(found), 'point')}: {finding.message}"
    yield f"      {describe_controls(finding, case)}"
    yield from (f"      {each.scenario}  {each.title}" for each, _ in found[:_MOST_POINTS])
    if len(found) > _MOST_POINTS:
        yield f"      and {len(found) - _MOST_POINTS} more"
    yield f"      files: {folder / case.dir}"


def left_out(results: Results) -> Iterator[str]:
    counts = Counter(each.partition("/")[0] for each in results.left_out)
    if counts:
        listed = ", ".join(f"{count} of {name}" for name, count in counts.items())
        cases = counted(len(results.left_out), "case")
        text = f"--budget left out {cases}, which the same command with --failed runs: {listed}"
        yield from textwrap.wrap(text, 116, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)
