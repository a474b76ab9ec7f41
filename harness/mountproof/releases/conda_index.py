"""Prints conda-forge's builds of Nomad as JSON: `python -m mountproof.releases.conda_index PLATFORM CACHE`.

It is a process of its own because rattler's threads may still be inside Python when a query has returned, and an
interpreter that shuts down just then crashes.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

from rattler import Gateway


async def _builds(platform: Any, folder: str) -> list[tuple[str, str, str, int | None]]:
    """The version, URL, SHA-256 and size of each, with the newest build of a version last."""
    found = await Gateway(cache_dir=Path(folder)).query(["conda-forge"], [platform], ["nomad"], recursive=False)
    records = sorted((each for part in found for each in part), key=lambda each: (each.build_number, each.file_name))
    return [(str(each.version), each.url, each.sha256.hex(), each.size) for each in records if each.sha256]


if __name__ == "__main__":
    try:
        print(json.dumps(asyncio.run(_builds(*sys.argv[1:]))), flush=True)
    except BaseException as error:  # rattler's exceptions have no common base.
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)
