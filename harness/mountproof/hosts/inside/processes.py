"""A host's processes, whoever started them."""

import os
import signal
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from mountproof.hosts.inside.files import contents
from mountproof.hosts.inside.wire import OperationError, in_background

_EXITING = 0x4
# Fields of /proc/PID/stat, counted from the one after the command's name.
_FLAGS, _STARTED, _CODE_START, _ENVIRONMENT_START, _ENVIRONMENT_END = 6, 19, 23, 47, 48

_CACHE_SECONDS = 2.0
"""A process is read at most once in this many seconds.

Only an exec of the same program can go unnoticed for that long.
"""


def send_signal(pid: int, name: str) -> None:
    if name not in signal.Signals.__members__:
        raise OperationError(f"there is no signal named {name!r}")
    if pid <= 0:
        raise OperationError(f"{pid} is not one process")
    with suppress(ProcessLookupError):
        os.kill(pid, signal.Signals[name])


def executable_id(pid: int) -> str | None:
    """Return a key for the file that a process executes, or None if the process has ended.

    The key is the same on all the hosts of one machine, and it changes when the file does.
    """
    try:
        status = Path(f"/proc/{pid}/exe").stat()
    except (FileNotFoundError, ProcessLookupError):
        return None
    boot = contents("/proc/sys/kernel/random/boot_id").decode().strip()
    return f"{boot} {status.st_dev} {status.st_ino} {status.st_size} {status.st_ctime_ns}"


def hash_executable(pid: int) -> str | None:
    """Return the SHA-256 of the file that a process executes, or None if the process has ended."""
    import hashlib  # Most helpers never hash a file, and loading OpenSSL would slow the start of every host.

    try:
        with Path(f"/proc/{pid}/exe").open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, ProcessLookupError):
        return None


def mount_table(pid: int) -> str:
    """The kernel refuses to list the mounts of a process that is ending, and then this is empty."""
    try:
        return contents(f"/proc/{pid}/mountinfo").decode(errors="replace")
    except OSError:
        return ""


def last_pid() -> int:
    """Return the pid that this host gave out last."""
    return int(Path("/proc/loadavg").read_text().split()[-1])


def skip_pids(through: int) -> None:
    """Make the host give out only pids above `through` from now on."""
    if last_pid() >= through:
        return
    with suppress(OSError):  # Not every kernel has this file, and in a container it is read-only.
        Path("/proc/sys/kernel/ns_last_pid").write_text(str(through))
    previous = 0
    while previous < (latest := last_pid()) < through:  # A thread takes a pid too.
        previous = latest
        in_background(lambda: None).join()


def processes(variable: str) -> list[dict[str, Any]]:
    with os.scandir("/proc") as entries:
        listed = sorted((int(entry.name), entry.inode()) for entry in entries if entry.name.isdigit())
    period, found = time.monotonic() // _CACHE_SECONDS, []
    for pid, inode in listed:
        try:
            executable = os.readlink(f"/proc/{pid}/exe")  # noqa: PTH115
            if process := _describe(pid, executable, variable, (inode, period)):
                found.append(process)
        except (FileNotFoundError, ProcessLookupError, PermissionError):
            continue  # It ended meanwhile.
    return found


@lru_cache(maxsize=1024)
def _describe(pid: int, executable: str, variable: str, _age: object) -> dict[str, Any] | None:
    """Describe a process that sets `variable`.

    `_age` is only part of the cache's key, so that a reused pid is read again.
    """
    environment = _content(pid, "environ")
    if os.fsencode(f"\0{variable}=") not in b"\0" + environment:
        return None
    return {
        "pid": pid,
        "started": int(_status(pid)[_STARTED]),
        "argv": _strings(_content(pid, "cmdline")),
        "executable": os.readlink(f"/proc/{pid}/exe"),  # noqa: PTH115 (it may have changed with its environment)
        "env": _variables(environment),
    }


def _content(pid: int, name: str) -> bytes:
    """Read a file in /proc/PID.

    It reads as empty in the middle of an exec, which must not make a live task look gone. An exec sets the start of the
    code only after it has laid out the environment, so from then on equal bounds mean that there is no environment.
    """
    deadline = time.monotonic() + 1
    while not (content := contents(f"/proc/{pid}/{name}")):
        status = _status(pid)
        if int(status[_FLAGS]) & _EXITING or time.monotonic() > deadline:
            raise ProcessLookupError
        if int(status[_CODE_START]) and status[_ENVIRONMENT_START] == status[_ENVIRONMENT_END]:
            break
        os.sched_yield()
    return content


def _strings(content: bytes) -> list[str]:
    return os.fsdecode(content).removesuffix("\0").split("\0")


@lru_cache(maxsize=256)
def _variables(environment: bytes) -> dict[str, str]:
    return dict(entry.split("=", 1) for entry in _strings(environment) if "=" in entry)


def _status(pid: int) -> list[bytes]:
    return contents(f"/proc/{pid}/stat").rpartition(b")")[2].split()
