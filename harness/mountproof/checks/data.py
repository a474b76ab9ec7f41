"""Each task reads what was written to its volume or its ephemeral disk, and nothing written to another."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mountproof.checks.base import Check, Violation
from mountproof.history.moment import Use
from mountproof.history.records import AgentChanged, Observation, PluginEvent, Record, StepBegan
from mountproof.history.state import State
from mountproof.history.views import RequestType
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule


class _Storage(NamedTuple):
    kind: RequestType
    mark: str
    where: str | None
    """The `storage` of a volume's use. For a disk, the first of the allocations that have handed it on."""


class DataIntegrity(Check):
    def __init__(self) -> None:
        self._written: dict[_Storage, dict[str, str]] = defaultdict(dict)
        """For each piece of storage, the allocations that have read their own mark back, and their jobs."""
        self._disks: dict[str, str] = {}
        """For each allocation that has run with a watched disk, the one with which that disk began."""
        self._wiped: set[str] = set()
        """The allocations whose disks were wiped."""

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, PluginEvent) and record.event == "end" and record.code == "OK":
            call = state.calls.get(record.call)
            if call and call.rpc == "DeleteVolume":
                # Storage that is deleted under a running task excuses nothing.
                in_use = {self._storage_of(use) for use in state.now.uses if use.task and use.alloc.wanted}
                self._forget(lambda each: each.where == call.volume and each not in in_use)
        elif isinstance(record, AgentChanged) and record.event == "rebooted":
            self._power_off(record.node, state)
        elif isinstance(record, StepBegan) and record.by_hand:
            self._forget(lambda each: each.kind != "csi")
        elif isinstance(record, Observation):
            for use in state.now.disk_uses:
                self._disks.setdefault(use.alloc.id, self._first_with_disk(use, state))
            for use in _readable(state):
                if use.marks.get(use.alloc.id) == use.mark:
                    self._written[self._storage_of(use)][use.alloc.id] = use.job

    def _power_off(self, node: str, state: State) -> None:
        wiped, host = state.step.wiped_on(node) if state.step else (), state.now.hosts.get(node)
        folders = host.volumes.items() if host else ()
        lost = {f"{node}:{path}" for path, each in folders if "host-volumes" in wiped or (each and not each.lasts)}
        if "allocations" in wiped:
            there = state.now.allocs.where(lambda job, other: other == node)
            self._wiped |= there
            lost |= {self._disks[each] for each in there if each in self._disks}
        self._forget(lambda each: each.where in lost)

    def _forget(self, is_gone: Callable[[_Storage], bool]) -> None:
        for key in list(filter(is_gone, self._written)):
            del self._written[key]

    def _first_with_disk(self, use: Use, state: State) -> str:
        """Nomad only tries its best to hand a disk on, so it is held to that only if nothing stood in the way."""
        alloc, before = use.alloc, state.now.allocs.get(use.alloc.previous)
        if before is None or before.id not in self._disks or before.id not in state.now.allocs.listed:
            return alloc.id
        is_in_reach = before.id not in state.given_up and before.id not in self._wiped
        is_promised = use.request.migrate or before.node == alloc.node
        return self._disks[before.id] if is_in_reach and is_promised else alloc.id

    def violations(self, state: State) -> Iterator[Violation]:
        for use in _readable(state):
            marks, node = use.marks, use.alloc.node
            is_disk = use.request.type == "disk"
            subject, place = (use.alloc.job, use.request.source) if is_disk else (use.volume, use.volume)
            if others := sorted(set(marks.values()) - {use.mark} - state.lineage.inherited(use.storage)):
                message = f"in {place}, {use.job} reads what was written to {others[0].removeprefix('host:')}"
                yield Violation(
                    rules.DATA_FOREIGN, subject, message, node=node, instance=use.alloc.id, allocs=(use.alloc.id,)
                )
            writers = self._writers(use, state)
            if lost := [alloc for alloc in writers if marks.get(alloc) != use.mark]:
                message = f"{use.job} can't read what {writers[lost[0]]} wrote to {place}"
                allocs = (use.alloc.id, lost[0])
                yield Violation(rules.DATA_LOST, subject, message, node=node, instance=use.alloc.id, allocs=allocs)

    def judged(self, state: State) -> Iterator[Rule]:
        if any(self._writers(use, state) for use in _readable(state)):
            yield from (rules.DATA_FOREIGN, rules.DATA_LOST)

    def _writers(self, use: Use, state: State) -> dict[str, str]:
        """The allocations whose marks the task must be able to read, each with its name in a message."""
        job = state.now.job_of(use.alloc)
        own = {use.alloc.id: "it"} if use.request.marked or (job and job.writes and not use.request.read_only) else {}
        return self._written[self._storage_of(use)] | own

    def _storage_of(self, use: Use) -> _Storage:
        kind = use.request.type
        return _Storage(kind, use.mark, self._disks.get(use.alloc.id) if kind == "disk" else use.storage)


def _readable(state: State) -> list[Use]:
    """The uses whose files have been read. A task that was only just seen for the first time has not been read."""
    uses = (*state.now.uses, *state.now.disk_uses)
    return [use for use in uses if use.reader and use.request.destination in use.reader.reads]
