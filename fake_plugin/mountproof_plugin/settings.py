"""Reads STORE/plugin.json, which says which capabilities and topology the fake plugin has."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from mountproof_plugin.errors import CannotStart

CAPABILITIES = {
    "staging": ("NodeStageVolume", "NodeUnstageVolume"),
    "controller-publish": ("ControllerPublishVolume", "ControllerUnpublishVolume"),
    "list": ("ListVolumes",),
    "expand": ("ControllerExpandVolume", "NodeExpandVolume"),
    "snapshots": ("CreateSnapshot", "DeleteSnapshot", "ListSnapshots"),
}
"""Maps each capability to the calls that need it."""


@dataclass(frozen=True)
class FakePluginSettings:
    capabilities: list[str] = field(default_factory=lambda: list(CAPABILITIES))
    topology: dict[str, dict[str, str]] = field(default_factory=dict)
    volume_context: dict[str, str] = field(default_factory=dict)
    volume_limit: int = 0
    read_only_attach: bool = True
    strict: bool = False
    distinct_contexts: bool = False
    block: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.capabilities, list) or not set(self.capabilities) <= set(CAPABILITIES):
            raise ValueError(f"capabilities must be a list drawn from {', '.join(CAPABILITIES)}")
        if not isinstance(self.topology, dict) or not all(map(_is_text_map, self.topology.values())):
            raise ValueError("topology must map each node to keys and values that are text")
        if not _is_text_map(self.volume_context):
            raise ValueError("volume_context must have values that are text")
        if not isinstance(self.volume_limit, int) or self.volume_limit < 0:
            raise ValueError("volume_limit must be a whole number, 0 or more")
        for key in ("read_only_attach", "strict", "distinct_contexts", "block"):
            if not isinstance(getattr(self, key), bool):
                raise ValueError(f"{key} must be true or false")

    def lacking(self, rpc: str) -> str | None:
        """Return the capability that this call needs if that capability is switched off, and otherwise None."""
        return next(
            (name for name, rpcs in CAPABILITIES.items() if rpc in rpcs and name not in self.capabilities), None
        )


def read_settings(store: Path) -> FakePluginSettings:
    path = store / "plugin.json"
    try:
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or document.pop("format", 1) != 1:
            raise ValueError("it must be an object of format 1")
        return FakePluginSettings(**{key: value for key, value in document.items() if value is not None})
    except FileNotFoundError:
        return FakePluginSettings()
    except (ValueError, TypeError) as error:
        raise CannotStart(f"{path}: {error}") from error


def _is_text_map(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(item, str) for item in value.values())
