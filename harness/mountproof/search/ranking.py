"""Decides which of several findings a search reports first."""

from mountproof.checks.finding import Finding
from mountproof.scenario.rules import harm_rank


def rank(finding: Finding) -> tuple[int, int]:
    """The earliest step comes first, and within a step the worst harm."""
    return finding.step, harm_rank(finding.rule.harm)
