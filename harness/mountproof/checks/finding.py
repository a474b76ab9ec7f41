"""What Nomad did wrong."""

from dataclasses import dataclass

from mountproof.checks.base import Violation
from mountproof.history.moment import Moment
from mountproof.plan.model import PlannedStep
from mountproof.scenario.ranges import Running
from mountproof.scenario.rules import Rule


@dataclass(frozen=True)
class Finding:
    """A violation that outlasted its grace period, with how the cluster stood at that moment."""

    violation: Violation
    step: int
    planned: PlannedStep | None
    running: Running
    """The versions that were running. If the violation concerns one client, the other clients are left out."""
    moment: Moment
    time: float = 0.0

    @property
    def cause(self) -> PlannedStep | None:
        """The step whose expectation was not met, or else the step during which the finding showed."""
        return self.violation.expected_by or self.planned

    @property
    def rule(self) -> Rule:
        return self.violation.rule

    @property
    def check(self) -> str:
        return self.rule.check

    @property
    def full_rule(self) -> str:
        return self.rule.id
