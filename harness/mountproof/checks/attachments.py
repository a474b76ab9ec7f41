"""A running task's volume is attached to its node, to no other node that it can't share with, and to none unused."""

from collections.abc import Iterator

from mountproof.checks.base import Check, Violation
from mountproof.history.calls import Call
from mountproof.history.moment import Use
from mountproof.history.records import PluginEvent, Record
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.vocabulary import ATTACH, DETACH

_Place = tuple[str, str]
"""A volume's external ID, and a node."""


class Attachments(Check):
    """A call changes an attachment when it ends. It may have begun long before, when it was still the right call."""

    def __init__(self) -> None:
        self._attached: dict[_Place, Call] = {}
        self._detached: dict[_Place, tuple[Call, bool]] = {}
        """The call, and whether Nomad could not reach the node then, and so had a right to detach under its tasks."""
        self._open: dict[str, Call] = {}
        self._taken_from: list[tuple[Use, Call]] = []
        self._on_two_nodes: list[tuple[Call, str]] = []

    def note(self, record: Record, state: State) -> None:
        self._forget_abandoned(record)
        call = state.calls.get(record.call) if isinstance(record, PluginEvent) else None
        if call is None or not isinstance(record, PluginEvent):
            return
        if record.event == "start" and call.rpc in (ATTACH, DETACH):
            self._open[call.id] = call
        elif record.event == "end" and call.code == "OK":
            if call.rpc == ATTACH:
                self._attach(call)
            elif call.rpc == DETACH:
                self._detach(call, state)
            elif call.rpc == "DeleteVolume":
                self._attached = {place: each for place, each in self._attached.items() if place[0] != call.volume}

    def _forget_abandoned(self, record: Record) -> None:
        """Nothing is known of an attachment whose plugin died in the middle of changing it."""
        if isinstance(record, PluginEvent) and record.event == "end":
            self._open.pop(record.call, None)
        for call in [call for call in self._open.values() if call.ended is not None]:
            del self._open[call.id]
            self._attached.pop((call.volume, call.node), None)
            self._detached.pop((call.volume, call.node), None)

    def _attach(self, call: Call) -> None:
        place = (call.volume, call.node)
        if place not in self._attached:
            for (volume, node), other in self._attached.items():
                if volume == call.volume and _is_single_node(call) and _is_single_node(other):
                    self._on_two_nodes.append((call, node))
        self._attached[place] = call
        self._detached.pop(place, None)

    def _detach(self, call: Call, state: State) -> None:
        # A request that names no node detaches the volume from all of them.
        nodes = [call.node] if call.request.get("node_id") else state.scenario.cluster.names("client")
        for node in nodes:
            self._attached.pop((call.volume, node), None)
            self._detached.setdefault((call.volume, node), (call, state.written_off(node)))
            if not state.written_off(node) and (call.ended or 0) > state.observed:
                self._taken_from += [
                    (use, call) for use in state.now.csi_uses if use.task and _place(use) == (call.volume, node)
                ]

    def violations(self, state: State) -> Iterator[Violation]:
        yield from self._missing(state)
        on_two_nodes, self._on_two_nodes = self._on_two_nodes, []
        for call, other in on_two_nodes:
            volume = state.now.volume_named(call.volume)
            message = f"{volume} is for a single node, and was attached to {call.node} while attached to {other}"
            yield Violation(rules.ATTACHED_TWICE, volume, message, node=call.node, call=call.id)
        if state.intent.has_quorum(state.scenario) and state.can_detach:
            yield from self._leaked(state)

    def judged(self, state: State) -> Iterator[Rule]:
        if self._attached and any(use.task for use in state.now.csi_uses):
            yield rules.ATTACHMENT_MISSING
        if any(map(_is_single_node, self._attached.values())):
            yield rules.ATTACHED_TWICE
        if (self._attached or self._detached) and state.has_released:
            yield rules.ATTACHMENT_LEAKED

    def _missing(self, state: State) -> Iterator[Violation]:
        for use in state.now.csi_uses:
            detach, while_away = self._detached.get(_place(use), (None, False))
            if detach and use.task and (use.alloc.wanted or not while_away) and not state.written_off(use.alloc.node):
                yield _detached(use, detach)
        # The same process ran before the call ended and runs after it, even if the volume is attached again by now.
        taken_from, self._taken_from = self._taken_from, []
        for use, detach in taken_from:
            if use.task and use.task.same_as(state.now.processes.get(use.alloc.id, {}).get(use.task.name)):
                yield _detached(use, detach).with_grace(rules.AT_ONCE)

    def _leaked(self, state: State) -> Iterator[Violation]:
        """A volume that is still mounted or claimed has to stay attached, and other rules say whether that is right."""
        now = state.now
        needed = {_place(use) for use in now.csi_uses if use.task or not use.alloc.ended}
        needed |= {(mount.backing or "", node) for node, mount in now.mounts()}
        needed |= {
            (volume.external_id, node)
            for volume in now.nomad.volumes.values()
            for claim in volume.claims
            for node in ([now.allocs[claim].node] if claim in now.allocs else now.hosts)
        }
        for (external_id, node), call in self._attached.items():
            if (external_id, node) not in needed and (state.intent.reachable(node) or node in state.intent.purged):
                volume = now.volume_named(external_id)
                message = f"{volume} is still attached to {node}, and no allocation there uses or claims it"
                yield Violation(rules.ATTACHMENT_LEAKED, volume, message, node=node, call=call.id)


def _place(use: Use) -> _Place:
    return use.storage or "", use.alloc.node


def _is_single_node(attach: Call) -> bool:
    mode = attach.request.get("volume_capability", {}).get("access_mode", {}).get("mode", "")
    return str(mode).startswith("SINGLE_NODE")


def _detached(use: Use, detach: Call) -> Violation:
    message = f"{use.job} is running on {use.alloc.node}, and {use.volume} has been detached from that node"
    path = use.mount.path if use.mount else None
    return Violation(
        rules.ATTACHMENT_MISSING,
        use.volume,
        message,
        node=use.alloc.node,
        instance=use.alloc.id,
        path=path,
        call=detach.id,
        allocs=(use.alloc.id,),
    )
