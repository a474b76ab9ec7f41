"""Aligns the steps of a scenario's two upgrade orders, and marks where their outcomes differ."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mountproof.report.html.case_details import StepDetails
from mountproof.results.case import CaseResult, SavedFinding


@dataclass(frozen=True)
class Pair:
    """One step in both orders. An order lacks it if its `when` dropped it, or if the case ended before it."""

    title: str
    steps: tuple[StepDetails | None, StepDetails | None]

    @property
    def differs(self) -> bool:
        first, second = (step and (_found(step.findings), step.changes) for step in self.steps)
        return first != second


@dataclass(frozen=True)
class Comparison:
    other: CaseResult
    pairs: Sequence[Pair]
    outcomes_differ: bool

    @property
    def words(self) -> str:
        if count := sum(pair.differs for pair in self.pairs):
            return f"they differ in {count} of {len(self.pairs)} steps"
        if self.outcomes_differ:
            return "their verdicts or findings differ"
        return "no difference" if self.pairs else "no difference in their findings"


def _found(findings: Sequence[SavedFinding]) -> set[tuple[str, str, str | None]]:
    return {(each.full_rule, each.subject, each.explained_by) for each in findings}


def _by_title(steps: Sequence[StepDetails]) -> dict[tuple[str, int], StepDetails]:
    """The orders number their steps differently, so a step is known by its title and by which of that title it is."""
    seen: Counter[str] = Counter()
    keyed = {}
    for step in (each for each in steps if each.number):
        seen[step.title] += 1
        keyed[step.title, seen[step.title]] = step
    return keyed


def compare_orders(
    case: CaseResult, steps: Sequence[StepDetails], other: CaseResult, other_steps: Sequence[StepDetails]
) -> Comparison:
    ours, theirs = (_by_title(each) if steps and other_steps else {} for each in (steps, other_steps))
    pairs = [Pair(key[0], (ours.get(key), theirs.get(key))) for key in ours | theirs]
    return Comparison(other, pairs, (case.verdict, _found(case.findings)) != (other.verdict, _found(other.findings)))
