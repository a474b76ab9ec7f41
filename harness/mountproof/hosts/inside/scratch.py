"""A cluster's folder on the machine: its disks, its store, and a note of the cgroups and devices that go with it."""

import fcntl
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from mountproof.hosts.inside import cgroups, loop_devices
from mountproof.hosts.inside.wire import OperationError
from mountproof.mountinfo import own_mounts

PREFIX = "mountproof-cluster-"


class Scratch:
    """A cluster's folder is locked while its supervisor lives, so an unlocked one was left by a killed supervisor."""

    def __init__(self, folder: Path) -> None:
        """Take a folder over. Raises `OSError` if it is gone, in use or someone else's."""
        self.folder = folder
        self._lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            status = folder.lstat()
            if status.st_uid != os.geteuid() or status.st_mode & 0o077:
                raise PermissionError(f"{folder} is not ours")
        except OSError:
            os.close(self._lock)
            raise

    @classmethod
    def create(cls, parent: Path) -> "Scratch":
        while True:
            folder = parent.resolve() / f"{PREFIX}{os.urandom(6).hex()}"
            folder.mkdir(0o700)
            with suppress(BlockingIOError, FileNotFoundError):  # A sweep came before we had locked it.
                return cls(folder)

    def note_cgroups(self, folders: list[str]) -> None:
        """Record the cluster's cgroups. Call this before making them, so that a sweep can always find them."""
        (self.folder / "cgroups.json").write_text(json.dumps({"format": 1, "cgroups": folders}))

    def add_loop_device(self) -> int:
        number = loop_devices.add()
        self._loop_notes.mkdir(exist_ok=True)
        (self._loop_notes / str(number)).touch()
        return number

    @property
    def _loop_notes(self) -> Path:
        """After the machine has restarted, a noted number is no longer ours."""
        return self.folder / f"loops-{Path('/proc/sys/kernel/random/boot_id').read_text().strip()}"

    def remove(self, *, timeout: float) -> None:
        try:
            noted = self._noted_cgroups()
            for cgroup in noted:
                cgroups.thaw(cgroup)
            for cgroup in noted:
                cgroups.remove(cgroup, timeout=timeout)
            for note in self._loop_notes.glob("*"):
                loop_devices.remove(int(note.name), self.folder, timeout=timeout)
                note.unlink()
            # Hosts mount only in their own namespaces, so any mount that we can see here is someone else's.
            for mount in own_mounts():
                if Path(mount.point).is_relative_to(self.folder):
                    raise OperationError(f"left {self.folder} in place, because something is mounted at {mount.point}")
            shutil.rmtree(self.folder)
        finally:
            os.close(self._lock)

    def _noted_cgroups(self) -> list[str]:
        try:
            return list(json.loads((self.folder / "cgroups.json").read_text())["cgroups"])
        except (FileNotFoundError, ValueError):
            return []


def sweep(parent: str) -> list[str]:
    """Remove what killed supervisors left, and nothing of a live one. Returns the folders that went."""
    removed = []
    for folder in Path(parent).resolve().glob(f"{PREFIX}*"):
        with suppress(OSError, OperationError):
            Scratch(folder).remove(timeout=2)
            removed.append(str(folder))
    return removed
