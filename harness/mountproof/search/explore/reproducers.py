"""A reproducer is one kind of finding, together with the shortest scenario so far that shows it."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from mountproof.bugs.attribution import recognise
from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.results.case import Bug
from mountproof.scenario.causes import causes
from mountproof.search.shrink.shrinker import Shrinker
from mountproof.search.trials import rank

FOLDER = "findings"


def cluster_is_damaged(judge: Judge) -> bool:
    """Return whether a walk should stop, because any later finding might only follow from an earlier one.

    A protocol finding does not count, since a call out of order leaves the cluster as it was.
    """
    return any(finding.check != "protocol" for finding in judge.findings)


def primary_findings(judge: Judge) -> list[Finding]:
    """Return the worst finding of each step, leaving out any rule that an earlier step already gave."""
    by_rule: dict[str, Finding] = {}
    for _, together in groupby(sorted(judge.findings, key=rank), lambda finding: finding.step):
        first = next(together)
        by_rule.setdefault(first.full_rule, first)
    return list(by_rule.values())


@dataclass
class Reproducer:
    """A finding that is being reduced to a short scenario."""

    name: str
    walks: list[str]
    """The names of the walks that showed the finding."""
    shrinker: Shrinker

    @property
    def file(self) -> str:
        return f"{FOLDER}/{self.name}.yaml"

    @property
    def rule(self) -> str:
        return self.shrinker.finding.full_rule

    @property
    def findings(self) -> list[Finding]:
        """One finding for each rule that broke in the same step as the finding that is being shrunk."""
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
    def known(self) -> Bug | None:
        """The bug of the catalogue whose cause the reproducer shows, if that accounts for its findings in that step."""
        state = self.shrinker.best.trial.judge.state
        causes = [next(iter(recognise(each, state)), None) for each in self.findings]
        first = causes[0]
        return Bug.named(first.bug) if first and all(each and not each.is_regression for each in causes) else None

    def covers(self, other: "Reproducer") -> bool:
        """Return whether `other` is taken to be the same bug.

        It must break the same rule, and be the same known bug or, if neither is known, have all of this one's causes.
        """
        if self.rule != other.rule:
            return False
        ours, theirs = self.known, other.known
        return ours == theirs and (ours is not None or self.causes <= other.causes)

    def data(self) -> dict[str, Any]:
        known = self.known
        words = [f"{finding.violation.message} [{finding.full_rule}]." for finding in self.findings]
        if known:
            words.append(f"It is the known bug {known.url or known.id}.")
        return {**self.shrinker.best.variant.data, "description": " ".join(words)}
