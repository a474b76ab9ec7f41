"""A call that the plugin answers with UNIMPLEMENTED must not be tried again."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from mountproof.checks.base import Violation
from mountproof.history.calls import Call
from mountproof.history.records import AgentChanged, PluginEvent, Record, StepBegan
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.steps.base import Expectation
from mountproof.scenario.steps.plugin import Fault, Heal, Release
from mountproof.scenario.steps.requests import Request
from mountproof.scenario.vocabulary import HEALTH_CALLS


@dataclass
class _Refusal:
    call: Call
    repeats: list[Call] = field(default_factory=list)


class Retries:
    """The same call may rightly come again for a new reason: another step, another allocation, or a restart."""

    def __init__(self) -> None:
        self._refusals: dict[str, _Refusal] = {}
        self._may_repeat = False
        self.has_judged = False

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan) and not isinstance(state.step, Expectation | Fault | Heal | Release):
            step = state.step
            self._may_repeat = record.by_hand or (isinstance(step, Request) and (step.eventually or step.samples > 1))
            self._refusals = self._refusals if step is None and not record.by_hand else {}
        elif isinstance(record, AgentChanged) or (isinstance(record, PluginEvent) and record.event == "serving"):
            self._refusals = {}
        elif isinstance(record, PluginEvent) and (call := state.calls.get(record.call)):
            if record.code == "UNIMPLEMENTED" and call.rpc not in HEALTH_CALLS and not self._may_repeat:
                self._refusals.setdefault(_identity(call), _Refusal(call))
                self.has_judged = True
            elif record.event == "start" and self._refusals and (refusal := self._refusals.get(_identity(call))):
                refusal.repeats.append(call)

    def violations(self, state: State) -> Iterator[Violation]:
        now = state.now
        for refusal in self._refusals.values():
            call, volume = refusal.call, now.volume_named(refusal.call.volume)
            users = [
                each for each in now.allocs.values() if each.node == call.node and volume in dict(now.requests_of(each))
            ]
            if len(refusal.repeats) >= max(len(users), 1):
                about = f" of {volume}" if volume else ""
                message = f"{call.rpc}{about} on {call.node} was tried again after UNIMPLEMENTED (CSI: MUST)"
                yield Violation(rules.NO_RETRY, volume or call.rpc, message, node=call.node, call=call.id)


def _identity(call: Call) -> str:
    # A server and a client word the same call a little differently, so the volume and the paths stand for it.
    named = [call.request.get(key) for key in ("name", "snapshot_id", "staging_target_path", "target_path")]
    return json.dumps([call.rpc, call.volume, call.node, *named])
