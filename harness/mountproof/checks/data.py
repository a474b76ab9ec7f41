"""Each task reads what was written to its volume, and nothing written to another."""

from collections import defaultdict
from collections.abc import Iterator

from mountproof.checks.base import Check, Violation
from mountproof.history.moment import Use
from mountproof.history.records import Observation, PluginEvent, Record
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule


class DataIntegrity(Check):
    def __init__(self) -> None:
        self._written: dict[tuple[str, str | None], dict[str, str]] = defaultdict(dict)
        """For each volume and its storage, the allocations that have read their own mark back, and their jobs."""

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, PluginEvent) and record.event == "end" and record.code == "OK":
            call = state.calls.get(record.call)
            if call and call.rpc == "DeleteVolume":
                self._forget(call.volume, state)
        elif isinstance(record, Observation):
            for use in state.now.uses:
                if use.marks.get(use.alloc.id) == use.volume:
                    self._written[_storage_of(use, state)][use.alloc.id] = use.job

    def _forget(self, external_id: str, state: State) -> None:
        """Storage that is deleted under a running task excuses nothing."""
        in_use = {_storage_of(use, state) for use in state.now.uses if use.task and use.alloc.wanted}
        for key in [key for key in self._written if key[1] == external_id and key not in in_use]:
            del self._written[key]

    def violations(self, state: State) -> Iterator[Violation]:
        for use in _readable(state):
            marks, node = use.marks, use.alloc.node
            inherited = state.lineage.inherited(state.now.external_ids.get(use.volume))
            if others := sorted(set(marks.values()) - {use.volume} - inherited):
                message = f"in {use.volume}, {use.job} reads what was written to {others[0]}"
                yield Violation(
                    rules.DATA_FOREIGN, use.volume, message, node=node, instance=use.alloc.id, allocs=(use.alloc.id,)
                )
            writers = self._writers(use, state)
            if lost := [alloc for alloc in writers if marks.get(alloc) != use.volume]:
                message = f"{use.job} can't read what {writers[lost[0]]} wrote to {use.volume}"
                allocs = (use.alloc.id, lost[0])
                yield Violation(rules.DATA_LOST, use.volume, message, node=node, instance=use.alloc.id, allocs=allocs)

    def judged(self, state: State) -> Iterator[Rule]:
        if any(self._writers(use, state) for use in _readable(state)):
            yield from (rules.DATA_FOREIGN, rules.DATA_LOST)

    def _writers(self, use: Use, state: State) -> dict[str, str]:
        """The allocations whose marks the task must be able to read, each with its name in a message."""
        job = state.now.job_of(use.alloc)
        own = {use.alloc.id: "it"} if use.request.marked or (job and job.writes and not use.request.read_only) else {}
        return self._written[_storage_of(use, state)] | own


def _readable(state: State) -> list[Use]:
    """The uses whose files have been read. A task that was only just seen for the first time has not been read."""
    return [use for use in state.now.uses if use.reader and use.request.destination in use.reader.reads]


def _storage_of(use: Use, state: State) -> tuple[str, str | None]:
    return use.volume, state.now.external_ids.get(use.volume)
