"""Keeps what bears on storage of a job, and stands in for the rest."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from mountproof.nomad.jobs import NEVER
from mountproof.nomad.stand_in import type_of, volume_requests
from mountproof.scenario.vocabulary import STAND_IN, SYSTEM_JOB_TYPES, Access, Attachment, HostAccess, access_mode
from mountproof.site import scheduling
from mountproof.site.blocks import Block
from mountproof.site.found import Item, Json, listed
from mountproof.site.host_volumes import host_name
from mountproof.site.names import namespace_of, plain_id, plain_volume_id, unused
from mountproof.site.scheduling import SECOND, duration
from mountproof.site.volumes import SiteVolume, mount_options

_MOST_ALLOCATIONS = 3
_LONGEST_DELAY = 30 * SECOND
_DEFAULT_KILL_TIMEOUT = 5 * SECOND
_TAKEN_FOLDERS = ("", "alloc", "bin", "dev", "etc", "lib", "lib64", "local", "proc", "secrets", "sys", "tmp")
"""The stand-in task needs these of its root, or Nomad mounts them."""
_LEFT_OUT = {
    "services": ("Services", "Consul"),
    "networks": ("Networks",),
    "templates": ("Templates",),
    "Vault and other secrets": ("Vault", "Secrets"),
    "artifacts": ("Artifacts",),
    "constraints": ("Constraints", "Affinities", "Spreads"),
    "environment and metadata": ("Env", "Meta"),
    "resources": ("Resources",),
    "restart policies": ("RestartPolicy",),
    "scaling policies": ("Scaling",),
    "placement in datacenters or node pools": ("Datacenters", "Multiregion", "NodePool"),
}


@dataclass(frozen=True)
class Ask:
    """What one group asks of one volume."""

    volume: str
    access: str
    writers: int
    readers: int
    attachment: str
    is_host: bool = False
    is_sticky: bool = False


@dataclass
class SiteJob:
    name: str
    origin: str
    type: str
    block: Block
    launch: str | None = None
    """The step that launches a periodic or parameterized job."""
    asks: list[Ask] = field(default_factory=list)
    clients: int = 1
    """How many clients it takes to run the job as the site does."""
    changes: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(group.values["count"] or 1 for group in self.block.all("group"))

    @property
    def canaries(self) -> list[Block]:
        return [block for block in self.block.walk() if block.kind == "update" and block.values.get("canary")]


def asks_of(jobs: Iterable[SiteJob]) -> list[tuple[SiteJob, Ask]]:
    return [(job, ask) for job in jobs for ask in job.asks]


def can_share(one: Ask, other: Ask) -> bool:
    """Whether Nomad lets both have the volume at once."""
    modes = [access_mode(each.access, is_host=each.is_host) for each in (one, other)]
    return one.volume != other.volume or all(
        one.attachment == other.attachment and mode.users > 1 and one.writers + other.writers <= max(mode.writers, 1)
        for mode in modes
    )


def keeps_data(group: Json) -> bool:
    return bool(volume_requests(group)) or _has_sticky_disk(group)


def _has_sticky_disk(group: Json) -> bool:
    return any((group.get("EphemeralDisk") or {}).get(key) for key in ("Sticky", "Migrate"))


def reduced_job(item: Item, volumes: Mapping[str, SiteVolume], taken: set[str], csi: Collection[str]) -> SiteJob:
    """`taken` holds the names of the jobs so far, since two files may each have a job of one name.

    `csi` holds the names of the site's CSI volumes.
    """
    spec, theirs = item.spec, item.spec.get("ID") or item.spec.get("Name") or ""
    namespace, kind = namespace_of(spec), spec.get("Type") or "service"
    name = unused(f"{namespace}/{re.sub('^mountproof-', 'mountproof_', plain_id(theirs))}", taken)
    block = Block("job", name.partition("/")[2], {"namespace": namespace, "type": kind})
    job = SiteJob(name, item.origin, kind, block)
    if block.label != theirs:
        job.changes.append(f"it is called {block.label}, since its own ID is taken or is not allowed in a scenario")
    if spec.get("ParameterizedJob") is not None:
        job.launch = "dispatch"
        block.blocks.append(Block("parameterized"))
        job.changes.append("it is dispatched with no payload or metadata")
    elif spec.get("Periodic") is not None:
        job.launch = "force"
        block.blocks.append(Block("periodic", values={"cron": NEVER}))
        job.changes.append("it runs when a step forces it, and not on its schedule")
    for group in listed(spec, "TaskGroups"):
        _Group(job, spec, group, volumes, csi).add()
    owners = [spec, *(each for group in listed(spec, "TaskGroups") for each in (group, *listed(group, "Tasks")))]
    left_out = [word for word, keys in _LEFT_OUT.items() if any(each.get(key) for each in owners for key in keys)]
    job.changes.append(f"its tasks are stand-ins, with no {', '.join(['images or commands', *left_out])}")
    job.changes = list(dict.fromkeys(job.changes))
    return job


class _Group:
    def __init__(
        self, job: SiteJob, spec: Json, group: Json, volumes: Mapping[str, SiteVolume], csi: Collection[str]
    ) -> None:
        self._job, self._spec, self._group, self._volumes, self._csi = job, spec, group, volumes, csi
        self._name = group.get("Name") or "group"
        self._block = Block("group", self._name)
        self._changes = job.changes
        self._is_everywhere = job.type in SYSTEM_JOB_TYPES

    def add(self) -> None:
        job, spec, group, block = self._job, self._spec, self._group, self._block
        count = self._count()
        for label, request in volume_requests(group).items():
            self._add_volume(label, request, count)
        if not block.all("volume") and not _has_sticky_disk(group) and any(map(keeps_data, listed(spec, "TaskGroups"))):
            self._changes.append(f"the group `{self._name}` is left out, since it has no volume")
            return
        block.values = {"count": None if self._is_everywhere else count, "shutdown_delay": self._delay(group)}
        canaries = self._add_scheduling()
        if _has_sticky_disk(group):
            migrates = group["EphemeralDisk"].get("Migrate")
            block.blocks.append(Block("ephemeral_disk", values={"sticky": True, "migrate": migrates}))
        if self._is_everywhere:  # Other allocations stay on one client, where they can do each other the most harm.
            job.clients = max(job.clients, count)
        if self._is_everywhere and count == 1:
            on_one = {"attribute": "${node.unique.name}", "value": "client-1"}
            block.blocks.append(Block("constraint", values=on_one))
        elif not self._is_everywhere and any(
            map(_is_distinct_hosts, [*listed(spec, "Constraints"), *listed(group, "Constraints")])
        ):
            block.blocks.append(Block("constraint", values={"operator": "distinct_hosts", "value": "true"}))
            job.clients = max(job.clients, count + canaries)
        block.blocks += map(self._task, listed(group, "Tasks"))
        job.block.blocks.append(block)

    def _count(self) -> int:
        """How many allocations the group has in the rehearsal."""
        theirs = self._group.get("Count")
        theirs = (self._group.get("Scaling") or {}).get("Min") or 1 if theirs is None else theirs
        count = 2 if self._is_everywhere else min(max(theirs, 1), _MOST_ALLOCATIONS)
        for request in volume_requests(self._group).values():
            alone = self._ask("", request, count, 1)
            if count > 1 and not self._is_per_alloc(request) and (alone.is_sticky or not can_share(alone, alone)):
                self._changes.append(f"the group `{self._name}` has one allocation, since its volume allows no more")
                return 1
        if count != theirs and not self._is_everywhere:
            self._changes.append(f"the group `{self._name}` has a count of {count}, and not {theirs}")
        return count

    def _is_per_alloc(self, request: Json) -> bool:
        return bool(request.get("PerAlloc")) and not self._is_everywhere

    def _source(self, request: Json) -> str:
        source = request.get("Source") or ""
        source = plain_id(source) if self._is_per_alloc(request) else plain_volume_id(source)
        return source if type_of(request) == "csi" else host_name(namespace_of(self._spec), source, self._csi)

    def _ask(self, index: str, request: Json, count: int, users: int) -> Ask:
        """A request from before 1.1 has no access mode, and takes the volume's."""
        name = f"{namespace_of(self._spec)}/{self._source(request)}{index}"
        if type_of(request) == "host":
            usual = "single-node-reader-only" if request.get("ReadOnly") else "single-node-writer"
            access = request["AccessMode"] if request.get("AccessMode") in get_args(HostAccess) else usual
            counts = (0, users) if request.get("ReadOnly") else (users, 0)
            return Ask(name, access, *counts, "file-system", is_host=True, is_sticky=bool(request.get("Sticky")))
        volume = self._volumes.get(name) or SiteVolume(name, "")
        fallback = "multi-node-multi-writer" if count > 1 else "single-node-writer"
        access = next(
            str(mode) for mode in (request.get("AccessMode"), *volume.modes, fallback) if mode in get_args(Access)
        )
        reads = bool(request.get("ReadOnly")) or not access_mode(access).writers
        attachments = (request.get("AttachmentMode"), *volume.attachments, "file-system")
        attachment = next(str(mode) for mode in attachments if mode in get_args(Attachment))
        return Ask(name, access, 0 if reads else users, users if reads else 0, attachment)

    def _add_volume(self, label: str, request: Json, count: int) -> None:
        is_per_alloc, source = self._is_per_alloc(request), self._source(request)
        if is_per_alloc:
            asks = [self._ask(f"[{index}]", request, 1, 1) for index in range(count)]
        else:
            asks = [self._ask("", request, count, count)]
        if not all(can_share(ask, other) for ask in asks for other in self._job.asks):
            self._changes.append(f"`{label}` of `{self._name}` is left out, since the job holds that volume already")
            return
        self._job.asks += [replace(ask, access=asks[0].access, attachment=asks[0].attachment) for ask in asks]
        for is_changed, change in (
            (source != request.get("Source"), f"names the volume {source}"),
            (not asks[0].is_host and request.get("AccessMode") != asks[0].access, f"asks for {asks[0].access}"),
            (asks[0].readers and not request.get("ReadOnly"), "is read-only, as its access mode demands"),
        ):
            if is_changed:
                self._changes.append(f"the request `{label}` {change}")
        values: dict[str, Any] = {"type": type_of(request), "source": source}
        if not asks[0].is_host or request.get("AccessMode"):  # Before 1.10, a request for a host volume can have none.
            values |= {"access_mode": asks[0].access, "attachment_mode": asks[0].attachment}
        flags = {"read_only": asks[0].readers, "per_alloc": is_per_alloc, "sticky": asks[0].is_sticky}
        switches = {key: bool(flag) or None for key, flag in flags.items()}
        options = mount_options(request, "mount_flags", self._changes)
        blocks = [Block("mount_options", values=options)] if options else []
        self._block.blocks.append(Block("volume", label, values | switches, blocks))

    def _add_scheduling(self) -> int:
        """Return the number of canaries."""
        job, spec, group, block = self._job, self._spec, self._group, self._block
        canaries = 0
        if job.type == "service":
            update = scheduling.update(spec, group, int(all(map(_allows_a_canary, block.all("volume")))), self._changes)
            block.blocks += [update, scheduling.migrate(spec, group, self._changes)]
            canaries = update.values.get("canary") or 0
        elif job.type == "system" and not job.block.all("update"):
            job.block.blocks.append(scheduling.update(spec, group, 0, self._changes))
        # Releases before 1.11 give a sysbatch job a policy of zeros, which a job from their API then has.
        if not self._is_everywhere or any((group.get("ReschedulePolicy") or spec.get("Reschedule") or {}).values()):
            block.blocks += scheduling.reschedule(spec, group)
        scheduling.add_disconnect(group, block)
        return canaries

    def _delay(self, owner: Json, key: str = "ShutdownDelay", usual: int = 0) -> str | None:
        theirs = owner.get(key) or usual
        if theirs > _LONGEST_DELAY:
            self._changes.append(f"a delay or timeout of {duration(theirs)} is cut to {duration(_LONGEST_DELAY)}")
        return None if theirs == usual else duration(min(theirs, _LONGEST_DELAY))

    def _task(self, task: Json) -> Block:
        values = {
            "driver": STAND_IN,
            "leader": task.get("Leader") or None,
            "shutdown_delay": self._delay(task),
            "kill_timeout": self._delay(task, "KillTimeout", _DEFAULT_KILL_TIMEOUT),
        }
        block = Block("task", task.get("Name") or "task", values)
        if (lifecycle := task.get("Lifecycle") or {}).get("Hook"):
            hook = {"hook": lifecycle["Hook"], "sidecar": lifecycle.get("Sidecar") or None}
            block.blocks.append(Block("lifecycle", values=hook))
        labels, used = {each.label for each in self._block.all("volume")}, list[str]()
        for mount in listed(task, "VolumeMounts"):
            if mount.get("Volume") in labels:
                used.append(self._destination(mount, used))
                propagation = mount.get("PropagationMode")
                values = {
                    "volume": mount["Volume"],
                    "destination": used[-1],
                    "read_only": mount.get("ReadOnly") or None,
                    "propagation_mode": None if propagation in ("", "private") else propagation,
                }
                block.blocks.append(Block("volume_mount", values=values))
        return block

    def _destination(self, mount: Json, used: list[str]) -> str:
        theirs = mount.get("Destination") or ""
        path = posixpath.normpath(theirs)
        is_nested = any(f"{path}/".startswith(f"{each}/") or each.startswith(f"{path}/") for each in used)
        if re.fullmatch(r"/[\w./-]+", path, re.ASCII) and path.split("/")[1] not in _TAKEN_FOLDERS and not is_nested:
            return path
        path = f"/volume-{len(used) + 1}"
        self._changes.append(f"`{mount['Volume']}` is mounted at {path}, since a stand-in can't have it at {theirs}")
        return path


def _allows_a_canary(request: Block) -> bool:
    """Nomad allows none with `per_alloc`. With the others, where it would go depends on the site's own clients."""
    values = request.values
    return not (values["per_alloc"] or values["sticky"] or values.get("access_mode") == "single-node-single-writer")


def _is_distinct_hosts(constraint: Json) -> bool:
    return constraint.get("Operand") == "distinct_hosts" and constraint.get("RTarget") != "false"
