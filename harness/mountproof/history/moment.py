"""The cluster at one moment, as the kernel and Nomad show it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mountproof.history.records import HostSeen, JobSubmitted
from mountproof.history.views import MARK_SUFFIX, Alloc, MountView, NomadView, Request, Task
from mountproof.scenario.fields import short_name, split_name


@dataclass(frozen=True)
class Use:
    """One volume that an allocation asked for."""

    alloc: Alloc
    volume: str
    request: Request
    task: Task | None
    mount: MountView | None
    """The topmost mount at the volume's publish path."""

    @property
    def job(self) -> str:
        return short_name(self.alloc.job)

    @property
    def marks(self) -> dict[str, str]:
        """For each allocation whose mark the task reads in the volume, the volume that the mark was meant for."""
        files = self.task.reads.get(self.request.destination or "") if self.task else None
        return {
            name.removesuffix(MARK_SUFFIX): text.strip()
            for name, text in (files or {}).items()
            if name.endswith(MARK_SUFFIX) and text  # A file is empty for an instant while it is written.
        }


@dataclass(frozen=True)
class Moment:
    """What the kernel and Nomad say at one time."""

    hosts: Mapping[str, HostSeen] = field(default_factory=dict)
    nomad: NomadView = field(default_factory=NomadView)
    allocs: Mapping[str, Alloc] = field(default_factory=dict)
    """Every allocation that was ever seen. An allocation that Nomad has forgotten counts as stopped."""
    jobs: Mapping[str, JobSubmitted] = field(default_factory=dict)
    external_ids: Mapping[str, str] = field(default_factory=dict)
    """The external ID of every volume that was ever seen, by the volume's name."""

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The oldest process of each allocation."""
        tasks = [task for host in self.hosts.values() for task in host.tasks]
        return {task.alloc: task for task in sorted(tasks, key=lambda task: (task.started, task.pid), reverse=True)}

    @cached_property
    def uses(self) -> list[Use]:
        """Every use of a volume, except by allocations that have ended and left nothing. A long case has many such."""
        published = {(mount.alloc, mount.volume_id): mount for _, mount in self.mounts()}
        present = {alloc for alloc, _ in published} | self.tasks.keys()
        uses = []
        for alloc in self.allocs.values():
            if alloc.ended and alloc.id not in present:
                continue
            for request in self.jobs[alloc.job].requests if alloc.job in self.jobs else ():
                if request.group == alloc.group:
                    volume_id = request.source + (f"[{alloc.index}]" if request.per_alloc else "")
                    volume = f"{split_name(alloc.job)[0]}/{volume_id}"
                    uses.append(
                        Use(alloc, volume, request, self.tasks.get(alloc.id), published.get((alloc.id, volume_id)))
                    )
        return uses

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

    def allocs_of(self, job: str) -> list[Alloc]:
        return [alloc for alloc in self.allocs.values() if alloc.job == job]
