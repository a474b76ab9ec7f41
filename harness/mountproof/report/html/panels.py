"""Decides how much the page shows of each case, and reads the cases one after the other."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mountproof.report.html.case_details import CaseDetails, log_files, read_details
from mountproof.report.html.orders import Comparison, compare_orders
from mountproof.results.case import WORST_FIRST, CaseResult

MOST_DETAILED_CASES = 300
MOST_DETAILED_PASSES = 30
MOST_LOG_BYTES = 100_000_000
"""These limits keep the page of a long run small enough for a browser."""


@dataclass(frozen=True)
class Panel:
    case: CaseResult
    details: CaseDetails
    comparison: Comparison | None


class Panels:
    """The cases that the qualification cites get their steps and logs first, and then those with the worst verdicts."""

    def __init__(self, folder: Path, cases: Sequence[CaseResult], cited: Collection[str]) -> None:
        self._folder = folder
        ranked = sorted(
            (case for case in cases if case.verdict != "skip"),
            key=lambda case: (case.dir not in cited, WORST_FIRST.index(case.verdict)),
        )
        # An order that passed is compared with one that did not.
        notable = {case.scenario for case in ranked if case.order and case.verdict != "pass"}
        plain = [each for each in ranked if each.verdict == "pass" and each.dir not in cited]
        left_out = {
            each.dir for each in [case for case in plain if case.scenario not in notable][MOST_DETAILED_PASSES:]
        }
        shown = [case for case in ranked if case.dir not in left_out]
        self._with_steps = {case.dir for case in shown[:MOST_DETAILED_CASES]}
        self.without_steps = len(ranked) - len(self._with_steps)
        self._with_logs, room = set(), MOST_LOG_BYTES
        for case in shown:
            if (size := sum(path.stat().st_size for path in log_files(folder / case.dir))) <= room:
                self._with_logs.add(case.dir)
                room -= size

    def of(self, cases: Sequence[CaseResult]) -> Iterator[Panel]:
        """Only the cases that are compared with each other are in memory together."""
        compared = [case for case in cases if case.order and not case.point and case.verdict != "skip"]
        details = {case.dir: self._read(case) for case in compared}
        for case in cases:
            if case.dir not in details:
                yield Panel(case, self._read(case), None)
                continue
            others = sorted((each for each in compared if each.order != case.order), key=lambda each: each.repeat or 0)
            comparisons = (compare_orders(case, details[case.dir], other, details[other.dir]) for other in others)
            yield Panel(case, details[case.dir], next(comparisons, None))

    def _read(self, case: CaseResult) -> CaseDetails:
        return read_details(
            self._folder, case, with_steps=case.dir in self._with_steps, with_logs=case.dir in self._with_logs
        )
