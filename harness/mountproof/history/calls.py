"""The calls that the plugin has had."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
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
    folder_exists: bool | None = None
    secret_tags: Mapping[str, str] = field(default_factory=dict)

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
