"""Where the data on each piece of storage came from, as the plugin's journal shows it."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from mountproof.history.calls import Call
from mountproof.history.views import Volume, mark_text
from mountproof.scenario.model import Scenario


class Lineage:
    """A task may rightly read marks with another volume's name, on storage that was copied, renamed or shared."""

    def __init__(self, scenario: Scenario) -> None:
        self._sharing = {name for key, each in scenario.volumes.items() if each.shares for name in (key, each.shares)}
        self._inherited: dict[str, set[str]] = defaultdict(set)
        """By the external ID of a volume or a snapshot, the names of the volumes whose data it took over."""
        self._names: dict[str, str] = {}
        """The external ID of each volume that Nomad has now."""

    def inherited(self, external_id: str | None) -> set[str]:
        return self._inherited.get(external_id or "", set())

    def note_volumes(self, volumes: Mapping[str, Volume]) -> None:
        names = {name: volume.external_id for name, volume in volumes.items()}
        for name, external_id in self._names.items() - names.items():
            self._inherited[external_id].add(name)  # The volume was deregistered, and its storage may be used again.
        for name in self._sharing & names.keys():
            self._inherited[names[name]].add(name)
        self._names = names

    def note_host_volume(self, storage: str, name: str) -> None:
        """One folder may be several host volumes, at once or in turn."""
        self._inherited[storage].add(mark_text("host", f"/{name}"))

    def note_success(self, call: Call, response: Mapping[str, Any]) -> None:
        if call.rpc == "CreateSnapshot":
            self._copy(call.volume, response.get("snapshot", {}).get("snapshot_id", ""))
        elif call.rpc == "CreateVolume":
            source = call.request.get("volume_content_source") or {}
            origin = source.get("snapshot", {}).get("snapshot_id") or source.get("volume", {}).get("volume_id")
            if origin:
                self._copy(origin, response.get("volume", {}).get("volume_id", ""))

    def _copy(self, origin: str, copy: str) -> None:
        owners = {name for name, external_id in self._names.items() if external_id == origin}
        self._inherited[copy] |= owners | self.inherited(origin)
