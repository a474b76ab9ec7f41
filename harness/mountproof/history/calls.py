"""The calls that the plugin has had, what they have done on each node, and the faults that have hit them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mountproof.scenario import csi_layout
from mountproof.scenario.faults import Misbehaviour
from mountproof.scenario.vocabulary import ATTACH, DETACH, PUBLISH, STAGE, UNPUBLISH, UNSTAGE


@dataclass(eq=False)
class Call:
    """One call to the plugin."""

    id: str
    rpc: str
    served_by: tuple[str, str]
    """The node and the type of the plugin that took it."""
    request: Mapping[str, Any]
    began: float
    ended: float | None = None
    code: str | None = None
    gate: str | None = None
    """The gate at which the call is being held."""
    delay: float = 0.0
    """The most seconds by which faults may delay the call."""
    resumed: float = 0.0
    message: str = ""
    """The plugin's words for the error with which the call ended."""
    response: Mapping[str, Any] = field(default_factory=dict)
    folder_exists: bool | None = None
    secret_tags: Mapping[str, str] = field(default_factory=dict)
    answered: float | None = None
    """When the caller got its answer, or lost the plugin. A fault may keep the answer back after the call has ended."""
    observation: int = 0
    """How many observations had been made when the call began."""
    staged: Sequence["Call"] = ()
    """The calls by which the volume was staged on its node when this one began."""
    published: Sequence["Call"] = ()
    """The calls by which it was published there, or was being published."""
    path_owner: "Call | None" = None
    """The call by which any volume was staged at the staging path that this one names."""

    @property
    def has_failed(self) -> bool:
        return self.code not in (None, "OK")

    def has_succeeded_by(self, time: float) -> bool:
        return self.code == "OK" and self.ended is not None and self.ended <= time

    @cached_property
    def staging_path(self) -> str:
        """The staging path that the call names, below the plugin's folder."""
        return csi_layout.relative_staging_path(self.whole_staging_path)

    @property
    def whole_staging_path(self) -> str:
        return str(self.request.get("staging_target_path") or "")

    @cached_property
    def alloc(self) -> str | None:
        """The allocation whose target path the call names."""
        return csi_layout.alloc_of(csi_layout.below_plugin_folder(str(self.request.get("target_path") or "")))

    @property
    def disturbed(self) -> bool:
        """Whether a fault delayed or held the call."""
        return self.free_from > self.began

    @property
    def free_from(self) -> float:
        """The time from which no fault keeps the plugin from answering the call."""
        return math.inf if self.gate else max(self.began, self.resumed) + self.delay

    @property
    def volume(self) -> str:
        """The external ID of the volume that the call is about."""
        return str(self.request.get("volume_id") or self.request.get("source_volume_id") or "")

    @property
    def node(self) -> str:
        """The node that the call is about. A controller may take a call about another node than its own."""
        return str(self.request.get("node_id") or self.served_by[0])


@dataclass
class NodeVolumes:
    """What the plugin's successful calls have done on one node."""

    attached: set[str] = field(default_factory=set)
    staged: dict[str, Call] = field(default_factory=dict)
    """By staging path, as the calls name it, the call that staged a volume there."""
    published: dict[str, Call] = field(default_factory=dict)
    """By target path, the call that published a volume there."""

    def describe(self, call: Call, open_calls: Sequence[Call]) -> None:
        """Say in a call that is starting how its volume stands. `open_calls` are those that are still awaited."""
        publishing = [each for each in open_calls if (each.rpc, each.node) == (PUBLISH, call.node)]
        call.staged = [each for each in self.staged.values() if each.volume == call.volume]
        call.published = [each for each in (*self.published.values(), *publishing) if each.volume == call.volume]
        call.path_owner = self.staged.get(call.whole_staging_path)

    def apply(self, call: Call) -> None:
        target = str(call.request.get("target_path"))
        if call.rpc == ATTACH:
            self.attached.add(call.volume)
        elif call.rpc == DETACH:
            self.attached.discard(call.volume)
        elif call.rpc == STAGE:
            self.staged.setdefault(call.whole_staging_path, call)
        elif call.rpc == UNSTAGE:
            self.staged.pop(call.whole_staging_path, None)
        elif call.rpc == PUBLISH:
            self.published[target] = call
        elif call.rpc == UNPUBLISH:
            self.published.pop(target, None)


@dataclass
class SetFault:
    step: int
    """The number of the `fault` step, by which the plugin's journal names the fault."""
    misbehaviour: Misbehaviour
    hits: int = 0
    failed: dict[tuple[str, str], Call] = field(default_factory=dict)
    """By volume and node, the latest call that the fault has made fail."""

    @property
    def fails_forever(self) -> bool:
        return self.misbehaviour.error is not None and self.misbehaviour.times is None

    def note_failure(self, call: Call, volume: str) -> None:
        """Take a call that some fault made fail. `volume` is Nomad's name for the call's volume."""
        fault = self.misbehaviour
        if fault.error and fault.rpc == call.rpc and fault.volume in (None, volume) and fault.node in (None, call.node):
            self.failed[call.volume, call.node] = call
