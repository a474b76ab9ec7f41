"""What a volume's specification, a job and the controller asked for is what reaches the plugin and the task."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping

from mountproof.checks.base import Check, Violation
from mountproof.checks.delivery.asked import AskedVolumes, VolumeIds
from mountproof.checks.delivery.call_fields import Delivered, Field
from mountproof.checks.delivery.task_mounts import TaskMounts
from mountproof.history.calls import Call
from mountproof.history.records import PluginEvent, Record
from mountproof.history.state import State
from mountproof.history.views import Request
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps.volumes import VolumeAction
from mountproof.scenario.vocabulary import ATTACH, HEALTH_CALLS, PUBLISH


class Delivery(Check):
    """A call is judged at the observation after its start, when Nomad has named the allocation that it is for."""

    def __init__(self) -> None:
        self._volumes = AskedVolumes()
        self._volume_ids = VolumeIds()
        self._task_mounts = TaskMounts()
        self._publish_contexts: dict[tuple[str, str], list[Mapping[str, str]]] = defaultdict(list)
        self._unjudged: list[tuple[Delivered, set[str]]] = []
        """Each call, with the allocations that were over before it began."""
        self._judged: set[Rule] = set()

    def note(self, record: Record, state: State) -> None:
        self._volumes.note(record, state)
        self._volume_ids.note(record, state)
        call = state.calls.get(record.call) if isinstance(record, PluginEvent) else None
        if call is None or not isinstance(record, PluginEvent) or call.rpc in HEALTH_CALLS:
            return
        contexts = self._publish_contexts[call.volume, call.node]
        if record.event == "start":
            may_add_secrets = not isinstance(state.step, VolumeAction)
            volumes, plugin = self._volumes.behind(call, state), state.scenario.plugin
            delivered = Delivered(call, volumes, list(contexts), may_add_secrets, plugin.read_only_attach)
            claims = {claim for volume in state.now.nomad.volumes.values() for claim in volume.claims}
            self._unjudged.append((delivered, state.now.allocs.keys() - state.now.allocs.unended.keys() - claims))
        elif (call.rpc, record.code) == (ATTACH, "OK") and record.response is not None:
            context = record.response.get("publish_context", {})
            contexts[:] = [*(each for each in contexts if each != context), context]

    def violations(self, state: State) -> Iterator[Violation]:
        unjudged, self._unjudged = self._unjudged, []
        for delivered, over in unjudged:
            call = delivered.call
            if self._volume_ids.applies(call):
                self._judged.add(rules.ID_ARRIVES)
                if not self._volume_ids.is_known(call, state):
                    message = f"{call.rpc} names {json.dumps(call.volume)}, which is the external ID of no volume"
                    yield Violation(rules.ID_ARRIVES, call.rpc, message, node=call.served_by[0], call=call.id)
            delivered.requests = _requests_behind(call, over, state)
            for field in delivered.fields():
                if field.right and (any(field.right) or isinstance(field.arrived, bool)):
                    self._judged.add(field.rule)
                if field.right and field.arrived not in field.right:
                    volume = state.now.volume_named(call.volume) or call.request.get("name")
                    message = f"{call.rpc} of {volume} {_difference(field)}"
                    yield Violation(field.rule, call.rpc, message, node=call.served_by[0], call=call.id)
        yield from self._task_mounts.violations(state)

    def judged(self, state: State) -> set[Rule]:
        return self._judged | ({rules.TASK_MOUNT} if self._task_mounts.judged else set())


def _requests_behind(call: Call, over: set[str], state: State) -> list[Request]:
    """The `volume` blocks that a call may be for. There are none in a history that does not hold them whole."""
    now = state.now
    requests = [
        request
        for key, alloc in now.allocs.items()
        if key not in over and alloc.node == call.node
        if call.rpc != PUBLISH or f"/{alloc.id}/" in str(call.request.get("target_path"))
        for volume, request in now.requests_of(alloc)
        if now.external_ids.get(volume) == call.volume
    ]
    return requests if all(request.attachment for request in requests) else []


def _difference(field: Field) -> str:
    arrived, right = field.arrived, field.right[-1]
    if field.rule is rules.SECRETS_ARRIVE:
        if arrived.keys() == right.keys():
            return f"has another value for the secret {min(key for key in right if arrived[key] != right[key])}"
        arrived, right = sorted(arrived), sorted(right)
    return f"has the {field.name} {json.dumps(arrived)}, and should have {json.dumps(right)}"
