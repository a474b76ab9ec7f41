"""Takes from the API's record of a volume or a plugin what should stay the same until someone changes it."""

from collections.abc import Mapping
from typing import Any

_PASSING = frozenset(
    (
        *("Allocations", "ReadAllocs", "WriteAllocs", "ModifyIndex", "ModifyTime", "UpdateTime", "AllocID"),
        *("Schedulable", "ResourceExhausted", "ControllersHealthy", "NodesHealthy", "Healthy", "HealthDescription"),
        *("ControllersExpected", "NodesExpected"),
    )
)
"""These follow the claims, the clock, and the allocations and health of the plugin, which other checks judge."""


def lasting_fields(record: Mapping[str, Any], node_names: Mapping[str, str] | None = None) -> dict[str, Any]:
    """With `node_names`, the record is a plugin's, and each of its instances is listed by the name of its node."""
    fields = {key: value for key, value in record.items() if key not in _PASSING}
    for key in ("Controllers", "Nodes") if node_names else ():
        instances = (record.get(key) or {}).items()
        fields[key] = {(node_names or {}).get(node, node): lasting_fields(each) for node, each in instances}
    return fields
