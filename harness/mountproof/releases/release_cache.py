"""The releases in the cache. Each is a folder that appears whole or not at all."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from mountproof.build import Build
from mountproof.errors import HarnessError
from mountproof.releases.binary import sha256_of
from mountproof.releases.cache import cache_folder, writing_to
from mountproof.releases.source import is_release

_FORMAT = 1


class ReleaseCache:
    """The cached releases of one source and architecture."""

    def __init__(self, source: str, architecture: str) -> None:
        self._source = source
        self._folder = cache_folder() / "releases" / source / architecture

    def versions(self) -> list[str]:
        return [entry.parent.name for entry in self._folder.glob("*/release.json") if is_release(entry.parent.name)]

    def get(self, version: str) -> Build | None:
        """Return a cached release, after checking its hash. This takes no lock, so the cache may be read-only."""
        folder = self._folder / version
        if not folder.is_dir():
            return None
        binary, record = folder / "nomad", folder / "release.json"
        advice = f"Delete {folder} to have it downloaded again."
        try:
            saved = json.loads(record.read_bytes())
            if saved["format"] != _FORMAT:
                raise HarnessError(f"{record} was written by a newer mountproof. {advice}")
            expected, actual = saved["sha256"], sha256_of(binary)
        except FileNotFoundError as error:
            raise HarnessError(f"the cache is corrupt: {error.filename} is missing. {advice}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise HarnessError(f"the cached {record} is corrupt. {advice}") from error
        if actual != expected:
            raise HarnessError(f"the cached {binary} is corrupt: its SHA-256 is {actual}, not {expected}. {advice}")
        return self._build(version, actual)

    def add(self, version: str, fetch: Callable[[Path, Path], None]) -> Build:
        """Have `fetch(scratch, binary)` write the binary, unless another process has done it meanwhile."""
        from filelock import FileLock

        with writing_to(self._folder), FileLock(self._folder / f".{version}.lock"):
            if build := self.get(version):
                return build
            scratch = self._folder / f".{version}.partial"
            shutil.rmtree(scratch, ignore_errors=True)  # A process that was killed may have left it.
            entry = scratch / "entry"
            try:
                entry.mkdir(parents=True)
                fetch(scratch, entry / "nomad")
                (entry / "nomad").chmod(0o755)
                sha256 = sha256_of(entry / "nomad")
                (entry / "release.json").write_text(json.dumps({"format": _FORMAT, "sha256": sha256}) + "\n")
                entry.rename(self._folder / version)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
        return self._build(version, sha256)

    def _build(self, version: str, sha256: str) -> Build:
        binary = self._folder / version / "nomad"
        return Build(version=version, sha256=sha256, source=self._source, spec=version, path=binary)
