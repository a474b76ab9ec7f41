"""What an exploration has found: one kind of finding, with the shortest scenario so far that shows it."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.checks.recognition import Resemblance, match
from mountproof.scenario.causes import causes
from mountproof.search.ranking import rank
from mountproof.search.shrink.shrinker import Shrinker

FOLDER = "findings"


def cluster_is_damaged(judge: Judge) -> bool:
    """What shows from here on may only follow from what has. A call out of turn leaves the cluster as it was."""
    return any(finding.check != "protocol" for finding in judge.findings)


def primary_findings(judge: Judge) -> list[Finding]:
    """The first of each step's findings, and each rule only once."""
    by_rule: dict[str, Finding] = {}
    for _, together in groupby(sorted(judge.findings, key=rank), lambda finding: finding.step):
        first = next(together)
        by_rule.setdefault(first.full_rule, first)
    return list(by_rule.values())


@dataclass
class Reproducer:
    name: str
    walks: list[str]
    """Those that showed it."""
    shrinker: Shrinker

    @property
    def file(self) -> str:
        return f"{FOLDER}/{self.name}.yaml"

    @property
    def rule(self) -> str:
        return self.shrinker.finding.full_rule

    @property
    def findings(self) -> list[Finding]:
        """One for each rule that broke in the same step."""
        step = self.shrinker.finding.step
        together = [each for each in self.shrinker.best.trial.judge.findings if each.step == step]
        return sorted({each.full_rule: each for each in reversed(together)}.values(), key=rank)

    @property
    def size(self) -> int:
        return len(self.shrinker.best.variant.steps)

    @property
    def causes(self) -> frozenset[str]:
        return causes(self.shrinker.best.variant.scenario)

    @property
    def known(self) -> Resemblance | None:
        return match(self.shrinker.best.variant.scenario, self.findings, minimal=self.shrinker.minimal)

    def covers(self, other: "Reproducer") -> bool:
        """The other breaks the same rule, and does all that this one does or matches the same bug."""
        if self.rule != other.rule:
            return False
        ours, theirs = self.known, other.known
        return self.causes <= other.causes or bool(ours and theirs and ours.id == theirs.id)

    def data(self) -> dict[str, Any]:
        known = self.known
        words = [f"{finding.violation.message} [{finding.full_rule}]." for finding in self.findings]
        words += [f"It matches {known.url or known.id}, as in the scenario {known.scenario}."] if known else []
        return {**self.shrinker.best.variant.data, "description": " ".join(words)}
