"""Reads a volume as a task has it: a folder, a block device, or a mount whose server may be gone."""

import errno
import os
import re
import stat
import threading
import time
from contextlib import suppress
from pathlib import Path

from mountproof.hosts.inside import files
from mountproof.hosts.paths import READ_DEVICE, READ_ERROR, READ_START

_Read = dict[str, str] | None

_MAY_HANG = re.compile(rb" - (fuse|nfs|cifs|smb|ceph|9p|glusterfs|lustre)")
_DEAD = (errno.ENOTCONN, errno.ECONNABORTED, errno.ESTALE, errno.EIO, errno.EHOSTDOWN)
_PATIENCE = 2.0
_hung: dict[str, threading.Thread] = {}


def read_all(paths: list[str], mount_table: bytes) -> dict[str, _Read]:
    if not _MAY_HANG.search(mount_table):
        return {path: _read(path) for path in paths}
    # A read that hangs can't be called off. It is left in its thread, and no other is started behind it.
    found: dict[str, _Read] = {}
    threads = {
        path: threading.Thread(target=lambda path=path: found.update({path: _read(path)}), daemon=True)
        for path in paths
        if path not in _hung or not _hung[path].is_alive()
    }
    for thread in threads.values():
        thread.start()
    deadline = time.monotonic() + _PATIENCE
    for path, thread in threads.items():
        thread.join(max(deadline - time.monotonic(), 0))
        _hung.update({path: thread} if thread.is_alive() else {})
    return {path: found.get(path, {READ_ERROR: "it does not answer"}) for path in paths}


def _read(path: str) -> _Read:
    if (listed := files.read_folder(path)) is not None:
        return listed
    try:
        status = os.stat(path)  # noqa: PTH116
        if stat.S_ISBLK(status.st_mode):
            return _read_device(path, status.st_rdev)
        os.listdir(path)  # noqa: PTH208 (the kernel may have answered the stat from its cache)
    except OSError as error:
        return {READ_ERROR: str(error.strerror)} if error.errno in _DEAD else None
    return None


def _read_device(path: str, device: int) -> dict[str, str]:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        found = {READ_START: file.read(8192).partition(b"\0")[0].decode(errors="replace")}
    with suppress(FileNotFoundError):
        backing = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/loop/backing_file")
        found[READ_DEVICE] = backing.read_text(errors="replace").strip()
    return found
