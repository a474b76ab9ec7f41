"""The calls to the plugin keep the CSI specification's rules for orchestrators."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from mountproof.checks.base import Check, Violation
from mountproof.checks.protocol.call_rules import judge_call
from mountproof.checks.protocol.call_start import CallStart
from mountproof.checks.protocol.retries import Retries
from mountproof.history.calls import Call
from mountproof.history.records import AgentChanged, Logged, PluginEvent, Record
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.vocabulary import STAGE


class Protocol(Check):
    def __init__(self) -> None:
        self._colliding: dict[str, set[str]] = defaultdict(set)
        self._unreported: list[tuple[Call, Rule, str]] = []
        self._judged: set[Rule] = set()
        self._retries = Retries()
        self._leaks: list[Logged] = []

    def note(self, record: Record, state: State) -> None:
        self._retries.note(record, state)
        if isinstance(record, Logged) and record.reveals:
            self._leaks.append(record)
        elif isinstance(record, AgentChanged) and record.event == "rebooted":
            self._colliding.pop(record.node, None)
        elif isinstance(record, PluginEvent) and (call := state.calls.get(record.call)) and call.volume:
            colliding = self._colliding[call.node]
            if record.event == "start":
                if call.request.get("secrets"):
                    self._judged.add(rules.SECRET_IN_LOG)
                for rule, how in judge_call(CallStart(call, colliding, state)):
                    self._judged.add(rule)
                    if how:
                        self._unreported.append((call, rule, how))
            elif (record.event, record.code, call.rpc) == ("end", "OK", STAGE):
                owner = state.node_volumes[call.node].staged[call.whole_staging_path]
                colliding -= {call.volume} & {owner.volume}

    def violations(self, state: State) -> Iterator[Violation]:
        unreported, self._unreported = self._unreported, []
        for call, rule, how in unreported:
            volume = state.now.volume_named(call.volume)
            message = f"{call.rpc} of {volume} on {call.node} {how} (CSI: {rule.level.upper()})"
            yield Violation(rule, volume, message, node=call.node, call=call.id)
        yield from self._retries.violations(state)
        leaks, self._leaks = self._leaks, []
        for line in leaks:
            message = f"{line.node} logged a secret of {line.reveals} (CSI: MUST): {line.text}"
            yield Violation(rules.SECRET_IN_LOG, line.reveals, message, node=line.node, instance=line.node)

    def judged(self, state: State) -> Iterable[Rule]:
        """The rules that have applied to a call so far."""
        return self._judged | ({rules.NO_RETRY} if self._retries.has_judged else set())
