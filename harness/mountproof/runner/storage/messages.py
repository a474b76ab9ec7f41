"""The documents that the runner exchanges with the plugin's programs, through the store and their standard streams."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel

from mountproof.nomad.plugin_jobs import Launch
from mountproof.nomad.volumes import secrets_of
from mountproof.scenario.setup import Volume, storage_name


class PluginFault(BaseModel):
    """A scenario's fault, with its volume and node named as the plugin's calls name them."""

    id: str
    rpc: str
    times: int | None
    skip: int
    error: str | None
    hold: str | None
    after: bool
    ready: bool = True
    delay: float | None
    volume: str | None
    node: str | None


class FaultsFile(BaseModel):
    faults: Sequence[PluginFault]


class DriverSettings(BaseModel):
    """Tells the proxy how to start the CSI driver."""

    launches: dict[str, Launch]
    prefix: str
    start_timeout: float


class DriverInfo(BaseModel):
    """What a CSI driver says of itself on one host."""

    name: str
    version: str
    abilities: list[str]
    node_id: str = ""
    topology: Any = None


class CreateVolumeRequest(BaseModel):
    """The CSI message of the same name."""

    name: str
    capacity_range: dict[str, int]
    volume_capabilities: list[dict[str, Any]]
    parameters: dict[str, str]
    secrets: dict[str, str]

    @classmethod
    def for_volume(cls, name: str, volume: Volume) -> Self:
        options = volume.mount_options
        mount = {"fs_type": options.fs_type, "mount_flags": options.flags} if options else {}
        access_type = {"block": {}} if volume.attachment == "block-device" else {"mount": mount}
        return cls(
            name=storage_name(name, volume),
            capacity_range={"required_bytes": volume.capacity},
            volume_capabilities=[{**access_type, "access_mode": {"mode": volume.access.upper().replace("-", "_")}}],
            parameters=volume.parameters,
            secrets=secrets_of(volume),
        )


class CreatedVolume(BaseModel):
    volume_id: str
    volume_context: dict[str, str] = {}
