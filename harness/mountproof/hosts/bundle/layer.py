"""A folder in the cache that is built once, and is either whole or absent."""

import hashlib
import json
import os
import py_compile
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from mountproof.errors import HarnessError
from mountproof.releases.binary import sha256_of
from mountproof.releases.cache import cache_folder, writing_to

PYTHON_VERSION = f"3.{min(sys.version_info.minor, 14)}"
"""The hosts' Python. It follows ours, so that we can compile their bytecode even for a platform that we can't run."""

_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Layer:
    folder: Path
    digest: str
    """The SHA-256 of its content, which names an image or an upload."""


def cached_layer(name: str, fill: Callable[[Path, Path], None]) -> Layer:
    """Return the layer of that name, or raise `HarnessError` if its files have changed since it was built.

    If the layer is missing, `fill(folder, scratch)` makes it while other processes wait.
    """
    folder = cache_folder() / "hosts" / name
    try:
        if layer := _load(folder):
            return layer
        with writing_to(folder.parent), FileLock(folder.with_name(f"{name}.lock")):
            return _load(folder) or _build(folder, fill)
    except OSError as error:
        raise HarnessError(f"could not read or build {folder}: {error}") from error


def precompile(folder: Path, *, seen_at: str) -> None:
    """Hosts see a layer read-only, and would otherwise compile each module at every start."""
    if sys.implementation.cache_tag != f"cpython-{PYTHON_VERSION.replace('.', '')}":
        return
    for source in folder.rglob("*.py"):
        py_compile.compile(
            str(source),
            cfile=str(source.parent / "__pycache__" / f"{source.stem}.{sys.implementation.cache_tag}.pyc"),
            dfile=f"{seen_at}/{source.relative_to(folder).as_posix()}",
            optimize=0,
            invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,  # Uploads don't keep file times.
            quiet=2,
        )


def _load(folder: Path) -> Layer | None:
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        digest, files = str(manifest["digest"]), dict(manifest["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    # A task whose `sleep` is damaged fails to start, and a case would blame Nomad for that.
    if damage := _find_damage(folder, files):
        raise HarnessError(f"the cache is corrupt: {damage}. Delete {folder} to have it made again.")
    return Layer(folder, digest)


def _find_damage(folder: Path, files: dict[str, str]) -> str | None:
    for name, fingerprint in files.items():
        path = folder / name
        if not path.is_file():
            return f"{path} is missing"
        if _fingerprint(path) != fingerprint:
            return f"the content or the mode of {path} has changed"
    return None


def _fingerprint(file: Path) -> str:
    return f"{sha256_of(file)} {'program' if file.stat().st_mode & 0o100 else 'data'}"


def _build(folder: Path, fill: Callable[[Path, Path], None]) -> Layer:
    work = folder.with_name(f"{folder.name}.partial")
    for leftover in (work, folder):
        if leftover.exists():
            shutil.rmtree(leftover)
    draft, scratch = work / "layer", work / "scratch"
    try:
        draft.mkdir(parents=True)
        scratch.mkdir()
        fill(draft, scratch)
        digest = _digest(draft)
        files = {path.relative_to(draft).as_posix(): _fingerprint(path) for path in draft.rglob("*") if path.is_file()}
        (draft / _MANIFEST).write_text(json.dumps({"format": 1, "digest": digest, "files": files}))
        for path in (draft, *draft.rglob("*")):  # Tasks run as nobody, whatever our umask is.
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
        draft.rename(folder)
    finally:
        shutil.rmtree(work, ignore_errors=True)
    return Layer(folder, digest)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.suffix != ".pyc" and path != folder / _MANIFEST:
            digest.update(os.fsencode(path.relative_to(folder)) + b"\0" + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
