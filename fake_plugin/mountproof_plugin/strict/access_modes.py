"""CSI's access modes, and which of them a volume supports."""

from collections.abc import Iterable
from typing import NamedTuple

from mountproof_plugin.csi import Fields


class AccessMode(NamedTuple):
    multi_node: bool
    writers: float
    """On how many nodes the volume may be written to."""


ACCESS_MODES = {
    "SINGLE_NODE_READER_ONLY": AccessMode(multi_node=False, writers=0),
    "SINGLE_NODE_WRITER": AccessMode(multi_node=False, writers=1),
    "MULTI_NODE_READER_ONLY": AccessMode(multi_node=True, writers=0),
    "MULTI_NODE_SINGLE_WRITER": AccessMode(multi_node=True, writers=1),
    "MULTI_NODE_MULTI_WRITER": AccessMode(multi_node=True, writers=float("inf")),
}


def mode_name(capability: Fields) -> str:
    return str(capability["access_mode"]["mode"])


def mode_of(capability: Fields) -> AccessMode:
    return ACCESS_MODES[mode_name(capability)]


def is_within(capability: Fields, modes: Iterable[str]) -> bool:
    """Return whether one of the modes allows as many nodes and as many writers as the capability asks for."""
    asked = mode_of(capability)
    return any(
        ACCESS_MODES[name].multi_node >= asked.multi_node and ACCESS_MODES[name].writers >= asked.writers
        for name in modes
    )
