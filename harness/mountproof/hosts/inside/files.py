"""A host's files, as its helper reads and writes them."""

import os
import time
from contextlib import closing, suppress
from functools import lru_cache
from glob import glob
from pathlib import Path

from mountproof.hosts.inside.mount_watch import WatchedTable
from mountproof.mountinfo import parse_mountinfo

_TICK, _LONGEST_BURST = 0.05, 0.15


def write(path: str, mode: int, data: bytes = b"") -> None:
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".mountproof-{os.urandom(8).hex()}")
    try:
        draft.touch(0o600, exist_ok=False)
        draft.write_bytes(data)
        draft.chmod(mode)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, path) from None


def contents(path: str, offset: int = 0) -> bytes:
    """Read a file with the fewest system calls, because every snapshot reads dozens of files in /proc."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        if offset:
            os.lseek(descriptor, offset, os.SEEK_SET)
        chunks = []
        while chunk := os.read(descriptor, 65536):
            chunks.append(chunk)
        return b"".join(chunks)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        os.close(descriptor)


def read(path: str, offset: int) -> bytes:
    try:
        return contents(path, offset)
    except (FileNotFoundError, NotADirectoryError, ProcessLookupError):
        return b""


def await_write(patterns: list[str], known: list[int], timeout: float) -> list[int]:
    """Wait for a write to a file that fits one of the patterns, and then for a short lull.

    The result is the `known` of the next call. inotify would need no ticks, but a user gets only 128 of its instances.
    """

    def stamp() -> list[int]:
        times: list[int] = []
        for each in watched:
            with suppress(OSError):
                status = os.stat(each)  # noqa: PTH116
                times += status.st_mtime_ns, status.st_size
        return times

    watched = [path for pattern in patterns for path in glob(pattern)]  # noqa: PTH207
    deadline, latest = time.monotonic() + timeout, stamp()
    while time.monotonic() < deadline:
        time.sleep(_TICK)
        before, latest = latest, stamp()
        if latest != known:
            deadline = min(deadline, time.monotonic() + _LONGEST_BURST if latest != before else 0)
    return latest


def read_folder(path: str) -> dict[str, str] | None:
    try:
        with os.scandir(path) as entries:
            regular = [entry for entry in entries if entry.is_file(follow_symlinks=False)]
        found = {}
        for entry in regular:
            try:
                with open(entry.path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs more than the read)
                    found[entry.name] = file.read(256).decode(errors="replace")
            except FileNotFoundError:
                # If it is the folder that went, as with a task that ended, half a listing would read as lost data.
                Path(path).stat()
    except OSError:
        return None
    return found


def locate(path: str) -> list[str | int] | None:
    """Return a file's real path, permissions, user and group, or None if there is no such file."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return [os.path.realpath(path), status.st_mode & 0o7777, status.st_uid, status.st_gid]


def folders(path: str) -> list[str]:
    with closing(WatchedTable()) as table:
        return folders_by(table, path)


def folders_by(table: WatchedTable, path: str) -> list[str]:
    # Mount points come from the table, because even a stat of one can make the plugin's unmount fail as busy.
    top = os.path.realpath(path).rstrip("/") + "/"
    mounted = _points_below(top, table.read())
    found: list[str] = []
    waiting = [top]
    while waiting:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(waiting.pop()) as entries:
            below = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
            found += below
            waiting += [folder for folder in below if folder not in mounted]
    # The walk may have entered a mount that appeared meanwhile.
    entered = tuple(f"{point}/" for point in _points_below(top, table.read()) - mounted)
    return sorted(folder.removeprefix(top) for folder in found if not folder.startswith(entered))


def free_disk_bytes(path: str) -> int:
    disk = os.statvfs(path)
    # A disk with no free inodes counts as full. A filesystem that does not count inodes reports a total of zero.
    return 0 if disk.f_files and not disk.f_favail else disk.f_bavail * disk.f_frsize


@lru_cache(maxsize=1)
def _points_below(top: str, table: bytes) -> frozenset[str]:
    mounts = parse_mountinfo(os.fsdecode(table))
    return frozenset(mount.point for mount in mounts if mount.point.startswith(top) and mount.point != top)
