"""The cluster at one moment, as the kernel and Nomad show it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

from mountproof.history.records import HostSeen, JobSubmitted
from mountproof.history.views import (
    ENDED,
    MARK_SUFFIX,
    Alloc,
    Folder,
    HostVolume,
    MountView,
    NodeVolume,
    NomadView,
    Request,
    RequestType,
    Task,
    mark_text,
)
from mountproof.scenario import alloc_layout
from mountproof.scenario.fields import requested_volume, short_name, split_name
from mountproof.scenario.vocabulary import PLUGIN_ID


@dataclass(frozen=True)
class Use:
    """One volume that an allocation asked for."""

    alloc: Alloc
    job: str
    """The allocation's name in a message."""
    volume: str
    request: Request
    task: Task | None
    """A process of the allocation, if it has any. Each of them needs the volume to be mounted."""
    reader: Task | None
    """The process through which the volume's files are read, if it is running."""
    mount: MountView | None
    """The topmost mount at the volume's publish path. For a host volume, its folder stands in for that."""
    storage: str | None = None
    """The external ID of a CSI volume, or the `host_storage` of a host volume."""
    dynamic: str = ""
    """The ID of a dynamic host volume."""

    @property
    def is_csi(self) -> bool:
        return self.request.type == "csi"

    @cached_property
    def mark(self) -> str:
        """What a task of the harness writes into the volume."""
        return mark_text(self.request.type, self.volume)

    @cached_property
    def marks(self) -> dict[str, str]:
        """For each allocation whose mark the task reads in the volume, the volume that the mark was meant for."""
        files = self.reader.reads.get(self.request.destination or "") if self.reader else None
        return {
            name.removesuffix(MARK_SUFFIX): text.strip()
            for name, text in (files or {}).items()
            if name.endswith(MARK_SUFFIX) and text  # A file is empty for an instant while it is written.
        }


def host_storage(node: str, volume: NodeVolume) -> str:
    return f"{node}:{volume.path}"


class Allocs(dict[str, Alloc]):
    """Allocations by their IDs, which are never changed. Nearly all of a long case's have ended.

    Many moments share one of these. Its indexes are made from those of the one before, so that a long case stays cheap.
    """

    def __init__(self) -> None:
        self.listed: Set[str] = frozenset()
        """The IDs of those that Nomad has not forgotten."""
        self.unended: dict[str, Alloc] = {}
        self._places: dict[tuple[str, str], list[str]] = {}
        """The IDs by job and node."""
        self.counts: Counter[str] = Counter()
        """How many each job has had."""

    def after(self, listed: Iterable[Alloc]) -> "Allocs":
        """The allocations once Nomad has listed these. One that it has forgotten counts as stopped."""
        seen = {alloc.id: alloc for alloc in listed}
        forgotten = {
            key: alloc if alloc.ended else alloc.model_copy(update={"desired": "stop", "status": "complete"})
            for key, alloc in self.items()
            if key not in seen
        }
        allocs = Allocs()
        allocs.update(forgotten | seen)
        allocs.listed = seen.keys()
        allocs.unended = {key: alloc for key, alloc in seen.items() if alloc.status not in ENDED}
        allocs._places, allocs.counts = dict(self._places), self.counts.copy()
        for key in seen.keys() - self.keys():
            place = seen[key].job, seen[key].node
            allocs._places[place] = [*allocs._places.get(place, ()), key]
            allocs.counts[seen[key].job] += 1
        return allocs

    def unended_or_in(self, keys: Set[str | None]) -> list[Alloc]:
        if all(key in self.unended or key not in self for key in keys):
            return list(self.unended.values())
        return [alloc for key, alloc in self.items() if key in keys or key in self.unended]

    def where(self, fits: Callable[[str, str], bool]) -> set[str]:
        """The IDs of the allocations whose job and node fit."""
        return set().union(*(keys for place, keys in self._places.items() if fits(*place)))


@dataclass(frozen=True)
class Moment:
    """What the kernel and Nomad say at one time."""

    hosts: Mapping[str, HostSeen] = field(default_factory=dict)
    nomad: NomadView = field(default_factory=NomadView)
    allocs: Allocs = field(default_factory=Allocs)
    """Every allocation that was ever seen. An allocation that Nomad has forgotten counts as stopped."""
    jobs: Mapping[str, JobSubmitted] = field(default_factory=dict)
    """The jobs as `run` steps submitted them."""
    alloc_jobs: Mapping[str, JobSubmitted] = field(default_factory=dict)
    """By allocation, the jobs that were submitted or changed in any other way."""
    external_ids: Mapping[str, str] = field(default_factory=dict)
    """The external ID of every volume that was ever seen, by the volume's name."""
    host_volumes: Mapping[tuple[str, str], NodeVolume] = field(default_factory=dict)
    """By client and name, the latest host volume that was ever seen."""
    has_every_plugin: bool = False
    """Whether the hosts have the mounts of every CSI plugin, and not only those of the harness's own."""

    def job_of(self, alloc: Alloc) -> JobSubmitted | None:
        """The job as this allocation has it, or None for the plugin's own allocations."""
        return self.alloc_jobs.get(alloc.id) or self.jobs.get(alloc.job)

    @cached_property
    def processes(self) -> dict[str, dict[str, Task]]:
        """The tasks of each allocation that have a process, by name and with the oldest first."""
        processes: dict[str, dict[str, Task]] = {}
        tasks = [task for host in self.hosts.values() for task in host.tasks]
        for task in sorted(tasks, key=lambda task: (task.started, task.pid)):
            processes.setdefault(task.alloc, {}).setdefault(task.name, task)
        return processes

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The oldest process of each allocation."""
        return {alloc: next(iter(tasks.values())) for alloc, tasks in self.processes.items()}

    @cached_property
    def uses(self) -> list[Use]:
        """Every use of a volume, except by allocations that have ended and left nothing. A long case has many such.

        The volumes of a plugin whose mounts are not observed are left out too.
        """
        published = {(mount.alloc, mount.volume_id): mount for _, mount in self.mounts()}
        present = {alloc for alloc, _ in published} | self.tasks.keys()
        uses = []
        for alloc in self.allocs.unended_or_in(present):
            for volume, request in self.requests_of(alloc):
                listed = self.nomad.volumes.get(volume)
                if self.has_every_plugin or listed is None or listed.plugin == PLUGIN_ID:
                    mount = published.get((alloc.id, split_name(volume)[1]))
                    uses.append(self._use(alloc, volume, request, mount, self.external_ids.get(volume)))
            for volume, request in self.requests_of(alloc, "host"):
                known, host = self.host_volume(alloc.node, volume), self.hosts.get(alloc.node)
                if known and host and known.path in host.volumes:
                    mount = self.host_mount(alloc.node, split_name(volume)[1])
                    uses.append(self._use(alloc, volume, request, mount, host_storage(alloc.node, known), known.id))
        return uses

    @cached_property
    def csi_uses(self) -> list[Use]:
        return [use for use in self.uses if use.is_csi]

    @cached_property
    def disk_uses(self) -> list[Use]:
        """Each folder of an ephemeral disk that a running task has marked."""
        allocs = [self.allocs[key] for key in self.tasks if key in self.allocs]
        return [self._use(alloc, *each) for alloc in allocs for each in self.requests_of(alloc, "disk")]

    def _use(
        self,
        alloc: Alloc,
        volume: str,
        request: Request,
        mount: MountView | None = None,
        storage: str | None = None,
        dynamic: str = "",
    ) -> Use:
        task = self.tasks.get(alloc.id)
        reader = self.processes[alloc.id].get(request.task) if task and request.task else task
        return Use(alloc, self.describe(alloc), volume, request, task, reader, mount, storage, dynamic)

    def requests_of(self, alloc: Alloc, kind: RequestType = "csi") -> Iterator[tuple[str, Request]]:
        """Each of the allocation's volumes of one kind by its full name, with the request for it."""
        job = self.job_of(alloc)
        for request in job.requests if job else ():
            if (request.group, request.type) == (alloc.group, kind):
                yield requested_volume(alloc.job, request.source, alloc.index if request.per_alloc else None), request

    def host_volume(self, node: str, volume: str) -> NodeVolume | None:
        """A client knows a host volume by its name alone, whatever the namespace."""
        return self.host_volumes.get((node, split_name(volume)[1]))

    def host_folder(self, node: str, name: str) -> Folder | None:
        known = self.host_volume(node, name)
        return self.hosts[node].volumes.get(known.path) if known and node in self.hosts else None

    def host_mount(self, node: str, name: str) -> MountView | None:
        """A host volume's folder, as the mount tree shows it."""
        if folder := self.host_folder(node, name):
            path = f"{alloc_layout.HOST_VOLUMES}/{name}"
            return MountView(path=path, id=0, backing=name, source=folder.source, read_only=folder.read_only)
        return None

    def host_mounts(self, node: str) -> list[MountView]:
        return list(filter(None, (self.host_mount(node, name) for name in self._host_volume_names[node])))

    @cached_property
    def _host_volume_names(self) -> Mapping[str, list[str]]:
        names = defaultdict(list)
        for node, name in sorted(self.host_volumes):
            names[node].append(name)
        return names

    def claims_on(self, volume: str) -> tuple[str, ...] | None:
        """The allocations that the servers list with a CSI or dynamic volume, or None if they have no such volume."""
        if volume in self.nomad.volumes:
            return self.nomad.volumes[volume].claims
        listed = self.dynamic_volumes(volume)
        return tuple(user for each in listed for user in each.users) if listed else None

    def dynamic_volumes(self, volume: str, node: str | None = None) -> list[HostVolume]:
        listed = (self.nomad.host_volumes or {}).values()
        return [each for each in listed if each.name == volume and node in (None, each.node)]

    def volumes_of(self, job: str) -> set[str]:
        """The known volumes that a submitted job asks for, whether or not it has an allocation."""
        requests = self.jobs[job].requests if job in self.jobs else ()
        named = {requested_volume(job, request.source) for request in requests if request.type == "csi"}
        return {name for name in self.external_ids if name in named or name.partition("[")[0] in named}

    def describe(self, alloc: Alloc) -> str:
        """The allocation's job, and its ID too if the job has had other allocations."""
        job = short_name(alloc.job)
        return f"{job} (allocation {alloc.id[:8]})" if self.allocs.counts[alloc.job] > 1 else job

    @cached_property
    def _names(self) -> dict[str, str]:
        return {external: name for name, external in reversed(list(self.external_ids.items()))}

    def mounts(self) -> Iterator[tuple[str, MountView]]:
        return ((node, mount) for node, host in self.hosts.items() for mount in host.mounts)

    def volume_named(self, external_id: str) -> str:
        return self._names.get(external_id, external_id)

    def behind(self, mount: MountView) -> str:
        """The name of the volume behind a mount."""
        return self.volume_named(mount.backing) if mount.backing else "a folder that is no volume"

    @property
    def unfinished_jobs(self) -> list[str]:
        """The jobs, apart from the plugin's, with an allocation that has not ended."""
        return list(dict.fromkeys(alloc.job for alloc in self.allocs.unended.values() if self.job_of(alloc)))

    def allocs_of(self, job: str) -> list[Alloc]:
        return [alloc for alloc in self.allocs.values() if alloc.job == job]

    def allocs_running_first(self, job: str) -> list[Alloc]:
        """The job's running allocations by their index, and then those that have ended, the latest first."""
        oldest_first = self.allocs_of(job)
        running = sorted((alloc for alloc in oldest_first if alloc.wanted), key=lambda alloc: alloc.index)
        return running + [alloc for alloc in reversed(oldest_first) if not alloc.wanted]
