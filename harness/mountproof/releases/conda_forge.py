"""The `nomad` package of conda-forge."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Literal

from rattler import Gateway, RepoDataRecord
from rattler.package_streaming import extract

from mountproof.errors import HarnessError
from mountproof.releases.cache import cache_folder, writing_to
from mountproof.releases.source import Archive, Unreachable, is_release

_PLATFORMS: dict[str, Literal["linux-64", "linux-aarch64"]] = {"amd64": "linux-64", "arm64": "linux-aarch64"}


class CondaForge:
    """Builds of the open releases, made from upstream's tags. Each is one binary that needs only glibc."""

    def __init__(self, architecture: str) -> None:
        self._platform = _PLATFORMS[architecture]

    def versions(self) -> list[str]:
        return list(self._archives)

    def find(self, version: str) -> Archive | None:
        return self._archives.get(version)

    def unpack(self, archive: Path, binary: Path) -> None:
        package = archive.parent / "package"
        try:
            extract(archive, package)
            (package / "bin/nomad").rename(binary)
        except Exception as error:  # rattler's exceptions have no common base.
            raise HarnessError(f"could not take bin/nomad out of {archive.name}: {error}") from error

    @cached_property
    def _archives(self) -> dict[str, Archive]:
        # The query gets a thread of its own because the caller's may be running an event loop already.
        with writing_to(cache_folder() / "releases/index") as folder:
            pool = ThreadPoolExecutor(1)
            try:
                records = pool.submit(asyncio.run, self._query(folder)).result()
            except Exception as error:  # rattler's exceptions have no common base.
                raise Unreachable(f"could not read conda-forge's index: {' '.join(str(error).split())}") from error
            finally:
                pool.shutdown(wait=False)
        # Of several builds of one version, the newest is kept.
        return {
            str(record.version): Archive(record.url, record.sha256.hex(), record.size)
            for record in sorted(records, key=lambda record: (record.build_number, record.file_name))
            if record.sha256 and is_release(str(record.version))
        }

    async def _query(self, folder: Path) -> list[RepoDataRecord]:
        query = Gateway(cache_dir=folder).query(["conda-forge"], [self._platform], ["nomad"], recursive=False)
        try:
            return [record for records in await asyncio.wait_for(query, 120) for record in records]
        except TimeoutError:
            raise TimeoutError("no answer in 120 s") from None
