"""What a check is, and what it can say."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

from mountproof.history.records import Record
from mountproof.history.state import State
from mountproof.plan.model import PlannedStep
from mountproof.scenario.rules import Rule


@dataclass(frozen=True)
class Violation:
    """A rule that does not hold at this moment. It becomes a finding if it outlasts the rule's grace period."""

    rule: Rule
    subject: str
    """The volume, job, node or step that it is about, by a name that is the same in every run."""
    message: str
    _: KW_ONLY
    node: str | None = None
    instance: str = ""
    """Tells a violation that persists from a new one with the same subject."""
    call: str | None = None
    """The ID of the call behind it, as the plugin's journal has it."""
    allocs: tuple[str, ...] = ()
    """The IDs of the allocations that it is about."""
    path: str | None = None
    """The mount that a report should point at."""
    expected_by: PlannedStep | None = None
    """The step whose expectation is not met. After `wait: false`, that is not the current step."""

    @property
    def key(self) -> tuple[str, str, str, str]:
        """This stays the same for as long as the violation persists."""
        return self.rule.check, self.rule.name, self.subject, self.instance or self.call or ""

    def with_grace(self, seconds: float | None) -> Self:
        """A copy that may last for this long, in place of the rule's usual grace period."""
        return replace(self, rule=replace(self.rule, grace=seconds))


class Check:
    """A pure function of the history. A rule holds when `violations` has nothing to say about it."""

    def note(self, record: Record, state: State) -> None:
        """Remember what later observations will need. The state has already taken the record."""

    def violations(self, state: State) -> Iterable[Violation]:
        raise NotImplementedError

    def judged(self, state: State) -> Iterable[Rule]:
        """The rules that have something to judge at this observation. A rule that never has, proves nothing."""
        raise NotImplementedError

    def gaps(self, state: State) -> Iterable[str]:
        """What the check has had to leave unjudged by the end of the case, each as a sentence."""
        return ()
