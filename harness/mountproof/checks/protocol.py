"""The calls to the plugin keep the CSI specification's rules for orchestrators. Each rule has its own function."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from mountproof.checks.base import Check, Violation
from mountproof.history.calls import Call
from mountproof.history.records import AgentChanged, PluginEvent, Record
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.csi_layout import relative_staging_path
from mountproof.scenario.rules import Rule
from mountproof.scenario.vocabulary import ATTACH, DETACH, NODE_EXPAND, PUBLISH, STAGE, UNPUBLISH, UNSTAGE

# Calls on different target paths may run side by side, and a repeated teardown call is a retry.
_MUST_NOT_OVERLAP = ({ATTACH}, {STAGE}, {ATTACH, DETACH}, {STAGE, UNSTAGE})


@dataclass
class _NodeVolumes:
    """What the plugin's successful calls have done on one node."""

    attached: set[str] = field(default_factory=set)
    staged: dict[str, str] = field(default_factory=dict)
    """The volume at each staging path."""
    published: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The volume at each target path, and the staging path that it came from."""
    colliding: set[str] = field(default_factory=set)
    """Volumes that were given one staging path. Until they are staged anew, other rules would only repeat that."""

    def apply(self, call: Call) -> None:
        volume, target = call.volume, str(call.request.get("target_path"))
        if call.rpc == ATTACH:
            self.attached.add(volume)
        elif call.rpc == DETACH:
            self.attached.discard(volume)
        elif call.rpc == STAGE:
            if self.staged.setdefault(_staging_path(call), volume) == volume:
                self.colliding.discard(volume)
        elif call.rpc == UNSTAGE:
            self.staged.pop(_staging_path(call), None)
        elif call.rpc == PUBLISH:
            self.published[target] = (volume, _staging_path(call))
        elif call.rpc == UNPUBLISH:
            self.published.pop(target, None)


class _CallStart:
    """A call that is starting, and how its volume stands on its node."""

    def __init__(self, call: Call, node: _NodeVolumes, state: State) -> None:
        self.call, self.rpc, self.node, self.state = call, call.rpc, node, state
        self.path = _staging_path(call)
        self.short_path = relative_staging_path(self.path)
        self.open_anywhere = [
            each for each in state.open_calls.values() if each.volume == call.volume and each is not call
        ]
        self.open_here = [each for each in self.open_anywhere if each.node == call.node]
        self.staged_at = [path for path, volume in node.staged.items() if volume == call.volume]
        self.published_from = [source for volume, source in node.published.values() if volume == call.volume]
        """The staging path of each publish mount, with those that are being made."""
        self.published_from += [_staging_path(each) for each in self.open_here if each.rpc == PUBLISH]
        self.plugin_stages = "staging" in state.scenario.plugin.capabilities

    @property
    def names_another_path(self) -> bool:
        return bool(self.path and self.staged_at and self.path not in self.staged_at)


def _staging_path(call: Call) -> str:
    return str(call.request.get("staging_target_path") or "")


def _one_call_in_flight(start: _CallStart) -> str | None:
    for other in start.open_anywhere:
        same_place = other.node == start.call.node or start.rpc == other.rpc == ATTACH
        if same_place and {start.rpc, other.rpc} in _MUST_NOT_OVERLAP:
            return f"began while a {other.rpc} of it was open"
    return None


def _one_volume_a_path(start: _CallStart) -> str | None:
    owner = start.node.staged.get(start.path, start.call.volume)
    if owner == start.call.volume:
        return None
    start.node.colliding |= {start.call.volume, owner}
    return f"names {start.short_path}, where {start.state.now.volume_named(owner)} is staged"


def _attach_before_stage(start: _CallStart) -> str | None:
    first_node_call = STAGE if start.plugin_stages else PUBLISH
    attached = start.call.volume in start.node.attached
    if start.rpc == first_node_call and start.state.scenario.plugin.attaches and not attached:
        return f"came before {ATTACH} had succeeded"
    return None


def _one_staging_path(start: _CallStart) -> str | None:
    if start.rpc == STAGE and start.staged_at and start.path not in start.staged_at:
        return f"names {start.short_path}, and it is already staged at {relative_staging_path(start.staged_at[0])}"
    return None


def _same_staging_path(start: _CallStart) -> str | None:
    # Unstaging a path again is a retry, even while the volume is published from a second path.
    is_judged = start.rpc in (PUBLISH, NODE_EXPAND) or (start.rpc == UNSTAGE and not start.published_from)
    if is_judged and start.names_another_path:
        return f"names {start.short_path}, and it is staged at {relative_staging_path(start.staged_at[0])}"
    return None


def _stage_before_publish(start: _CallStart) -> str | None:
    unstaging = any(each.rpc == UNSTAGE for each in start.open_here)
    if start.rpc == PUBLISH and start.plugin_stages and (not start.staged_at or unstaging):
        return "came while the volume was not staged, or was being unstaged"
    return None


def _unpublish_before_unstage(start: _CallStart) -> str | None:
    if start.rpc == UNSTAGE and start.path in start.published_from and not start.names_another_path:
        return "came while the volume was still published"
    return None


def _unstage_before_detach(start: _CallStart) -> str | None:
    in_use = start.staged_at or start.published_from
    if start.rpc == DETACH and in_use and not start.state.written_off(start.call.node):
        return f"came while the volume was still {'published' if start.published_from else 'staged'}"
    return None


_ORDER_RULES: dict[Rule, Callable[[_CallStart], str | None]] = {
    rules.ATTACH_BEFORE_STAGE: _attach_before_stage,
    rules.ONE_STAGING_PATH: _one_staging_path,
    rules.SAME_STAGING_PATH: _same_staging_path,
    rules.STAGE_BEFORE_PUBLISH: _stage_before_publish,
    rules.UNPUBLISH_BEFORE_UNSTAGE: _unpublish_before_unstage,
    rules.UNSTAGE_BEFORE_DETACH: _unstage_before_detach,
}
"""Each function says how a call breaks its rule. Only the first rule that a call breaks is reported."""


def _broken_rules(start: _CallStart) -> Iterator[tuple[Rule, str]]:
    if how := _one_call_in_flight(start):
        yield rules.ONE_CALL_IN_FLIGHT, how
    if how := _one_volume_a_path(start):
        yield rules.ONE_VOLUME_A_PATH, how
    if start.call.volume in start.node.colliding:
        return
    for rule, breaks in _ORDER_RULES.items():
        if how := breaks(start):
            yield rule, how
            return


class Protocol(Check):
    def __init__(self) -> None:
        self._nodes: dict[str, _NodeVolumes] = defaultdict(_NodeVolumes)
        self._unreported: list[tuple[Call, Rule, str]] = []

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, AgentChanged) and record.event == "rebooted":
            self._nodes[record.node] = _NodeVolumes(attached=self._nodes[record.node].attached)
        elif isinstance(record, PluginEvent) and (call := state.calls.get(record.call)) and call.volume:
            node = self._nodes[call.node]
            if record.event == "start":
                self._unreported += [(call, *broken) for broken in _broken_rules(_CallStart(call, node, state))]
            elif record.event == "end" and record.code == "OK":
                node.apply(call)

    def violations(self, state: State) -> Iterator[Violation]:
        unreported, self._unreported = self._unreported, []
        for call, rule, how in unreported:
            volume = state.now.volume_named(call.volume)
            message = f"{call.rpc} of {volume} on {call.node} {how} (CSI: {rule.level.upper()})"
            yield Violation(rule, volume, message, node=call.node, instance=call.id)
