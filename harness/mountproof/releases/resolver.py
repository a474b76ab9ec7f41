"""Turns the build that a user names on the command line into a binary on disk."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from mountproof.architectures import ARCHITECTURES, this_architecture
from mountproof.build import Build
from mountproof.errors import BadInput, HarnessError
from mountproof.releases.binary import reported_version, why_not_nomad
from mountproof.releases.cache import DISK_FULL, cache_folder
from mountproof.releases.release_cache import ReleaseCache
from mountproof.releases.snapshots import snapshot
from mountproof.releases.source import Archive, Progress, Source, Unreachable, is_release
from mountproof.versions import parse_version

_SOURCES = ("conda-forge", "hashicorp")
_THIS_ARCHITECTURE = this_architecture()
_MOST_LISTED = 40


class Releases:
    """Finds Nomad builds for Linux on one architecture: in the cache, at a source, or at a path."""

    def __init__(
        self, *, source: str = "auto", architecture: str = _THIS_ARCHITECTURE, progress: Progress | None = None
    ) -> None:
        if source not in ("auto", *_SOURCES):
            raise BadInput(f"{source!r} is not a source of releases: choose from auto, {', '.join(_SOURCES)}")
        if architecture not in ARCHITECTURES:
            raise BadInput(f"hosts can be {' or '.join(ARCHITECTURES)}, not {architecture!r}")
        self._architecture = architecture
        self._progress: Progress = progress or (lambda label, done, total: None)
        self._caches = {name: ReleaseCache(name, architecture) for name in _SOURCES if source in ("auto", name)}
        self._sources: dict[str, Source] = {}

    def resolve(self, spec: str) -> Build:
        """Return the build that a version, `PATH` or `PATH@VERSION` names.

        A release is downloaded if it is not cached.
        """
        with _reporting_disk_trouble():
            version = spec.removeprefix("v")
            if is_release(version):
                return self._release(version)
            if re.fullmatch(r"[0-9]+(\.[0-9]+)?", version) and not Path(spec).is_file():
                raise self._refusal(f"{spec} is not a whole version: a release has three numbers.", version, {})
            return self._local(spec)

    def available(self) -> list[str]:
        """List, in ascending order, the releases in the cache and at the sources that answer."""
        return self.list_releases()[0]

    def list_releases(self) -> tuple[list[str], dict[str, str]]:
        """Return the releases that `available` lists, and the reason for each source that did not answer."""
        unreachable: dict[str, Unreachable] = {}
        with _reporting_disk_trouble():
            return self._available(unreachable), {name: str(error) for name, error in unreachable.items()}

    def _release(self, version: str) -> Build:
        for cached in self._caches.values():
            if build := cached.get(version):
                return build
        unreachable: dict[str, Unreachable] = {}
        for name, cached in self._caches.items():
            try:
                archive = self._source(name).find(version)
            except Unreachable as error:
                unreachable[name] = error
                continue
            if archive:
                return cached.add(version, partial(self._fetch, name, version, archive))
        places = " or ".join(self._caches)
        raise self._refusal(
            f"Nomad {version} for {self._architecture} can't be had from {places}.", version, unreachable
        )

    def _fetch(self, name: str, version: str, archive: Archive, scratch: Path, binary: Path) -> None:
        from mountproof.releases.download import download

        file = scratch / archive.url.rpartition("/")[2]
        download(archive, file, partial(self._progress, f"nomad {version} from {name}"))
        self._source(name).unpack(file, binary)
        if problem := why_not_nomad(binary, self._architecture):
            raise HarnessError(f"`nomad` in {file.name} from {name} is {problem}")

    def _local(self, spec: str) -> Build:
        name, version = _split(spec)
        path = _expanded(name)
        try:
            if not name or not path.exists():
                raise BadInput(f"{name!r} is neither a release number, such as 1.9.7, nor a file that exists")
            if not path.is_file():
                raise BadInput(f"{name} is {'a folder' if path.is_dir() else 'a special file'}, not a Nomad binary")
            self._require_nomad(path, name)
        except OSError as error:
            raise BadInput(f"{name} can't be read: {error.strerror}") from error
        copy, sha256 = snapshot(path)
        self._require_nomad(copy, name)  # A compiler may have started on the original since it was read.
        version = version or reported_version(copy, name, self._architecture)
        return Build(version=version, sha256=sha256, source="path", spec=spec, path=copy)

    def _require_nomad(self, path: Path, name: str) -> None:
        if problem := why_not_nomad(path, self._architecture):
            raise BadInput(f"{name} is {problem}")

    def _source(self, name: str) -> Source:
        # The sources are imported late, so that a cached release loads neither rattler nor httpx.
        if name not in self._sources:
            if name == "conda-forge":
                from mountproof.releases.conda_forge import CondaForge

                self._sources[name] = CondaForge(self._architecture)
            else:
                from mountproof.releases.hashicorp import HashiCorp

                self._sources[name] = HashiCorp(self._architecture)
        return self._sources[name]

    def _available(self, unreachable: dict[str, Unreachable]) -> list[str]:
        """List the releases. Sources in `unreachable` are not asked, and those that don't answer are added to it."""
        found: set[str] = set()
        for name, cached in self._caches.items():
            found.update(cached.versions())
            if name not in unreachable:
                try:
                    found.update(self._source(name).versions())
                except Unreachable as error:
                    unreachable[name] = error
        return sorted(found, key=lambda version: (parse_version(version), version))

    def _refusal(self, problem: str, wanted: str, unreachable: dict[str, Unreachable]) -> BadInput:
        offer = _offer(self._available(unreachable), wanted)
        return BadInput("\n".join([problem, offer, *(f"{name}: {error}" for name, error in unreachable.items())]))


def _split(spec: str) -> tuple[str, str | None]:
    """Split `PATH@VERSION`. A path may have an `@` of its own, as the paths in Go's module cache do."""
    name, at, given = spec.rpartition("@")
    if not at or "/" in given or os.path.lexists(_expanded(spec)):
        return spec, None
    version = given.removeprefix("v")
    if not is_release(version):
        raise BadInput(f"{spec}: {given!r} is not a version, such as 1.9.7 or 1.8.0-dev")
    return name, version


def _expanded(name: str) -> Path:
    # A shell leaves the tilde in `--nomad=~/bin/nomad`. Path.expanduser would raise for a user that doesn't exist.
    return Path(os.path.expanduser(name))  # noqa: PTH111


def _offer(versions: list[str], wanted: str) -> str:
    if not versions:
        return "No release is available."
    if len(versions) <= _MOST_LISTED:
        return f"Available: {', '.join(versions)}"
    newest = {_branch(version): version for version in versions if re.fullmatch(r"[0-9.]+", version)}
    near = [version for version in versions if _branch(version) == _branch(wanted) or version in newest.values()]
    return f"Available, of {len(versions)} (this branch, and the newest of each other): {', '.join(near)}"


def _branch(version: str) -> str:
    return ".".join(version.split(".")[:2])


@contextmanager
def _reporting_disk_trouble() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Make room there, or name" if error.errno in DISK_FULL else "Name"
        raise HarnessError(
            f"could not use the cache in {cache_folder()}: {error}. {remedy} another folder with MOUNTPROOF_CACHE."
        ) from error
