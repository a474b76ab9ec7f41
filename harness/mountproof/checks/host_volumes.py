"""What the servers list of host volumes is what the clients have, and none is made, used or deleted out of turn."""

from collections import defaultdict
from collections.abc import Iterator

from mountproof.checks.base import Check, Violation
from mountproof.history.moment import Moment
from mountproof.history.records import Answered, Observation, PluginEvent, Record, StepBegan
from mountproof.history.state import State
from mountproof.history.views import Folder, HostVolume
from mountproof.plan.model import PlannedStep
from mountproof.scenario import alloc_layout, rules
from mountproof.scenario.fields import split_name
from mountproof.scenario.rules import Rule
from mountproof.scenario.vocabulary import HOST_CREATE, HOST_DELETE


class HostVolumes(Check):
    def __init__(self) -> None:
        self._last = Moment()
        self._listed: dict[str, HostVolume] = {}
        """Every dynamic volume that the servers have listed."""
        self._damaged: set[str] = set()
        """The IDs of the volumes that their clients have cause to have lost."""
        self._forgotten: set[str] = set()
        """The IDs of the volumes that the servers have cause to have lost, or to have brought back."""
        self._open: list[PlannedStep] = []
        """The current step, and those before it that Nomad had not answered when it began."""
        self._answered: set[int | None] = set()
        self._has_folder: set[str] = set()
        self._is_by_hand = False
        self._at_once: list[Violation] = []
        self._judged: set[Rule] = set()

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan):
            self._is_by_hand = record.by_hand
            self._open = [each for each in self._open if not each.step.waits and each.number not in self._answered]
            self._open += filter(None, [record.planned])
            if state.is_rewinding:
                self._forgotten |= self._listed.keys()
            for each in self._listed.values():
                if state.step and {"host-volumes", "state"} & {*state.step.wiped_on(each.node)}:
                    self._damaged.add(each.id)
        elif isinstance(record, Answered):
            self._answered.add(record.planned.number)
        elif isinstance(record, PluginEvent) and record.call in state.calls:
            self._note_call(record, state)
        elif isinstance(record, Observation) and state.now is not self._last:
            self._listed |= state.now.nomad.host_volumes or {}
            self._at_once += [*self._misplaced(state.now), *self._made_too_early(state), *self._wrong_modes(state.now)]
            self._last = state.now

    def _note_call(self, event: PluginEvent, state: State) -> None:
        call = state.calls[event.call]
        if call.rpc == HOST_CREATE:
            self._judged.add(rules.DELETED_UNASKED)
            if event.injected:
                self._damaged.add(call.request["id"])
        elif call.rpc == HOST_DELETE and event.event == "start":
            volume = f"{call.request['namespace']}/{call.request['name']}"
            if not self._is_by_hand and not any(each.step.may_change(volume) for each in self._open):
                message = f"{call.node} told its plugin to delete {volume}, and no step asked for that"
                self._at_once.append(Violation(rules.DELETED_UNASKED, volume, message, node=call.node, call=call.id))

    def _misplaced(self, now: Moment) -> Iterator[Violation]:
        for alloc in (each for each in now.nomad.allocs if each.id not in self._last.allocs):
            views = [each.nomad.nodes[alloc.node] for each in (self._last, now) if alloc.node in each.nomad.nodes]
            for volume, _ in now.requests_of(alloc, "host") if views else ():
                self._judged.add(rules.MISPLACED)
                if not any(split_name(volume)[1] in each.volumes for each in views):
                    message = f"{now.describe(alloc)} was placed on {alloc.node}, which has no host volume {volume}"
                    yield Violation(
                        rules.MISPLACED, volume, message, node=alloc.node, instance=alloc.id, allocs=(alloc.id,)
                    )

    def _wrong_modes(self, now: Moment) -> Iterator[Violation]:
        """A folder is judged when it is first seen, since its owner may change the mode."""
        for each in (self._last.nomad.host_volumes or {}).values():  # These were whole before the hosts were read.
            folder = now.hosts[each.node].volumes.get(each.path) if each.node in now.hosts else None
            if folder and each.id not in self._has_folder:
                self._has_folder.add(each.id)
                has = _ownership(folder)
                for key, asked in _ownership(each).items():
                    self._judged.add(rules.WRONG_MODE)
                    if has[key] != asked:
                        message = f"{each.name} asked for the {key} {asked}, and has {has[key]} on {each.node}"
                        yield Violation(rules.WRONG_MODE, each.name, message, node=each.node, instance=each.id)

    def _made_too_early(self, state: State) -> Iterator[Violation]:
        old = state.too_old_for_dynamic("server")
        if old and state.step and any(map(state.step.may_change, state.scenario.volumes)):
            self._judged.add(rules.MADE_TOO_EARLY)
        for (node, name), volume in state.now.host_volumes.items() if old else ():
            if volume.id and volume.id not in self._listed and self._last.host_volumes.get((node, name)) != volume:
                message = f"the dynamic volume {name} was made on {node} while {old[0]} is older than 1.10"
                yield Violation(rules.MADE_TOO_EARLY, name, message, node=node, instance=volume.id)

    def violations(self, state: State) -> Iterator[Violation]:
        at_once, self._at_once = self._at_once, []
        yield from at_once
        listed = state.now.nomad.host_volumes
        if listed is None or not state.intent.has_quorum(state.scenario):
            return
        for use in state.now.uses:
            if (
                use.task
                and use.dynamic in self._listed
                and use.dynamic not in listed
                and use.dynamic not in self._forgotten
            ):
                node, alloc = use.alloc.node, use.alloc.id
                message = f"{use.volume} was deleted, and {use.job} is running with it on {node}"
                yield Violation(rules.DELETED_IN_USE, use.volume, message, node=node, instance=alloc, allocs=(alloc,))
        by_node = defaultdict(list)
        for volume in (each for each in listed.values() if each.id not in self._forgotten):
            by_node[volume.node].append(volume)
        for node in (each for each in state.now.hosts if not state.written_off(each) and each in state.now.nomad.nodes):
            yield from self._on_the_servers(node, by_node[node], state.now)
            yield from self._on_the_client(node, listed, state.now)

    def _on_the_servers(self, node: str, listed: list[HostVolume], now: Moment) -> Iterator[Violation]:
        told, folders = {each.id for each in now.nomad.nodes[node].volumes.values()}, now.hosts[node].volumes
        for each in listed:
            path = f"{alloc_layout.HOST_VOLUMES}/{split_name(each.name)[1]}"
            if each.state != "ready" and each.id not in self._damaged:
                message = f"{each.name} should be ready on {node}, and is {each.state}"
                yield Violation(rules.UNAVAILABLE, each.name, message, node=node, instance=each.id, path=path)
            elif each.state == "ready" and (each.id not in told or not folders.get(each.path)):
                message = f"the servers list {each.name} as ready, and {node} does not have it"
                yield Violation(rules.GHOST, each.name, message, node=node, instance=each.id, path=path)

    def _on_the_client(self, node: str, listed: dict[str, HostVolume], now: Moment) -> Iterator[Violation]:
        has = {alloc_layout.dynamic_volume_in(path): "" for path, folder in now.hosts[node].volumes.items() if folder}
        has |= {each.id: name for name, each in now.nomad.nodes[node].volumes.items()}
        for key, name in has.items():
            if key and key not in listed and key not in self._forgotten:
                volume = self._listed[key].name if key in self._listed else name or node
                message = f"{node} has the host volume {name or key[:8]}, and the servers do not list it"
                yield Violation(rules.GHOST, volume, message, node=node, instance=key)

    def judged(self, state: State) -> Iterator[Rule]:
        yield from self._judged
        if state.now.nomad.host_volumes:
            yield from (rules.GHOST, rules.UNAVAILABLE)
        if any(use.task and use.dynamic for use in state.now.uses):
            yield rules.DELETED_IN_USE


def _ownership(of: HostVolume | Folder) -> dict[str, str]:
    values = {"uid": of.uid, "gid": of.gid, "mode": None if of.mode is None else f"{of.mode & 0o777:o}"}
    return {key: str(value) for key, value in values.items() if value is not None}
