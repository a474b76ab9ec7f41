"""What the scenario itself keeps Nomad from finishing. Each excuse covers only the volumes and nodes concerned."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mountproof.checks.base import Violation
from mountproof.history.calls import Call
from mountproof.history.records import StepBegan
from mountproof.history.state import State
from mountproof.plan.model import PlannedStep
from mountproof.scenario import rules
from mountproof.scenario.steps.base import Action
from mountproof.scenario.vocabulary import DETACH, HEALTH_CALLS, UNPUBLISH, UNSTAGE, role_of

_ON_THE_SERVERS = frozenset({rules.CLAIM_LEAKED.id, rules.ATTACHMENT_LEAKED.id, rules.RECORD_CHANGED.id})
_EVERY_LEAK = _ON_THE_SERVERS | {rules.MOUNT_LEAKED.id}


@dataclass(frozen=True)
class Excuse:
    """A reason not to judge some of the rules that have a grace period. A field that is None covers everything."""

    cause: str
    rules: Collection[str] | None = None
    volumes: Collection[str] | None = None
    node: str | None = None

    def concerns(self, volume: str, node: str | None) -> bool:
        return (self.volumes is None or volume in self.volumes) and (node is None or self.node in (None, node))

    def covers(self, violation: Violation) -> bool:
        is_listed = self.rules is None or violation.rule.id in self.rules
        return is_listed and self.concerns(violation.subject, violation.node)


class InFlight:
    def __init__(self) -> None:
        self._unawaited: list[PlannedStep] = []
        """The steps with `wait: false` since the last action that waited."""

    def note(self, record: StepBegan) -> None:
        planned = record.planned
        if planned and not planned.step.waits:
            self._unawaited.append(planned)
        elif planned is None or isinstance(planned.step, Action):
            self._unawaited = []

    def excuses(self, state: State) -> list[Excuse]:
        excuses = [excuse for planned in self._unawaited for excuse in _of_step(planned, state)]
        for call in state.open_calls.values():
            if call.gate:
                excuses += _of_held_call(call, state)
        for fault in state.active_faults:
            if fault.fails_forever:
                cause = f"the fault of step {fault.step} keeps {fault.misbehaviour.rpc} failing"
                excuses += [each for call in fault.failed.values() for each in _of_failure(cause, call, state)]
        return excuses


def _of_step(planned: PlannedStep, state: State) -> Iterator[Excuse]:
    cause, now = f"step {planned.number} does not wait", state.now
    references = list(planned.step.references())
    if planned is state.planned or not references:
        yield Excuse(cause)
    for kind, name, _ in references:
        if kind == "volume":
            yield Excuse(cause, volumes={name})
        elif kind == "job":
            volumes = {volume for alloc in now.allocs_of(name) for volume, _ in now.requests_of(alloc)}
            yield Excuse(cause, volumes=volumes)
        elif role_of(name) == "server":
            yield Excuse(cause)
        else:  # The node's allocations may be moving to any other node.
            there = [alloc for alloc in now.allocs.values() if alloc.node == name]
            yield Excuse(cause, volumes={volume for alloc in there for volume, _ in now.requests_of(alloc)})


def _of_held_call(call: Call, state: State) -> Iterator[Excuse]:
    cause = f"a call to {call.rpc} is held at the gate `{call.gate}`"
    if call.rpc in HEALTH_CALLS:
        yield from _of_unhealthy_plugin(cause, call)
    elif call.volume:
        volumes = _used_together(call, state)
        yield Excuse(cause, _EVERY_LEAK, volumes, call.node)
        yield Excuse(cause, _ON_THE_SERVERS, volumes)
    if not call.rpc.startswith("Node") and call.rpc not in HEALTH_CALLS:
        yield Excuse(cause, _ON_THE_SERVERS)  # The servers make one call at a time to a plugin's controllers.


def _of_failure(cause: str, call: Call, state: State) -> Iterator[Excuse]:
    """A call that attaches or mounts is left out, because Nomad can clean up however often such a call fails."""
    if call.rpc in HEALTH_CALLS:
        yield from _of_unhealthy_plugin(cause, call)
    elif call.rpc in (UNPUBLISH, UNSTAGE, DETACH):
        volumes = {state.now.volume_named(call.volume)}
        yield Excuse(cause, _ON_THE_SERVERS if call.rpc == DETACH else _EVERY_LEAK, volumes, call.node)


def _of_unhealthy_plugin(cause: str, call: Call) -> Iterator[Excuse]:
    node, plugin_type = call.served_by
    if plugin_type != "controller":
        yield Excuse(cause, _EVERY_LEAK, node=node)
    if plugin_type != "node":
        yield Excuse(cause, _ON_THE_SERVERS)


def _used_together(call: Call, state: State) -> set[str]:
    """The call's volume, and the other volumes of the allocations that wait for it on its node."""
    volume = state.now.volume_named(call.volume)
    together = {volume}
    for alloc in state.now.allocs.values():
        volumes = {name for name, _ in state.now.requests_of(alloc)}
        if alloc.node == call.node and volume in volumes:
            together |= volumes
    return together
