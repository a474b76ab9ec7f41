"""The calls to the plugin keep the CSI specification's rules for orchestrators."""

from collections import defaultdict
from dataclasses import dataclass, field

from mountproof.checks.problem import Check, Level, Problem
from mountproof.history.records import AgentChanged, PluginEvent, Record
from mountproof.history.state import Call, State

ATTACH, DETACH = "ControllerPublishVolume", "ControllerUnpublishVolume"
STAGE, UNSTAGE = "NodeStageVolume", "NodeUnstageVolume"
PUBLISH, UNPUBLISH = "NodePublishVolume", "NodeUnpublishVolume"
EXPAND = "NodeExpandVolume"

# Calls on different target paths may run side by side, and a repeated teardown call is a retry.
CLASHES = ({ATTACH}, {STAGE}, {ATTACH, DETACH}, {STAGE, UNSTAGE})


@dataclass
class Ledger:
    """What the plugin has been told to do on one node, and has done."""

    attached: set[str] = field(default_factory=set)
    staged: dict[str, str] = field(default_factory=dict)
    """The volume at each staging path."""
    published: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The volume at each target path, and the staging path that it came from."""
    confused: set[str] = field(default_factory=set)
    """Volumes that were given one path. Until they are staged anew, any other rule would only say so again."""

    def paths(self, volume: str) -> list[str]:
        return [path for path, staged in self.staged.items() if staged == volume]


def _staging(call: Call) -> str:
    return str(call.request.get("staging_target_path") or "")


def _short(path: str) -> str:
    _, found, rest = path.partition("/staging/")
    return f"staging/{rest}" if found else path


class Protocol(Check):
    name = "protocol"

    def __init__(self) -> None:
        self._ledgers: dict[str, Ledger] = defaultdict(Ledger)
        self._seen: list[tuple[Call, str, str, Level]] = []

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, AgentChanged) and record.event == "rebooted":
            self._ledgers[record.node] = Ledger(attached=self._ledgers[record.node].attached)
        elif isinstance(record, PluginEvent) and (call := state.calls.get(record.call)) and call.volume:
            if record.event == "start":
                others = [each for each in state.open_calls.values() if each.volume == call.volume and each is not call]
                self._judge_overlap(call, others)
                if breach := self._breach(call, [each for each in others if each.node == call.node], state):
                    self._seen.append((call, *breach, "must"))
            elif record.event == "end" and record.code == "OK":
                self._enter(call)

    def problems(self, state: State) -> list[Problem]:
        seen, self._seen = self._seen, []
        problems = []
        for call, rule, what, level in seen:
            volume = state.now.volume_named(call.volume)
            message = f"{call.rpc} of {volume} on {call.node} {what} (CSI: {level.upper()})"
            problems.append(Problem(rule, volume, message, node=call.node, instance=call.id, level=level))
        return problems

    def _judge_overlap(self, call: Call, others: list[Call]) -> None:
        for other in others:
            same_place = other.node == call.node or call.rpc == other.rpc == ATTACH
            if same_place and {call.rpc, other.rpc} in CLASHES:
                self._seen.append((call, "one-call-in-flight", f"began while a {other.rpc} of it was open", "should"))
                return

    def _breach(self, call: Call, others: list[Call], state: State) -> tuple[str, str] | None:
        """The rule that a call breaks by starting now, if any, and how."""
        ledger, volume, path = self._ledgers[call.node], call.volume, _staging(call)
        plugin = state.scenario.plugin
        attaches = plugin.layout != "node-only" and "controller-publish" in plugin.capabilities
        stages = "staging" in plugin.capabilities
        if (owner := ledger.staged.get(path, volume)) != volume:
            ledger.confused |= {volume, owner}
            return "one-volume-a-path", f"names {_short(path)}, where {state.now.volume_named(owner)} is staged"
        if volume in ledger.confused:
            return None
        staged = ledger.paths(volume)
        publishing = [_staging(each) for each in others if each.rpc == PUBLISH]
        published = [source for each, source in ledger.published.values() if each == volume] + publishing
        if call.rpc == (STAGE if stages else PUBLISH) and attaches and volume not in ledger.attached:
            return "attach-before-stage", f"came before {ATTACH} had succeeded"
        if call.rpc == STAGE and staged and path not in staged:
            return "one-staging-path", f"names {_short(path)}, and it is already staged at {_short(staged[0])}"
        if call.rpc in (PUBLISH, UNSTAGE, EXPAND) and path and staged and path not in staged:
            # Unstaging a path again is a retry, even though the volume has a second one.
            if call.rpc != UNSTAGE or not published:
                return "same-staging-path", f"names {_short(path)}, and it is staged at {_short(staged[0])}"
        elif call.rpc == PUBLISH and stages and (not staged or any(each.rpc == UNSTAGE for each in others)):
            return "stage-before-publish", "came while the volume was not staged, or was being unstaged"
        elif call.rpc == UNSTAGE and path in published:
            return "unpublish-before-unstage", "came while the volume was still published"
        elif call.rpc == DETACH and (staged or published) and not state.written_off(call.node):
            return "unstage-before-detach", f"came while the volume was still {'published' if published else 'staged'}"
        return None

    def _enter(self, call: Call) -> None:
        ledger, volume, target = self._ledgers[call.node], call.volume, str(call.request.get("target_path"))
        if call.rpc == ATTACH:
            ledger.attached.add(volume)
        elif call.rpc == DETACH:
            ledger.attached.discard(volume)
        elif call.rpc == STAGE:
            if ledger.staged.setdefault(_staging(call), volume) == volume:
                ledger.confused.discard(volume)
        elif call.rpc == UNSTAGE:
            ledger.staged.pop(_staging(call), None)
        elif call.rpc == PUBLISH:
            ledger.published[target] = (volume, _staging(call))
        elif call.rpc == UNPUBLISH:
            ledger.published.pop(target, None)
