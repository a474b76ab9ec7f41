"""Remembers how each volume was created, attached and mounted, so that a later call can be held to that."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mountproof_plugin.csi import Fields
from mountproof_plugin.errors import CallFailed
from mountproof_plugin.state import records
from mountproof_plugin.strict.access_modes import ACCESS_MODES, is_within, mode_name


@dataclass
class VolumeUsage:
    created_with: Fields | None = None
    """The request that created the volume. It is None if the harness made the volume's folder."""
    attached: dict[str, Fields] = field(default_factory=dict)
    """The request that attached the volume, by node."""
    mounted: dict[str, dict[str, Fields]] = field(default_factory=dict)
    """The request that staged or published the volume, by node and path."""

    def why_unsupported(self, capability: Fields) -> str | None:
        made_for = self.created_with["volume_capabilities"] if self.created_with else [capability]
        if all(("block" in each) != ("block" in capability) for each in made_for):
            return f"the volume was not created for {'block' if 'block' in capability else 'mount'} access"
        modes = list(map(mode_name, self.created_with["volume_capabilities"]) if self.created_with else ACCESS_MODES)
        if not is_within(capability, modes):
            return f"the volume was created for {', '.join(modes)}, and does not support {mode_name(capability)}"
        return None

    def require_support(self, request: Fields, code: str) -> None:
        """Refuse a request for a capability that the volume lacks. The specified code differs from call to call."""
        if "volume_capability" in request and (reason := self.why_unsupported(request["volume_capability"])):
            raise CallFailed(code, reason)


@dataclass
class Usage:
    nodes: list[str] = field(default_factory=list)
    """The nodes on which a node service has started."""
    attaches: bool = False
    """Whether a controller that attaches volumes has started. A node service can't tell that from its settings."""
    volumes: dict[str, VolumeUsage] = field(default_factory=dict)

    def of(self, volume_id: str) -> VolumeUsage:
        return self.volumes.setdefault(volume_id, VolumeUsage())


@contextmanager
def locked_usage(store: Path) -> Iterator[Usage]:
    """Yield the usage of the whole cluster. A call keeps this lock from its checks to the end of its work."""
    with records(store, "usage") as table:
        volumes = {volume_id: VolumeUsage(**each) for volume_id, each in table.get("volumes", {}).items()}
        usage = Usage(table.get("nodes", []), table.get("attaches", False), volumes)
        yield usage
        table.update(asdict(usage))


def differences(first: Fields, second: Fields, *names: str) -> str:
    """Return those of the named fields in which two requests differ, as text for a message."""
    return " and ".join(name for name in names if first.get(name) != second.get(name))
