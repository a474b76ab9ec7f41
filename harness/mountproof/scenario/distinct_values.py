"""Values that tell each CSI volume from the others, so that one which Nomad drops or mixes up on the way is noticed."""

import re
import zlib
from typing import NamedTuple

from pydantic import SecretStr

from mountproof.scenario.model import Scenario
from mountproof.scenario.setup import MountOptions, Volume

LABEL = re.compile(r"label=[\w-]+\.[\w.\[\]-]+")
"""The mount flag that a volume is given. It protects nothing, so it is not redacted."""
_EVERYWHERE = {"site": "mountproof"}


class Topologies(NamedTuple):
    """The segments of each topology that a volume asks for."""

    required: list[dict[str, str]]
    preferred: list[dict[str, str]]


def apply_to(scenario: Scenario) -> bool:
    """A real CSI driver would refuse made-up values, so only the fake plugin's volumes get them."""
    return scenario.distinct_values and not scenario.plugin.is_own


def secret(name: str) -> str:
    """This protects nothing, so it is not redacted. An agent that logs it would log a real secret too."""
    return f"made-up-secret-{zlib.crc32(name.encode()):08x}"


def volume_with(name: str, volume: Volume) -> Volume:
    """Return the volume with a value of its own for each key that the scenario leaves at its default."""
    label, usual = name.replace("/", "."), Volume()
    values = {
        "secrets": {"key": SecretStr(secret(name))},
        "parameters": {"pool": f"pool-of-{label}"},
        "mount_options": MountOptions(fs_type=f"fs-of-{label}", flags=("noatime", f"label={label}")),
        "capacity": usual.capacity - zlib.crc32(name.encode()) % 2**16 * 2**10,
    }
    if volume.attachment == "block-device":
        del values["mount_options"]  # Nomad refuses them for a block device.
    return volume.model_copy(
        update={key: value for key, value in values.items() if getattr(volume, key) == getattr(usual, key)}
    )


def topologies(name: str, scenario: Scenario) -> Topologies | None:
    """Return topologies that leave the volume usable on every client, unless the scenario has any."""
    if not apply_to(scenario) or scenario.plugin.topology or scenario.volumes[name].topology:
        return None
    own = {"site": f"site-{zlib.crc32(name.encode()):08x}"}
    return Topologies(required=[_EVERYWHERE, own], preferred=[own])


def topology_of_clients(scenario: Scenario) -> dict[str, dict[str, str]]:
    return scenario.plugin.topology or dict.fromkeys(scenario.cluster.names("client"), _EVERYWHERE)
