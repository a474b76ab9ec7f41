"""IDs of volumes and snapshots."""

import hashlib
import re


def id_for(name: str) -> str:
    """The ID that a name gets: one readable path segment, the same every time, and different for each name."""
    slug = re.sub(r"[^A-Za-z0-9]+", "-", name)[:48].strip("-") or "unnamed"
    return f"{slug}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
