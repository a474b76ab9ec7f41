"""Raw block access. A volume's folder holds its disk as a file, and a device node for each node that has used it."""

import fcntl
import os
import stat
import struct
from pathlib import Path

from mountproof_plugin.errors import CallFailed
from mountproof_plugin.names import DEVICE_PREFIX

_SET_FILE, _CLEAR_FILE, _GET_STATUS = 0x4C00, 0x4C01, 0x4C05
_STATUS_BYTES = 232
_DISK_BYTES = 2**20


def attach(folder: Path, node: str) -> None:
    """Put the volume's disk behind one of this host's loop devices, and make this node's device node lead there."""
    disk = os.open(folder / ".disk", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        if not os.fstat(disk).st_size:
            os.ftruncate(disk, _DISK_BYTES)
        device = _loop_device_for(disk)
    finally:
        os.close(disk)
    path = device_in(folder, node)
    if not path.exists() or path.lstat().st_rdev != device:
        path.unlink(missing_ok=True)
        os.mknod(path, stat.S_IFBLK, device)
        path.chmod(0o666)


def device_in(folder: Path, node: str) -> Path:
    return folder / f"{DEVICE_PREFIX}{node}"


def _loop_device_for(disk: int) -> int:
    # A host has each of its own loop devices under a number of four digits, which a machine's own never have.
    behind = {path: _file_behind(path) for path in sorted(Path("/dev").glob("loop[1-9][0-9][0-9][0-9]"))}
    ours = os.fstat(disk)
    for path, file in behind.items():
        if file == (ours.st_dev, ours.st_ino):
            return path.stat().st_rdev
    for path, file in behind.items():
        if file and Path(f"/sys/block/{path.name}/loop/backing_file").read_text().endswith(" (deleted)\n"):
            _control(path, _CLEAR_FILE)
        if _file_behind(path) is None:
            _control(path, _SET_FILE, disk)
            return path.stat().st_rdev
    raise CallFailed("RESOURCE_EXHAUSTED", f"none of this host's {len(behind)} loop devices is free")


def _file_behind(path: Path) -> tuple[int, int] | None:
    """Return the device and the inode of the file."""
    status = bytearray(_STATUS_BYTES)
    try:
        _control(path, _GET_STATUS, status)
    except OSError:
        return None
    device, inode = struct.unpack_from("QQ", status)
    return device, inode


def _control(path: Path, request: int, argument: int | bytearray = 0) -> None:
    with path.open("r+b", buffering=0) as device:
        fcntl.ioctl(device, request, argument)
