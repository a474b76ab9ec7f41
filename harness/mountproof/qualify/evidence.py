"""Collects what a group of cases found, and whether they ran far enough for the lack of a finding to count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mountproof.qualify.model import Gap, PlannedCase
from mountproof.results.case import ENDED_EARLY, Bug, CaseResult, SavedFinding
from mountproof.scenario.needs import NOT_FOR_THE_DRIVER
from mountproof.sweep.controls import first_findings

Identity = tuple[str, str, str]


class CaseFinding(NamedTuple):
    """A finding, with the folder of the case that showed it."""

    folder: str
    finding: SavedFinding


def identity(finding: SavedFinding) -> Identity:
    return finding.check, finding.rule, finding.subject


def recovery_in(cases: Sequence[CaseResult]) -> str | None:
    """Say what `--recover` found in the first of the cases in which it came to an end."""
    for recovery in (case.recovery for case in cases if case.recovery):
        if recovery.healed_by or not recovery.unfinished:
            return f"In this run, it was healed by {recovery.healed_by or 'none of the remedies of `--recover`'}."
    return None


def ended_as_on_the_origin(case: CaseResult) -> bool:
    """Whether a point ended early over findings that the origin has too."""
    if case.point is None or not (case.reason or "").startswith(ENDED_EARLY):
        return False
    takes = {finding.takes for finding in first_findings(case)}
    return bool(takes) and takes <= {"old", "restart"}


def gap_of(planned: PlannedCase, result: CaseResult | None) -> Gap | None:
    """Return why the case did not run to its end, or None if it did."""
    if result is None:
        return Gap(dir=planned.dir, verdict="missing", reason="it was not run")
    if result.verdict == "unsupported" and (result.reason or "").startswith(NOT_FOR_THE_DRIVER):
        # The scenario does not suit the user's CSI driver. Any finding that it made before then still counts.
        return Gap(dir=planned.dir, verdict="skip", reason=result.reason or "")
    if result.verdict == "unsupported" and not planned.own and "loop devices" in (result.reason or ""):
        # Only the catalogue's block twins need them, and their originals have run.
        return Gap(dir=planned.dir, verdict="skip", reason=result.reason or "")
    if result.verdict == "skip" or result.verdict == "unsupported" or result.verdict == "error":
        return Gap(dir=planned.dir, verdict=result.verdict, reason=result.reason or "")
    if ended_as_on_the_origin(result):
        return None
    # A `fail` outranks an `error` as a verdict, so only its reason tells that the harness gave up later on.
    if result.reason and not any(finding.check == "agents" for finding in result.findings):
        return Gap(dir=planned.dir, verdict="error", reason=result.reason)
    return None


@dataclass(frozen=True)
class Evidence:
    cases: Sequence[tuple[PlannedCase, CaseResult | None]]

    @property
    def results(self) -> list[CaseResult]:
        return [result for _, result in self.cases if result]

    @property
    def gaps(self) -> set[str]:
        return {gap.verdict for planned, result in self.cases if (gap := gap_of(planned, result))}

    @property
    def complete(self) -> bool:
        """Whether every case ran all its steps, so that the lack of a finding means something."""
        return bool(self.cases) and not self.gaps and not any(result.reason for result in self.results)

    @property
    def why_incomplete(self) -> str:
        return "is skipped" if self.gaps == {"skip"} else "did not run to its end"

    @property
    def shown(self) -> dict[str, Bug]:
        """The known bugs that explain a finding, by ID."""
        return {bug.id: bug for result in self.results for bug in result.known_bugs}

    @property
    def due(self) -> dict[str, Bug]:
        """The known bugs that should have shown and did not, by ID."""
        return {bug.id: bug for result in self.results for bug in result.not_seen}

    @property
    def sometimes(self) -> dict[str, Bug]:
        """The known bugs that may or may not show on these versions, by ID."""
        return {bug.id: bug for planned, _ in self.cases for bug in planned.sometimes}

    def where(self, wanted: Callable[[SavedFinding], bool]) -> list[CaseFinding]:
        return [
            CaseFinding(result.dir, finding)
            for result in self.results
            for finding in result.findings
            if wanted(finding)
        ]

    def of(self, bug: str | None) -> list[CaseFinding]:
        """Return the findings that this known bug explains.

        With None, return the findings that no known bug explains.
        """
        return self.where(lambda finding: finding.explained_by == bug)


def identities(findings: Sequence[CaseFinding]) -> set[Identity]:
    return {identity(finding) for _, finding in findings}
