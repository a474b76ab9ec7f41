"""What a group of cases showed, and whether their silence means anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mountproof.report.qualification.model import Asked, Gap
from mountproof.report.results import Bug, CaseResult, SavedFinding
from mountproof.scenario.needs import NOT_FOR_THE_DRIVER

Identity = tuple[str, str, str]
Sighting = tuple[str, SavedFinding]
"""A case's folder, and a finding in it."""


def identity(finding: SavedFinding) -> Identity:
    return finding.check, finding.rule, finding.subject


def gap_of(asked: Asked, result: CaseResult | None) -> Gap | None:
    if result is None:
        return Gap(dir=asked.dir, verdict="missing", reason="it was not run")
    if result.verdict == "unsupported" and (result.reason or "").startswith(NOT_FOR_THE_DRIVER):
        # What it found before that came to light still counts, as an item.
        return Gap(dir=asked.dir, verdict="skip", reason=result.reason or "")
    if result.verdict == "skip" or result.verdict == "unsupported" or result.verdict == "error":
        return Gap(dir=asked.dir, verdict=result.verdict, reason=result.reason or "")
    # A `fail` outranks an `error` as a verdict, so only its reason tells that the harness gave up later on.
    if result.reason and not any(finding.check == "agents" for finding in result.findings):
        return Gap(dir=asked.dir, verdict="error", reason=result.reason)
    return None


@dataclass(frozen=True)
class Evidence:
    cases: Sequence[tuple[Asked, CaseResult | None]]

    @property
    def results(self) -> list[CaseResult]:
        return [result for _, result in self.cases if result]

    @property
    def gaps(self) -> set[str]:
        return {gap.verdict for asked, result in self.cases if (gap := gap_of(asked, result))}

    @property
    def complete(self) -> bool:
        """Every case ran all its steps, so what they did not show is not there."""
        return bool(self.cases) and not self.gaps and not any(result.reason for result in self.results)

    @property
    def shortfall(self) -> str:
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
        return {bug.id: bug for asked, _ in self.cases for bug in asked.sometimes}

    def where(self, wanted: Callable[[SavedFinding], bool]) -> list[Sighting]:
        return [(result.dir, finding) for result in self.results for finding in result.findings if wanted(finding)]

    def of(self, bug: str | None) -> list[Sighting]:
        """The findings that an entry explains or, with None, that none does."""
        return self.where(lambda finding: finding.explained_by == bug)


def identities(sightings: Sequence[Sighting]) -> set[Identity]:
    return {identity(finding) for _, finding in sightings}
