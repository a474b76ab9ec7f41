"""Reads one client's kernel: its mounts and folders, its tasks, and what each task has mounted and can read."""

from collections.abc import Iterable
from dataclasses import dataclass

from mountproof.history.mount_tables import mount_behind, parse_mounts, parse_task_mounts
from mountproof.history.records import AllocDir, HostSeen, JobSubmitted
from mountproof.history.state import State
from mountproof.history.views import Folder, Request, Task
from mountproof.hosts import paths
from mountproof.hosts.interface import Host, HostSnapshot, Process
from mountproof.nomad import layout
from mountproof.nomad.stand_in import REVISION
from mountproof.runner.readings import fields_of
from mountproof.scenario import alloc_layout

ALLOC_ID = "NOMAD_ALLOC_ID"
_TASK_NAME = "NOMAD_TASK_NAME"
_PATTERNS = (f"{layout.ALLOCS}/*/*", f"{layout.DYNAMIC_VOLUMES}/*")

_ProcessKey = tuple[int, int]


@dataclass(frozen=True)
class _Reading:
    """The latest snapshot, and the record that was made from it."""

    snapshot: HostSnapshot
    wanted: dict[_ProcessKey, list[Request] | None]
    tasks: dict[_ProcessKey, Process]
    seen: HostSeen


class HostReader:
    def __init__(self, host: Host, state: State) -> None:
        self._host, self._state = host, state
        self._folder = layout.plugin_folder(state.scenario.plugin.types[-1])
        self._last: _Reading | None = None
        self._places: set[str] = set()
        """Every folder that is or was a host volume."""

    def read(self) -> HostSeen:
        """A task counts only if it was there before the mounts were read and still is, so the two can be compared."""
        last, now, name = self._last, self._state.now, self._host.name
        earlier = last.tasks if last else {}
        self._places |= {each.path for (node, _), each in now.host_volumes.items() if node == name}
        self._places |= {each.path for each in (now.nomad.host_volumes or {}).values() if each.node == name}
        for last_try in (False, True):
            wanted = {key: self._requests_of(process) for key, process in earlier.items()}
            snapshot = self._host.snapshot(
                reads=[path for key, each in earlier.items() for path in _volumes_of(each, wanted[key]).values()],
                variable=ALLOC_ID,
                folders=self._folder,
                tasks=[pid for (pid, _), requests in wanted.items() if requests is not None],
                places=sorted(self._places),
                patterns=_PATTERNS,
            )
            if last and last.snapshot is snapshot and last.wanted == wanted:
                return last.seen
            self._places |= set(filter(alloc_layout.dynamic_volume_in, snapshot.matches))
            later = _tasks_among(snapshot.processes)
            if later.keys() <= earlier.keys() or last_try:
                break
            earlier = later
        seen = HostSeen(
            node=name,
            mounts=parse_mounts(snapshot.mountinfo, self._folder, layout.VOLUMES),
            folders=tuple(snapshot.folders),
            tasks=tuple(_task(each, wanted[key], snapshot) for key, each in earlier.items() if key in later),
            volumes={path: place and _folder(snapshot.mountinfo, *place) for path, place in snapshot.places.items()},
            alloc_dir=_alloc_dir(snapshot),
        )
        self._last = _Reading(snapshot, wanted, later, seen)
        return seen

    def _requests_of(self, process: Process) -> list[Request] | None:
        """The volumes of a task's group, or None if its job is a plugin's or is not known yet."""
        env, now = process.env, self._state.now
        name = f"{env.get('NOMAD_NAMESPACE')}/{env.get('NOMAD_JOB_ID')}"
        job: JobSubmitted | None = now.alloc_jobs.get(env[ALLOC_ID]) or now.jobs.get(name)
        return [each for each in job.requests if each.group == env.get("NOMAD_GROUP_NAME")] if job else None


def _volumes_of(process: Process, requests: list[Request] | None) -> dict[str, str]:
    """Map each of a task's volume folders to a path through the task's root, which shows what the task reads."""
    folders = [each.destination for each in requests or () if each.task == process.env.get(_TASK_NAME)]
    return {folder: f"/proc/{process.pid}/root{folder}" for folder in folders if folder}


def _task(process: Process, requests: list[Request] | None, snapshot: HostSnapshot) -> Task:
    env, table = process.env, snapshot.task_tables.get(str(process.pid), "")
    destinations = [folder for each in requests or () for folder in each.mounts.get(env.get(_TASK_NAME, ""), ())]
    own = {name: mount_behind(table, env[key]) for name, key in alloc_layout.OWN_FOLDERS.items() if key in env}
    return Task(
        alloc=env[ALLOC_ID],
        name=env.get(_TASK_NAME, ""),
        pid=process.pid,
        started=process.started,
        revision=int(text) if (text := env.get(REVISION, "")).isdecimal() else 0,
        mounts=parse_task_mounts(table, destinations) if table and destinations else None,
        own={name: mount for name, mount in own.items() if mount},
        **fields_of({folder: snapshot.reads[path] for folder, path in _volumes_of(process, requests).items()}),
    )


def _folder(table: str, real_path: str, mode: int, uid: int, gid: int) -> Folder | None:
    if not (mount := mount_behind(table, real_path)):
        return None
    lasts = f"{real_path}/".startswith((f"{paths.DISK}/", f"{paths.STORE}/"))
    return Folder(
        source=mount.source, read_only=mount.read_only, below=mount.below, mode=mode, uid=uid, gid=gid, lasts=lasts
    )


def _alloc_dir(snapshot: HostSnapshot) -> AllocDir | None:
    top, holder = f"{alloc_layout.TOP}/", mount_behind(snapshot.mountinfo, layout.ALLOCS)
    if holder is None:
        return None
    folders = (path.removeprefix(f"{layout.DATA}/") for path in snapshot.matches)
    mounts = parse_mounts(snapshot.mountinfo, layout.DATA, layout.VOLUMES)
    return AllocDir(
        source=holder.source,
        folders=tuple(each for each in folders if each.startswith(top)),
        mounts=tuple(each for each in mounts if each.path.startswith(top)),
    )


def _tasks_among(processes: Iterable[Process]) -> dict[_ProcessKey, Process]:
    """Return the oldest process of each task."""
    oldest: dict[tuple[str, str], Process] = {}
    for process in sorted(processes, key=lambda each: (each.started, each.pid)):
        oldest.setdefault((process.env[ALLOC_ID], process.env.get(_TASK_NAME, "")), process)
    return {(process.pid, process.started): process for process in oldest.values()}
