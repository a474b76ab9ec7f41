"""The format of `records.json`, which holds what Nomad's API said of the storage when a case ended."""

from typing import Any

from mountproof.plan.model import Stored

FORMAT = 1
NAME = "records.json"


class ApiRecords(Stored):
    """Each record is Nomad's own, without its list of allocations."""

    format: int = FORMAT
    volumes: dict[str, dict[str, Any]] = {}
    plugin: dict[str, Any] | None = None
