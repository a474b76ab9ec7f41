"""What a group of cases showed, and whether their silence means anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mountproof.report.qualification.model import Gap, PlannedCase
from mountproof.report.results import Bug, CaseResult, SavedFinding
from mountproof.scenario.needs import NOT_FOR_THE_DRIVER

Identity = tuple[str, str, str]
CaseFinding = tuple[str, SavedFinding]
"""A case's folder, and a finding in it."""


def identity(finding: SavedFinding) -> Identity:
    return finding.check, finding.rule, finding.subject


def gap_of(planned: PlannedCase, result: CaseResult | None) -> Gap | None:
    if result is None:
        return Gap(dir=planned.dir, verdict="missing", reason="it was not run")
    if result.verdict == "unsupported" and (result.reason or "").startswith(NOT_FOR_THE_DRIVER):
        # What it found before that came to light still counts, as an item.
        return Gap(dir=planned.dir, verdict="skip", reason=result.reason or "")
    if result.verdict == "skip" or result.verdict == "unsupported" or result.verdict == "error":
        return Gap(dir=planned.dir, verdict=result.verdict, reason=result.reason or "")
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
        """Every case ran all its steps, so what they did not show is not there."""
        return bool(self.cases) and not self.gaps and not any(result.reason for result in self.results)

    @property
    def why_incomplete(self) -> str:
        return "is skipped" if self.gaps == {"skip"} else "did not run to its end"

    @property
    def shown(self) -> dict[str, Bug]:
        return {bug.id: bug for result in self.results for bug in result.known_bugs}

    @property
    def due(self) -> dict[str, Bug]:
        """The entries that should have shown, and did not."""
        return {bug.id: bug for result in self.results for bug in result.not_seen}

    @property
    def sometimes(self) -> dict[str, Bug]:
        return {bug.id: bug for planned, _ in self.cases for bug in planned.sometimes}

    def where(self, wanted: Callable[[SavedFinding], bool]) -> list[CaseFinding]:
        return [(result.dir, finding) for result in self.results for finding in result.findings if wanted(finding)]

    def of(self, bug: str | None) -> list[CaseFinding]:
        """The findings that an entry explains or, with None, that none does."""
        return self.where(lambda finding: finding.explained_by == bug)


def identities(findings: Sequence[CaseFinding]) -> set[Identity]:
    return {identity(finding) for _, finding in findings}
