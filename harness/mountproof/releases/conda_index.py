"""Lists conda-forge's builds of Nomad. This module runs as a subprocess, for the reasons in `rattler_process`."""

from pathlib import Path
from typing import Any

from rattler import Gateway

from mountproof.releases.rattler_process import serve_call


async def _builds(platform: Any, folder: str) -> list[tuple[str, str, str, int | None]]:
    """Return the version, URL, SHA-256 and size of each build. The newest build of a version comes last."""
    found = await Gateway(cache_dir=Path(folder)).query(["conda-forge"], [platform], ["nomad"], recursive=False)
    records = sorted((each for part in found for each in part), key=lambda each: (each.build_number, each.file_name))
    return [(str(each.version), each.url, each.sha256.hex(), each.size) for each in records if each.sha256]


if __name__ == "__main__":
    serve_call(_builds)
