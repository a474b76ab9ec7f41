"""The `nomad` package of conda-forge."""

import os
import re
from functools import cached_property
from pathlib import Path

from mountproof.architectures import ARCHITECTURES
from mountproof.errors import HarnessError
from mountproof.releases.cache import DISK_FULL, cache_folder, writing_to
from mountproof.releases.rattler_process import call_in_subprocess
from mountproof.releases.source import Archive, Unreachable, is_release

_TIMEOUT = 120


class CondaForge:
    """conda-forge builds the community releases from upstream's tags. Each is one binary that needs only glibc."""

    def __init__(self, architecture: str) -> None:
        self._platform = ARCHITECTURES[architecture].conda_platform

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
            try:
                builds = call_in_subprocess(
                    "mountproof.releases.conda_index", self._platform, str(folder), timeout=_TIMEOUT
                )
            except HarnessError as error:
                _raise_if_full(str(error))
                raise Unreachable(f"could not read conda-forge's index: {error}") from None
        # Of several builds of one version, the newest is kept.
        return {version: Archive(url, sha256, size) for version, url, sha256, size in builds if is_release(version)}


def _raise_if_full(message: str) -> None:
    """Raise `OSError` for a full disk, which is not the source's fault. rattler reports it only in a message."""
    for number in map(int, re.findall(r"\(os error (\d+)\)", message)):
        if number in DISK_FULL:
            raise OSError(number, os.strerror(number))
