"""A host's processes, whoever started them."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from mountproof.hosts.inside.wire import Refusal, in_background

_EXITING = 0x4
# Fields of /proc/PID/stat, counted from the one after the command's name.
_FLAGS, _STARTED, _ENVIRONMENT_END = 6, 19, 48


def send_signal(pid: int, name: str) -> None:
    if name not in signal.Signals.__members__:
        raise Refusal(f"there is no signal named {name!r}")
    if pid <= 0:
        raise Refusal(f"{pid} is not one process")
    with suppress(ProcessLookupError):
        os.kill(pid, signal.Signals[name])


def last_pid() -> int:
    """The latest that was given out on this host."""
    return int(Path("/proc/loadavg").read_text().split()[-1])


def skip_pids(through: int) -> None:
    """Give out no pid up to that one."""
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
        pids = sorted(int(entry.name) for entry in entries if entry.name.isdigit())
    found = []
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):  # It ended meanwhile.
            folder = Path(f"/proc/{pid}")
            environment = _strings(folder, "environ")
            if any(entry.startswith(f"{variable}=") for entry in environment):
                found.append(
                    {
                        "pid": pid,
                        "started": int(_status(folder)[_STARTED]),
                        "argv": _strings(folder, "cmdline"),
                        "executable": str((folder / "exe").readlink()),
                        "env": dict(entry.split("=", 1) for entry in environment if "=" in entry),
                    }
                )
    return found


def _strings(folder: Path, name: str) -> list[str]:
    """These files read as empty in the middle of an exec, which must not make a live task look gone."""
    deadline = time.monotonic() + 1
    while not (content := (folder / name).read_bytes()):
        status = _status(folder)
        if int(status[_FLAGS]) & _EXITING or time.monotonic() > deadline:
            raise ProcessLookupError
        if int(status[_ENVIRONMENT_END]):
            content = (folder / name).read_bytes()
            break
        os.sched_yield()
    return os.fsdecode(content).removesuffix("\0").split("\0")


def _status(folder: Path) -> list[bytes]:
    return (folder / "stat").read_bytes().rpartition(b")")[2].split()
