"""The `nomad` package of conda-forge."""

import json
import os
import re
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from mountproof.errors import HarnessError
from mountproof.releases.cache import NO_ROOM, cache_folder, writing_to
from mountproof.releases.source import Archive, Unreachable, is_release

_PLATFORMS = {"amd64": "linux-64", "arm64": "linux-aarch64"}
_PATIENCE = 120


class CondaForge:
    """Builds of the open releases, made from upstream's tags. Each is one binary that needs only glibc."""

    def __init__(self, architecture: str) -> None:
        self._platform = _PLATFORMS[architecture]

    def versions(self) -> list[str]:
        return list(self._archives)

    def find(self, version: str) -> Archive | None:
        return self._archives.get(version)

    def unpack(self, archive: Path, binary: Path) -> None:
        from rattler.package_streaming import extract

        package = archive.parent / "package"
        try:
            extract(archive, package)
            (package / "bin/nomad").rename(binary)
        except Exception as error:  # rattler's exceptions have no common base.
            _raise_if_full(str(error))
            raise HarnessError(f"could not take bin/nomad out of {archive.name}: {error}") from error

    @cached_property
    def _archives(self) -> dict[str, Archive]:
        with writing_to(cache_folder() / "releases/index") as folder:
            builds = json.loads(self._query(folder))
        # Of several builds of one version, the newest is kept.
        return {version: Archive(url, sha256, size) for version, url, sha256, size in builds if is_release(version)}

    def _query(self, folder: Path) -> str:
        # -P, so that nothing is imported from the folder that the user happens to be in.
        command = [sys.executable, "-P", "-m", "mountproof.releases.conda_index", self._platform, str(folder)]
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_PATIENCE
            )
        except subprocess.TimeoutExpired:
            cause = f"no answer in {_PATIENCE} s"
        else:
            if done.returncode == 0:
                return done.stdout
            cause = " ".join(done.stderr.split()) or f"the query ended with status {done.returncode}"
        _raise_if_full(cause)
        raise Unreachable(f"could not read conda-forge's index: {cause}")


def _raise_if_full(message: str) -> None:
    """A full disk is not the source's fault, and rattler tells of it only in its message."""
    for number in map(int, re.findall(r"\(os error (\d+)\)", message)):
        if number in NO_ROOM:
            raise OSError(number, os.strerror(number))
