"""Holds the ID that a call names to the IDs that the storage has for Nomad's volumes."""

from mountproof.history.calls import Call
from mountproof.history.records import PluginEvent, Record
from mountproof.history.state import State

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
