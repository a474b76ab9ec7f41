"""How much the findings in a run's results matter to someone who runs the cluster."""

from collections.abc import Iterable

from mountproof.report.results import SavedFinding
from mountproof.scenario.rules import RULES, Harm, harm_rank


def harm_of(finding: SavedFinding) -> Harm:
    # Results that a later release wrote may name a rule that this release lacks.
    return RULES[finding.full_rule].harm if finding.full_rule in RULES else "state"


def worst(findings: Iterable[SavedFinding]) -> Harm | None:
    return min(map(harm_of, findings), key=harm_rank, default=None)
