"""Which of several findings a search tells of first."""

from mountproof.checks.judge import Breach
from mountproof.scenario.vocabulary import RULES


def rank(breach: Breach) -> tuple[int, int]:
    """Within a step, by the order of the checks, which starts with what harms a user most."""
    return breach.step, list(RULES).index(breach.check)
