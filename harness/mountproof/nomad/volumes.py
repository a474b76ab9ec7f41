"""A scenario's volume, as Nomad's API wants it."""

from typing import Any

from mountproof.scenario.fields import split_name
from mountproof.scenario.model import Volume, storage_name
from mountproof.scenario.vocabulary import PLUGIN_ID
from mountproof_plugin.names import id_for

_NO_MAXIMUM = 2**50


def premade_id(name: str, volume: Volume) -> str:
    """The external ID of storage that is made without the plugin. It is the one that the plugin would give."""
    return id_for(storage_name(name, volume))


def secrets_of(volume: Volume) -> dict[str, str]:
    return {key: secret.get_secret_value() for key, secret in volume.secrets.items()}


def volume_request(name: str, volume: Volume, *, capacity: int | None = None, external_id: str = "") -> dict[str, Any]:
    """The body that creates a volume or, with `external_id`, registers it."""
    namespace, identifier = split_name(name)
    spec: dict[str, Any] = {
        "ID": identifier,
        "Namespace": namespace,
        "Name": storage_name(name, volume),
        "ExternalID": external_id,
        "PluginID": PLUGIN_ID,
        "RequestedCapabilities": [{"AccessMode": volume.access, "AttachmentMode": "file-system"}],
        "RequestedCapacityMin": capacity or volume.capacity,
        # Up to 1.5.6, a volume with no maximum is refused.
        "RequestedCapacityMax": _NO_MAXIMUM,
        "Parameters": volume.parameters or None,
        "Context": volume.context or None,
        "Secrets": secrets_of(volume) or None,
    }
    if options := volume.mount_options:
        spec["MountOptions"] = {"FSType": options.fs_type or "", "MountFlags": list(options.flags)}
    if volume.topology:
        spec["RequestedTopologies"] = {"Required": [{"Segments": volume.topology}]}
    return {"Volumes": [spec]}
