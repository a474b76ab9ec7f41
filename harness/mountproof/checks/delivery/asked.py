"""What each volume was last asked to be, and which IDs it has had."""

from collections import defaultdict
from dataclasses import dataclass

from mountproof.history.calls import Call
from mountproof.history.records import Answered, PluginEvent, Record, StepBegan, VolumeSubmitted
from mountproof.history.state import State
from mountproof.history.views import VolumeSpec
from mountproof.scenario.steps.requests import Cli


@dataclass
class Asked:
    """One submission of a volume. A value is None if it is kept from an earlier submission that is not known."""

    spec: VolumeSpec
    step: int
    context: dict[str, str] | None
    parameters: dict[str, str] | None
    is_new: bool
    replaced_under: frozenset[str] | None = None
    """Once a later submission is accepted, the allocations that may still be at work with this one."""


class AskedVolumes:
    """A refused submission stays possible until another is accepted, since Nomad may have carried out a part of it."""

    def __init__(self) -> None:
        self._submitted: dict[str, list[Asked]] = defaultdict(list)
        self._accepted: dict[str, Asked] = {}
        self._unknown: set[str] = set()
        """The volumes that exist with a specification that was never seen."""

    def note(self, record: Record, state: State) -> None:
        match record:
            case VolumeSubmitted(spec=VolumeSpec() as spec):
                self._submit(record.volume, spec, state)
            case VolumeSubmitted() | StepBegan(by_hand=True):
                self._submitted.clear()
                self._accepted.clear()
            case StepBegan() if state.is_rewinding:
                for each in (each for listed in self._submitted.values() for each in listed):
                    each.replaced_under = None
            case Answered(planned=planned, samples=samples):
                if any(sample.status == (0 if isinstance(planned.step, Cli) else 200) for sample in samples):
                    self._accept(planned.number, state)
            case PluginEvent(event="end", code="OK") if (call := state.calls.get(record.call)) and _creates(call):
                for each in self.behind(call, state):
                    each.context = (record.response or {}).get("volume", {}).get("volume_context", {})

    def behind(self, call: Call, state: State) -> list[Asked]:
        """The submissions that may be behind a call that is starting. There are none if that is not known."""
        now = state.now
        if _creates(call):
            latest = (listed[-1] for listed in self._submitted.values())
            return [each for each in latest if each.is_new and each.spec.name == call.request.get("name")]
        names = {name for name, each in now.nomad.volumes.items() if each.external_id == call.volume}
        if not names <= self._submitted.keys() - self._unknown:
            return []
        at_work = set(now.allocs.unended)
        at_work |= {claim for name in names for claim in now.nomad.volumes[name].claims}
        return [
            each
            for name, listed in self._submitted.items()
            for each in listed
            if name in names or each.spec.external_id == call.volume
            if each.replaced_under is None or each.replaced_under & at_work
        ]

    def _submit(self, name: str, spec: VolumeSpec, state: State) -> None:
        """An update with no context or no parameters keeps those that the volume has."""
        asked = Asked(spec, state.number, spec.context, spec.parameters, is_new=name not in state.now.nomad.volumes)
        if asked.is_new:
            self._unknown.discard(name)
        elif earlier := self._accepted.get(name):
            asked.context, asked.parameters = spec.context or earlier.context, spec.parameters or earlier.parameters
        else:
            asked.context, asked.parameters = spec.context or None, spec.parameters or None
            self._unknown.add(name)
        self._submitted[name].append(asked)
        if state.number == 0:  # A volume that is refused before the first step ends the case.
            self._accepted[name] = asked

    def _accept(self, step: int | None, state: State) -> None:
        at_work = frozenset(alloc.id for alloc in state.now.allocs.values() if state.now.job_of(alloc))
        for name, listed in self._submitted.items():
            if listed[-1].step == step:
                self._accepted[name] = listed[-1]
                for each in listed[:-1]:
                    each.replaced_under = at_work if each.replaced_under is None else each.replaced_under


def _creates(call: Call) -> bool:
    return call.rpc == "CreateVolume"


_NAME_WHAT_THE_USER_GAVE = ("ValidateVolumeCapabilities", "CreateSnapshot")


class VolumeIds:
    """A plugin answers OK when it is asked to delete a volume that it does not have, so nothing else shows that."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, PluginEvent) and (call := state.calls.get(record.call)):
            if call.rpc == "CreateVolume" and record.response:
                self._known.add(record.response.get("volume", {}).get("volume_id", ""))
            if record.event == "start":  # A name that is registered anew forgets its earlier ID.
                self._known.update(state.now.external_ids.values())

    def applies(self, call: Call) -> bool:
        return bool(call.volume) and call.rpc not in _NAME_WHAT_THE_USER_GAVE

    def is_known(self, call: Call, state: State) -> bool:
        return call.volume in self._known or call.volume in state.now.external_ids.values()
