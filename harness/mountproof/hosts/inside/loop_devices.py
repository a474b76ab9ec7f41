"""Adds loop devices to the machine for one cluster, and removes them again.

A host gets only these, and no `/dev/loop-control`, so it has no way to the machine's own loop devices.
"""

import errno
import fcntl
import os
import random
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mountproof.hosts.inside.wire import LACKS, OperationError

_ADD, _REMOVE, _CLEAR_FILE = 0x4C80, 0x4C81, 0x4C01
_NUMBERS = range(1000, 4000)
"""These are above the numbers that a machine hands out, and below the most that it allows with partitions."""


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def add() -> int:
    """Return the number of a new loop device."""
    try:
        with _opened(Path("/dev/loop-control")) as control:
            for number in random.sample(_NUMBERS, len(_NUMBERS)):
                with suppress(FileExistsError):
                    return fcntl.ioctl(control, _ADD, number)
            raise OSError(errno.ENOSPC, "every number is taken")
    except OSError as error:
        raise OperationError(
            f"{LACKS}loop devices ({error.strerror}). Run `modprobe loop` or, in a container, pass /dev/loop-control in"
        ) from None


def device_of(number: int) -> int:
    major, minor = Path(f"/sys/block/loop{number}/dev").read_text().split(":")
    return os.makedev(int(major), int(minor))


def detach(number: int, folder: Path) -> None:
    """Let go of the device's file. If the machine has no node for the device, one is made in `folder`."""
    if not Path(f"/sys/block/loop{number}/loop").exists():
        return
    if not (node := Path(f"/dev/loop{number}")).exists():
        node = folder / node.name
        with suppress(FileExistsError):
            os.mknod(node, stat.S_IFBLK | 0o600, device_of(number))
    with suppress(OSError), _opened(node) as device:  # It may have been detached meanwhile.
        fcntl.ioctl(device, _CLEAR_FILE)


def remove(number: int, folder: Path, *, timeout: float) -> None:
    """The kernel takes a moment to unmount what a dead host had mounted, and the device is busy until then."""
    deadline = time.monotonic() + timeout
    while Path(f"/sys/block/loop{number}").exists():
        detach(number, folder)
        try:
            with _opened(Path("/dev/loop-control")) as control:
                fcntl.ioctl(control, _REMOVE, number)
        except OSError as error:
            if time.monotonic() > deadline:
                raise OperationError(f"/dev/loop{number} could not be removed: {error.strerror}") from None
            time.sleep(0.05)
