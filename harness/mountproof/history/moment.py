"""The cluster at one moment, as the kernel and Nomad show it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

from mountproof.history.records import HostSeen, JobSubmitted
from mountproof.history.views import ENDED, MARK_SUFFIX, Alloc, MountView, NomadView, Request, Task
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
    """The topmost mount at the volume's publish path."""

    @cached_property
    def marks(self) -> dict[str, str]:
        """For each allocation whose mark the task reads in the volume, the volume that the mark was meant for."""
        files = self.reader.reads.get(self.request.destination or "") if self.reader else None
        return {
            name.removesuffix(MARK_SUFFIX): text.strip()
            for name, text in (files or {}).items()
            if name.endswith(MARK_SUFFIX) and text  # A file is empty for an instant while it is written.
        }


class Allocs(dict[str, Alloc]):
    """Allocations by their IDs, which are never changed. Nearly all of a long case's have ended.

    Many moments share one of these. Its indexes are made from those of the one before, so that a long case stays cheap.
    """

    def __init__(self) -> None:
        self.unended: dict[str, Alloc] = {}
        self._places: dict[tuple[str, str], list[str]] = {}
        """The IDs by job and node."""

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
        allocs.unended = {key: alloc for key, alloc in seen.items() if alloc.status not in ENDED}
        allocs._places = dict(self._places)
        for key in seen.keys() - self.keys():
            place = seen[key].job, seen[key].node
            allocs._places[place] = [*allocs._places.get(place, ()), key]
        return allocs

    def count(self, job: str) -> int:
        return sum(len(keys) for (own, _), keys in self._places.items() if own == job)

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

        Volumes of any other plugin are left out too, because their mounts and calls are not observed.
        """
        published = {(mount.alloc, mount.volume_id): mount for _, mount in self.mounts()}
        present = {alloc for alloc, _ in published} | self.tasks.keys()
        uses = []
        for alloc in self.allocs.unended_or_in(present):
            task = self.tasks.get(alloc.id)
            for volume, request in self.requests_of(alloc):
                if volume in self.nomad.volumes and self.nomad.volumes[volume].plugin != PLUGIN_ID:
                    continue
                reader = self.processes[alloc.id].get(request.task) if task and request.task else task
                mount = published.get((alloc.id, split_name(volume)[1]))
                uses.append(Use(alloc, self.describe(alloc), volume, request, task, reader, mount))
        return uses

    def requests_of(self, alloc: Alloc) -> Iterator[tuple[str, Request]]:
        """Each of the allocation's CSI volumes by its full name, with the request for it."""
        job = self.job_of(alloc)
        for request in job.requests if job else ():
            if request.group == alloc.group:
                yield requested_volume(alloc.job, request.source, alloc.index if request.per_alloc else None), request

    def volumes_of(self, job: str) -> set[str]:
        """The known volumes that a submitted job asks for, whether or not it has an allocation."""
        requests = self.jobs[job].requests if job in self.jobs else ()
        named = {requested_volume(job, request.source) for request in requests}
        return {name for name in self.external_ids if name in named or name.partition("[")[0] in named}

    def describe(self, alloc: Alloc) -> str:
        """The allocation's job, and its ID too if the job has had other allocations."""
        job = short_name(alloc.job)
        return f"{job} (allocation {alloc.id[:8]})" if self.allocs.count(alloc.job) > 1 else job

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
        allocs = [alloc for alloc in self.allocs.values() if self.job_of(alloc) and not alloc.ended]
        return list(dict.fromkeys(alloc.job for alloc in allocs))

    def allocs_of(self, job: str) -> list[Alloc]:
        return [alloc for alloc in self.allocs.values() if alloc.job == job]

    def allocs_running_first(self, job: str) -> list[Alloc]:
        """The job's running allocations by their index, and then those that have ended, the latest first."""
        oldest_first = self.allocs_of(job)
        running = sorted((alloc for alloc in oldest_first if alloc.wanted), key=lambda alloc: alloc.index)
        return running + [alloc for alloc in reversed(oldest_first) if not alloc.wanted]
