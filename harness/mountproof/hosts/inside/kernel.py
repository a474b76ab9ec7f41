"""System calls that Python does not wrap."""

import ctypes
import os
import signal
from pathlib import Path

from mountproof.architectures import ARCHITECTURES, this_architecture

NEWNS, NEWCGROUP, NEWUTS, NEWIPC, NEWPID, NEWNET = 0x20000, 0x2000000, 0x4000000, 0x8000000, 0x20000000, 0x40000000
RDONLY, REMOUNT, BIND, REC, PRIVATE, SHARED = 0x1, 0x20, 0x1000, 0x4000, 0x40000, 0x100000

_DETACH = 2
_SET_PARENT_DEATH_SIGNAL = 1

_libc = ctypes.CDLL(None, use_errno=True)


def unshare(namespaces: int) -> None:
    """Move the calling thread, and no other, into new namespaces."""
    _check(_libc.unshare(namespaces), "make namespaces")


def mount(source: str | Path, target: str | Path, filesystem: str = "", flags: int = 0, options: str = "") -> None:
    result = _libc.mount(
        os.fsencode(source), os.fsencode(target), filesystem.encode(), ctypes.c_ulong(flags), options.encode() or None
    )
    _check(result, f"mount {source} on {target}")


def replace_root(folder: Path) -> None:
    """Make a mount the root, and let go of every mount outside it."""
    os.chdir(folder)
    pivot_root = ARCHITECTURES[this_architecture()].pivot_root_syscall
    _check(_libc.syscall(ctypes.c_long(pivot_root), b".", b"."), "change the root")
    _check(_libc.umount2(b".", _DETACH), "detach the old root")
    os.chdir("/")


def die_with_parent() -> None:
    _check(_libc.prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL), 0, 0, 0), "follow the parent")


def _check(result: int, action: str) -> None:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"could not {action}: {os.strerror(number)}")
