"""The folders that stand for volumes and snapshots."""

import os
import shutil
import stat
from pathlib import Path

from mountproof_plugin.errors import CallFailed
from mountproof_plugin.mounts import mounts_under

NO_BLOCK = "there is no block access unless a volume of the scenario is a block device"
_LONGEST_ID = 128  # The specification's limit for a string, in bytes.


class Folders:
    """Manages STORE/volumes or STORE/snapshots. Each ID has one folder, which holds only what tasks wrote."""

    def __init__(self, store: Path, kind: str) -> None:
        self._kind = kind
        self._root = store / f"{kind}s"
        self._draft = store / "state" / f"{kind}.draft"

    def ids(self) -> list[str]:
        return sorted(path.name for path in self._root.glob("*") if path.is_dir() and not path.is_symlink())

    def check(self, name: str) -> None:
        """Refuse an ID that is not a single path segment."""
        if name in ("", ".", "..") or "/" in name or "\0" in name or len(name.encode()) > _LONGEST_ID:
            raise CallFailed("INVALID_ARGUMENT", f"{name!r} is not a {self._kind} ID")

    def has(self, name: str) -> bool:
        self.check(name)
        if (self._root / name).is_symlink():
            raise CallFailed("INVALID_ARGUMENT", f"{self._kind} {name!r} is a link, not a folder")
        return (self._root / name).is_dir()

    def find(self, name: str) -> Path:
        if not self.has(name):
            raise CallFailed("NOT_FOUND", f"there is no {self._kind} {name!r}")
        return self._root / name

    def make(self, name: str, content: Path | None) -> None:
        """Atomically make a folder, either empty or as a copy of `content`.

        The caller must hold the lock for this kind.
        """
        self.check(name)
        if self._draft.exists():
            _remove(self._draft)
        if content:
            _copy(content, self._draft)
        else:
            self._draft.mkdir()
        self._draft.chmod(0o777)
        self._root.mkdir(exist_ok=True)
        self._draft.rename(self._root / name)

    def remove(self, name: str) -> None:
        if self.has(name):
            _remove(self._root / name)


def _remove(folder: Path) -> None:
    if inside := mounts_under(folder):
        raise CallFailed("FAILED_PRECONDITION", f"{inside[0]} is a mount point, and nothing is deleted through one")
    shutil.rmtree(folder)


def _copy(source: Path, target: Path) -> None:
    """Copy folders, files and links with their owners, since tasks don't run as root and must be able to write."""
    try:
        status = source.lstat()
        if stat.S_ISDIR(status.st_mode):
            children = list(source.iterdir())
            target.mkdir()
            for child in children:
                _copy(child, target / child.name)
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            shutil.copyfile(source, target, follow_symlinks=False)
        else:
            return
    except FileNotFoundError:
        return  # A running task has just removed or renamed it.
    os.lchown(target, status.st_uid, status.st_gid)
    if not stat.S_ISLNK(status.st_mode):
        target.chmod(status.st_mode & 0o777)
