"""Derives the IDs of volumes and snapshots from their names."""

import hashlib
import re
from typing import Any

Fields = dict[str, Any]
"""A message as plain data, by the field names of csi.proto."""


def id_for(name: str) -> str:
    """Return the ID for a name.

    It is one readable path segment, always the same for one name and different for another.
    """
    slug = re.sub(r"[^A-Za-z0-9]+", "-", name)[:48].strip("-") or "unnamed"
    return f"{slug}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def own_context(volume_id: str) -> dict[str, str]:
    """Return context that no other volume has."""
    return {"folder": f"/volumes/{volume_id}"}


DEVICE_PREFIX = ".device-"
"""The start of the name of a device node in a volume's folder."""

PROVIDER = "fake.csi.mountproof"
"""What the plugin calls itself."""
