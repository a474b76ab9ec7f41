"""Mounts and unmounts with system calls, because the hosts have no `mount` program."""

import ctypes
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from mountproof_plugin.errors import CannotStart

_CLONE_NEWNS = 0x20000
_MS_RDONLY = 0x1
_MS_NOSUID_NODEV_NOEXEC = 0x2 | 0x4 | 0x8  # statvfs reports these three with the same bits.
_MS_REMOUNT = 0x20
_MS_BIND = 0x1000
_MS_REC = 0x4000
_MS_PRIVATE = 0x40000
_MS_SLAVE = 0x80000
_MNT_DETACH = 0x2
_UMOUNT_NOFOLLOW = 0x8

_libc = ctypes.CDLL(None, use_errno=True)


@dataclass(frozen=True)
class _Mount:
    id: int
    point: Path
    shared: bool


def is_mounted(path: Path) -> bool:
    """Return whether the path is a mount point.

    Unlike os.path.ismount, this also sees a bind mount within one filesystem.
    """
    try:
        return _mount_id(path) != _mount_id(path.parent)
    except (FileNotFoundError, NotADirectoryError):
        return False


def mounts_under(folder: Path) -> list[Path]:
    """The mount points at or below a folder."""
    real = folder.resolve()
    return [mount.point for mount in _table() if mount.point.is_relative_to(real)]


def bind(source: Path, target: Path, *, read_only: bool = False) -> None:
    if read_only:
        with ThreadPoolExecutor(1) as throwaway_thread:
            throwaway_thread.submit(_bind_read_only, source, target).result()
    else:
        _mount(source, target, _MS_BIND)


def unmount(path: Path) -> None:
    """Remove whatever is mounted at a path, which may be nothing."""
    while is_mounted(path):
        # The unmount is lazy, because the harness may be reading the mount, and that must not fail the call.
        _check(_libc.umount2(bytes(path), _MNT_DETACH | _UMOUNT_NOFOLLOW), f"unmount {path}")


def enter_view(host_dir: Path, view: Path) -> None:
    """Make `host_dir` visible at `view` in a new mount namespace, as a container would.

    Call this before any thread starts, because it moves only the calling thread.
    """
    _unshare()
    for folder in (host_dir, view):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    table = {mount.id: mount for mount in _table()}
    outer, inner = table[_mount_id(host_dir)], table[_mount_id(view)]
    if not outer.shared:
        raise CannotStart(f"--host-dir {host_dir} is not on a shared mount, so the host would see no volume")
    if inner == outer:
        raise CannotStart(f"--view {view} is on the same mount as --host-dir, so the host would see each volume twice")
    if inner.shared:
        _mount(None, inner.point, _MS_SLAVE)
    _mount(host_dir, view, _MS_BIND | _MS_REC)


def _bind_read_only(source: Path, target: Path) -> None:
    # A remount doesn't propagate, so the host would keep a writable mount. A bind of a read-only mount is read-only
    # everywhere. That first mount is made in a namespace that ends with this thread, over /proc since it is sure to
    # be a mount of its own. mount_setattr would be plainer, but needs Linux 5.12.
    _unshare()
    _mount(None, Path("/proc"), _MS_PRIVATE)
    scratch = Path("/proc" if source.is_dir() else "/proc/version")
    _mount(source, scratch, _MS_BIND)
    _mount(None, scratch, _MS_REMOUNT | _MS_BIND | _MS_RDONLY | os.statvfs(scratch).f_flag & _MS_NOSUID_NODEV_NOEXEC)
    _mount(scratch, target, _MS_BIND)


def _unshare() -> None:
    _check(_libc.unshare(_CLONE_NEWNS), "make a mount namespace")


def _mount(source: Path | None, target: Path, flags: int) -> None:
    result = _libc.mount(bytes(source) if source else None, bytes(target), None, ctypes.c_ulong(flags), None)
    _check(result, f"bind {source} on {target}" if source else f"change the mount at {target}")


def _check(result: int, action: str) -> None:
    if result != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"could not {action}: {os.strerror(number)}")


def _mount_id(path: Path) -> int:
    descriptor = os.open(path, os.O_PATH)
    try:
        return int(Path(f"/proc/self/fdinfo/{descriptor}").read_text().partition("mnt_id:")[2].split()[0])
    finally:
        os.close(descriptor)


def _table() -> list[_Mount]:
    table = []
    for line in Path("/proc/self/mountinfo").read_bytes().rstrip(b"\n").split(b"\n"):
        fields = line.partition(b" - ")[0].split(b" ")
        point = re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), fields[4])
        shared = any(field.startswith(b"shared:") for field in fields[6:])
        table.append(_Mount(int(fields[0]), Path(os.fsdecode(point)), shared))
    return table
