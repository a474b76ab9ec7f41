"""Takes from the API's record of a volume or a plugin what should stay the same until someone changes it."""

from collections.abc import Mapping
from typing import Any

_PASSING = frozenset(
    (
        *("Allocations", "ReadAllocs", "WriteAllocs", "ModifyIndex", "ModifyTime", "UpdateTime", "AllocID"),
        *("Schedulable", "ResourceExhausted", "ControllersHealthy", "NodesHealthy", "Healthy", "HealthDescription"),
        *("ControllersExpected", "NodesExpected", "State"),
    )
)
"""These follow the claims, the clock, and the allocations and health of the plugin, which other checks judge."""


_FROM_THE_PLUGIN = ("ControllerRequired", "Provider", "ProviderVersion")
"""The API copies these into a volume from its plugin's record, and leaves them empty while it has none."""


def lasting_volume_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in _lasting_fields(record).items() if key not in _FROM_THE_PLUGIN}


def _lasting_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in _PASSING}


def lasting_plugin_fields(record: Mapping[str, Any], node_names: Mapping[str, str]) -> dict[str, Any]:
    """Each of the plugin's instances is listed by the name of its node."""
    fields = _lasting_fields(record)
    fields.pop("CreateTime", None)  # Each server takes this from its own clock as it applies the log.
    for key in ("Controllers", "Nodes"):
        instances = (record.get(key) or {}).items()
        fields[key] = {node_names.get(node, node): _lasting_fields(each) for node, each in instances}
    return fields
