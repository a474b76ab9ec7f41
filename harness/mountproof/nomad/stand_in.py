"""The harness's own task, which marks each volume that it may write to and then waits."""

import shlex
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from mountproof.history.views import MARK_SUFFIX, RequestType, mark_text
from mountproof.nomad import layout
from mountproof.scenario.alloc_layout import DISK_FOLDERS

REVISION = "MOUNTPROOF_REVISION"
"""The variable by which the tasks of one version of a job differ from those of another."""
FINISH_SIGNAL = "SIGUSR1"

Ending = Literal["never", "at once", "when told", "with an error"]
_ENDINGS: dict[Ending, str] = {
    # The shell stays, so the task is one process from its start to its end.
    "never": "while /bin/sleep 86400; do :; done",
    "at once": "exit 0",
    "when told": "while :; do /bin/sleep 86400 & wait; done",
    "with an error": "exit 1",
}
_DEFAULT_KILL_TIMEOUT = 5 * 10**9
_LONGEST_LINGER = 7
_Json = dict[str, Any]


class Mark(NamedTuple):
    volume: str
    per_alloc: bool
    destination: str
    is_block: bool = False


DISK_MARKS = tuple(Mark(mark_text("disk", f"/{folder}"), False, folder) for folder in DISK_FOLDERS)


def script(marks: Iterable[Mark], ending: Ending, *, lingers: int = 0) -> str:
    """`lingers` is the seconds that the task takes to stop, as one that shuts down in good order does."""
    trap = [f"trap 'exit 0' {FINISH_SIGNAL.removeprefix('SIG')}"] if ending == "when told" else []
    if lingers:
        trap.append(f"trap '/bin/sleep {lingers}; exit 0' INT TERM")
        ending = "when told" if ending == "never" else ending
    return "; ".join([*trap, *map(_writing, marks), _ENDINGS[ending]])


def _writing(mark: Mark) -> str:
    if mark.is_block:
        return _seeing_a_device(mark.destination)
    index = '"[$NOMAD_ALLOC_INDEX]"' if mark.per_alloc else ""
    return f"echo {shlex.quote(mark.volume)}{index} {_into(mark.destination)}"


def _seeing_a_device(destination: str) -> str:
    """Nomad lets no unprivileged task open its block device, so `runner.block_marks` writes the mark for it."""
    return f"test -b {shlex.quote(destination)} || exit 1"


def _into(destination: str) -> str:
    return f"> {shlex.quote(destination)}/$NOMAD_ALLOC_ID{MARK_SUFFIX}"


def writes_a_mark(task: _Json, destination: str) -> bool:
    arguments = (task.get("Config") or {}).get("args")
    signs = (_into(destination), _seeing_a_device(destination))
    return isinstance(arguments, list) and any(sign in str(each) for each in arguments for sign in signs)


def volume_requests(group: _Json) -> dict[str, _Json]:
    """The volumes that a group of a parsed job asks for, by their labels."""
    return dict(group.get("Volumes") or {})


def type_of(request: _Json) -> RequestType:
    return "csi" if request.get("Type") == "csi" else "host"


def stand_in_for(task: _Json, group: _Json, namespace: str, driver: str, ending: Ending) -> None:
    """Turn a task of a parsed job into the harness's own. One that sets a kill timeout takes a quarter of it."""
    volumes = volume_requests(group)
    marks = [
        Mark(
            mark_text(type_of(volume), f"{namespace}/{volume['Source']}"),
            bool(volume.get("PerAlloc")),
            mount["Destination"],
            volume.get("AttachmentMode") == "block-device",
        )
        for mount in task.get("VolumeMounts") or ()
        if (volume := volumes.get(mount["Volume"]))
        if not volume.get("ReadOnly") and not mount.get("ReadOnly") and "${" not in mount["Destination"]
    ]
    marks += DISK_MARKS if (group.get("EphemeralDisk") or {}).get("Sticky") else ()
    container = {"image": layout.TASK_IMAGE, "network_mode": "none"} if driver == "docker" else {}
    timeout = task.get("KillTimeout")
    lingers = 0 if timeout in (None, _DEFAULT_KILL_TIMEOUT) else min(max(timeout // (4 * 10**9), 1), _LONGEST_LINGER)
    config = {"command": "/bin/sh", "args": ["-c", script(marks, ending, lingers=lingers)], **container}
    task |= {"Driver": driver, "Config": config, "KillSignal": "SIGTERM" if lingers else "SIGKILL"}
