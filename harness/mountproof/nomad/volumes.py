"""A scenario's volume, as Nomad's API or its command line takes it."""

import json
from typing import Any

from mountproof.scenario.distinct_values import Topologies
from mountproof.scenario.fields import split_name
from mountproof.scenario.outline import outline
from mountproof.scenario.setup import Volume, storage_name
from mountproof.scenario.vocabulary import NO_MAXIMUM, PLUGIN_ID


def secrets_of(volume: Volume) -> dict[str, str]:
    return {key: secret.get_secret_value() for key, secret in volume.secrets.items()}


def volume_json(
    name: str,
    volume: Volume,
    *,
    capacity: int | None = None,
    external_id: str = "",
    topologies: Topologies | None = None,
) -> dict[str, Any]:
    """Return the volume as the API takes it, to create it or, with `external_id`, to register it."""
    namespace, identifier = split_name(name)
    spec: dict[str, Any] = {
        "ID": identifier,
        "Namespace": namespace,
        "Name": storage_name(name, volume),
        "ExternalID": external_id,
        "PluginID": PLUGIN_ID,
        "RequestedCapabilities": [
            {"AccessMode": mode, "AttachmentMode": volume.attachment} for mode in (volume.access, *volume.other_access)
        ],
        "RequestedCapacityMin": capacity or volume.capacity,
        "RequestedCapacityMax": NO_MAXIMUM,
        "Parameters": volume.parameters or None,
        "Context": volume.context or None,
        "Secrets": secrets_of(volume) or None,
    }
    if options := volume.mount_options:
        spec["MountOptions"] = {"FSType": options.fs_type or "", "MountFlags": list(options.flags)}
    if volume.topology:
        spec["RequestedTopologies"] = {"Required": [{"Segments": volume.topology}]}
    elif topologies:
        spec["RequestedTopologies"] = {
            "Required": [{"Segments": each} for each in topologies.required],
            "Preferred": [{"Segments": each} for each in topologies.preferred],
        }
    return spec


def names_external_id(volume: Volume) -> bool:
    """Whether the volume comes from a file that is written for `nomad volume register`."""
    return volume.file is not None and bool(outline(volume.file.contents()).get("external_id"))


def volume_hcl(name: str, volume: Volume, *, capacity: int | None = None, external_id: str = "") -> str:
    """Return the user's file, pointed at this cluster's plugin. Lines keep their numbers, for Nomad's messages."""
    assert volume.file is not None
    text, (namespace, identifier) = volume.file.contents(), split_name(name)
    ours = {"id": identifier, "namespace": namespace, "name": storage_name(name, volume), "plugin_id": PLUGIN_ID}
    if external_id or names_external_id(volume):
        ours["external_id"] = external_id
    if capacity:
        ours |= {"capacity_min": f"{capacity}B", "capacity_max": f"{capacity}B"}
    for key, value in ours.items():
        entry, literal = outline(text).first(key), json.dumps(value, ensure_ascii=False)
        if entry and entry.value is not None:
            text = text[: entry.value_span[0]] + literal + text[entry.value_span[1] :]
        else:
            text = f"{text.rstrip()}\n{key} = {literal}\n"
    for key, pairs in (("parameters", volume.parameters), ("secrets", secrets_of(volume))):
        if pairs and not outline(text).first(key):  # These are the CSI driver's, and the file's own come first.
            lines = "".join(f"  {json.dumps(name)} = {json.dumps(value)}\n" for name, value in pairs.items())
            text = f"{text.rstrip()}\n{key} {{\n{lines}}}\n"
    return text
