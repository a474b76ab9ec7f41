"""A group with a sticky host volume keeps its claim on it, and returns to it."""

from collections.abc import Iterator
from typing import NamedTuple

from mountproof.checks.base import Check, Violation
from mountproof.history.records import Observation, Record, StepBegan
from mountproof.history.state import State
from mountproof.history.views import Alloc
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.rules import Rule


class _Claim(NamedTuple):
    job: str
    group: str
    volume: str
    node: str
    id: str
    """The volume's own ID. That of the claim changes whenever a server replays its log."""


class StickyClaims(Check):
    def __init__(self) -> None:
        self._due: dict[_Claim, str] = {}
        """The claims that the servers should have, each with the latest allocation that made it."""
        self._placed: set[str] = set()
        self._moved: list[Violation] = []
        self._has_returned = False

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan) and (record.by_hand or state.is_rewinding):
            self._due = {}
        elif isinstance(record, Observation) and (listed := state.now.nomad.host_volumes) is not None:
            view, step = state.now.nomad, state.step
            # A job that has been collected takes its claims along.
            jobs = {*(alloc.job for alloc in view.allocs), *view.blocked, *view.scheduling}
            self._due = {
                claim: alloc
                for claim, alloc in self._due.items()
                if claim.id in listed and claim.job in jobs and not (step and step.may_release(claim.job))
            }
            for alloc in (each for each in view.allocs if each.id not in self._placed):
                self._place(alloc, state)

    def _place(self, alloc: Alloc, state: State) -> None:
        self._placed.add(alloc.id)
        for volume, request in state.now.requests_of(alloc, "host"):
            known = state.now.host_volume(alloc.node, volume)
            if not request.sticky or not known or not known.id:
                continue
            claim = _Claim(alloc.job, alloc.group, volume, alloc.node, known.id)
            if state.is_audit:  # The claim of an allocation that has ended may have been deleted long ago.
                self._due |= {claim: alloc.id} if alloc.wanted else {}
                continue
            taken = {each.node for each in state.now.allocs_of(alloc.job) if each.wanted and each.group == alloc.group}
            earlier = [each for each in self._due if each[:3] == claim[:3]]
            self._has_returned |= bool(earlier)
            if claim not in earlier and (unused := [each for each in earlier if each.node not in taken]):
                message = (
                    f"{state.now.describe(alloc)} got {volume} on {alloc.node}, and its data is on {unused[0].node}"
                )
                allocs = (alloc.id, self._due[unused[0]])
                self._moved.append(
                    Violation(rules.STICKY_MOVED, volume, message, node=alloc.node, instance=alloc.id, allocs=allocs)
                )
            self._due[claim] = alloc.id

    def violations(self, state: State) -> Iterator[Violation]:
        moved, self._moved = self._moved, []
        yield from moved
        listed = state.now.nomad.host_volumes
        for claim, alloc in self._due.items() if listed and state.intent.has_quorum(state.scenario) else ():
            if listed and claim.id in listed and (claim.job, claim.group) not in listed[claim.id].sticky:
                message = f"{short_name(claim.job)} has no sticky claim on {claim.volume} of {claim.node} any more"
                yield Violation(
                    rules.STICKY_CLAIM_LOST, claim.volume, message, node=claim.node, instance=alloc, allocs=(alloc,)
                )

    def judged(self, state: State) -> Iterator[Rule]:
        yield from [rules.STICKY_CLAIM_LOST] * bool(self._due) + [rules.STICKY_MOVED] * self._has_returned
