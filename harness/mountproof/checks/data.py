"""Each task reads what was written to its volume, and nothing written to another."""

from collections import defaultdict
from collections.abc import Iterator

from mountproof.checks.base import Check, Violation
from mountproof.history.records import Observation, Record, StepBegan
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.steps.volumes import Delete


class DataIntegrity(Check):
    def __init__(self) -> None:
        self._written: dict[str, dict[str, str]] = defaultdict(dict)
        """For each volume, the allocations that have read their own file back, and their jobs."""

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan) and isinstance(state.step, Delete) and state.step.expect == "accepted":
            self._written.pop(state.step.volume, None)
        elif isinstance(record, Observation):
            for use in state.now.uses:
                if use.marks.get(use.alloc.id) == use.volume:
                    self._written[use.volume][use.alloc.id] = use.job

    def violations(self, state: State) -> Iterator[Violation]:
        for use in state.now.uses:
            if use.task is None or use.request.destination is None:
                continue
            marks, node = use.marks, use.alloc.node
            if others := sorted(set(marks.values()) - {use.volume}):
                message = f"in {use.volume}, {use.job} reads what was written to {others[0]}"
                yield Violation(rules.DATA_FOREIGN, use.volume, message, node=node, instance=use.alloc.id)
            writers = dict(self._written[use.volume])
            if state.now.jobs[use.alloc.job].writes and not use.request.read_only:
                writers[use.alloc.id] = "it"
            if lost := [job for alloc, job in writers.items() if marks.get(alloc) != use.volume]:
                message = f"{use.job} can't read what {lost[0]} wrote to {use.volume}"
                yield Violation(rules.DATA_LOST, use.volume, message, node=node, instance=use.alloc.id)
