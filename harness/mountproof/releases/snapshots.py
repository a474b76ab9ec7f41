"""Copies of the user's own binaries, so that a rebuild can't change one under a running case."""

import fcntl
import os
import shutil
from pathlib import Path

from mountproof.releases.binary import sha256_of
from mountproof.releases.cache import cache_folder, writing_to

KEPT = 4
"""This many of the most recently used copies are kept, even when no process uses them."""

# A Build can be used for as long as its process lives, so that is how long the lock on its copy is held.
_in_use: dict[Path, int] = {}


def snapshot(binary: Path) -> tuple[Path, str]:
    """Copy the file as it is now, and return the copy and its SHA-256."""
    from filelock import FileLock

    with writing_to(cache_folder() / "snapshots") as folder, FileLock(folder / ".lock"):
        sha256 = sha256_of(binary)
        copy = folder / sha256 / "nomad"
        if not copy.is_file() or sha256_of(copy) != sha256:
            copy = _copy(binary, folder)
        os.utime(copy.parent)
        _hold(copy.parent)
        _prune(folder)
    return copy, copy.parent.name


def _copy(binary: Path, folder: Path) -> Path:
    partial = folder / ".partial"
    try:
        shutil.copyfile(binary, partial)
        partial.chmod(0o755)
        # The copy is hashed anew, since the original may have changed a moment ago.
        entry = folder / sha256_of(partial)
        entry.mkdir(exist_ok=True)
        return partial.replace(entry / "nomad")
    finally:
        partial.unlink(missing_ok=True)


def _hold(entry: Path) -> None:
    descriptor = os.open(entry, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    if entry in _in_use:
        os.close(_in_use[entry])
    _in_use[entry] = descriptor


def _prune(folder: Path) -> None:
    entries = sorted(folder.glob("[0-9a-f]" * 64), key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    for entry in entries[KEPT:]:
        descriptor = os.open(entry, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
        else:
            shutil.rmtree(entry)
        finally:
            os.close(descriptor)
