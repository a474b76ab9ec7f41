"""Makes the record of a client from its machine's mount tables, with no need to know where its folders are."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mountproof.audit.machines import Tables, TaskTable
from mountproof.audit.servers import Listing
from mountproof.history.moment import Moment
from mountproof.history.mount_tables import mount_behind, parse_task_mounts
from mountproof.history.records import AllocDir, HostSeen
from mountproof.history.views import Folder, MountView, Task
from mountproof.mountinfo import MountInfo, parse_mountinfo
from mountproof.scenario import alloc_layout, csi_layout
from mountproof.scenario.fields import split_name

_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_DELETED = "//deleted"
_CSI = re.compile(
    rf"(?P<root>.*?)/(?P<path>csi/(?:node|monolith)/(?P<plugin>[^/]+)/"
    rf"(?:{csi_layout.STAGING}|{csi_layout.PER_ALLOC}/(?P<alloc>{_ID}))/"
    rf"(?P<volume>.+?)/(?P<usage>{csi_layout.USAGE})(?P<below>/.*)?)"
)
_SECRETS = re.compile(rf"(?P<root>.*)/(?P<alloc>{_ID})/(?P<task>[^/]+)/secrets")
_LOCAL = re.compile(rf"(?P<root>.*)/(?P<alloc>{_ID})/(?P<task>[^/]+)/local")


class _CsiMount(NamedTuple):
    info: MountInfo
    root: str
    """The client's own folder."""
    path: str
    plugin: str
    alloc: str | None
    volume: str
    """The volume's ID. In a staging path from Nomad 1.8 on, its namespace comes first."""
    usage: str
    below: str | None
    """Some drivers stage in a folder of their own, below the one that Nomad gives them."""

    @property
    def content(self) -> tuple[str, ...]:
        """The exports of one NFS server have the same device and root, and differ only in their origin."""
        return self.info.device, self.info.root, self.info.origin

    @property
    def request(self) -> tuple[str, str, str]:
        return self.plugin, self.volume, self.usage


class _Process(NamedTuple):
    oldest: TaskTable
    root: str
    """The device and the path of the folder in which the client keeps its allocations."""
    alloc: str
    task: str


@dataclass
class Machine:
    """What a machine's tables show of Nomad."""

    tables: Tables

    @cached_property
    def _mounts(self) -> list[MountInfo]:
        """Propagation can list one mount twice at a path. Only the topmost there, and those that it covers, count."""
        mounts = [each for each in parse_mountinfo(self.tables.own) if each.filesystem != "autofs"]
        by_id, covered = {each.id: each for each in mounts}, set()
        for mount in mounts:
            covered |= {mount.parent} if mount.parent in by_id and by_id[mount.parent].point == mount.point else set()
        kept: list[MountInfo] = []
        for top in {each.point: each for each in mounts if each.id not in covered}.values():
            stack = [top]
            while (lower := by_id.get(stack[-1].parent)) and lower.point == top.point and lower not in stack:
                stack.append(lower)
            kept += reversed(stack)
        return kept

    @cached_property
    def csi(self) -> list[_CsiMount]:
        """Whatever is mounted inside a volume is left out."""
        matches = ((each, _CSI.fullmatch(each.point.removesuffix(_DELETED))) for each in self._mounts)
        found = [_CsiMount(each, **match.groupdict()) for each, match in matches if match]
        tops = [f"{each.info.point}/" for each in found]
        return [each for each in found if not each.below or not each.info.point.startswith(tuple(tops))]

    @cached_property
    def secrets(self) -> list[tuple[MountInfo, re.Match[str]]]:
        return [(each, match) for each in self._mounts if (match := _SECRETS.fullmatch(each.point))]

    @cached_property
    def processes(self) -> list[_Process]:
        local = ((each, mount_behind(each.table, "/local")) for each in sorted(self.tables.tasks))
        matches = ((each, _LOCAL.fullmatch(mount.source.replace(_DELETED, ""))) for each, mount in local if mount)
        return [_Process(each, **match.groupdict()) for each, match in matches if match]

    @cached_property
    def allocs(self) -> set[str]:
        """Every allocation of which the machine has a mount or a process."""
        published = {each.alloc for each in self.csi if each.alloc}
        return published | {match["alloc"] for _, match in self.secrets} | {each.alloc for each in self.processes}

    def clients(self, listing: Listing) -> Counter[str]:
        """The clients on which the servers have placed those allocations."""
        return Counter(listing.allocs[each].node for each in self.allocs if each in listing.allocs)


class Attribution:
    """Says which volume each mount is of, by what the servers listed at one look."""

    def __init__(self, listing: Listing, now: Moment, hidden: Collection[str]) -> None:
        self._listing, self._now, self._hidden = listing, now, hidden
        self._age = {key: index for index, key in enumerate(listing.allocs)}
        self._named: dict[tuple[str, str], list[str]] = defaultdict(list)
        for name, volume in listing.view.volumes.items():
            self._named[volume.plugin, split_name(name)[1]].append(name)
        self._wanted: dict[tuple[str, str], str] = {}
        self._host_paths: dict[str, set[str]] = defaultdict(set)
        for alloc in now.allocs.unended.values():
            for name, _ in now.requests_of(alloc):
                self._wanted.setdefault((alloc.node, split_name(name)[1]), name)
        for dynamic in (listing.view.host_volumes or {}).values():
            self._host_paths[dynamic.node].add(dynamic.path)
        self.left_out: Counter[str] = Counter()
        """For each client, how many of its CSI mounts may be another namespace's."""

    def record(self, node: str, machine: Machine) -> HostSeen:
        """A machine may run several clients, so whatever is another's is left out."""
        allocs = self._listing.allocs
        ours = {
            key for key in machine.allocs if key not in self._hidden and (key not in allocs or allocs[key].node == node)
        }
        secrets = [(info, match) for info, match in machine.secrets if match["alloc"] in ours]
        root = self._root(machine, node, [match["root"] for _, match in secrets if match["alloc"] in allocs])
        processes = {(each.alloc, each.task): each for each in reversed(machine.processes) if each.alloc in ours}
        tasks = tuple(map(self._task, processes.values()))
        own = {alloc_layout.own_folder(match["alloc"], match["task"], "secrets"): info for info, match in secrets}
        return HostSeen(
            node=node,
            folder=root,
            mounts=tuple(self._views(node, [each for each in machine.csi if each.root == root])),
            tasks=tasks,
            volumes=self._host_folders(node, tasks),
            alloc_dir=AllocDir(
                source=next((each.root for each in processes.values()), ""),
                folders=tuple(alloc_layout.task_folder(*each) for each in processes),
                mounts=tuple(_view(info, path, None) for path, info in sorted(own.items())),
            ),
        )

    def _root(self, machine: Machine, node: str, alloc_folders: Sequence[str]) -> str:
        """The client's folder is the one with its allocations' mounts, or else the one beside their folders."""
        score = dict.fromkeys((each.root for each in machine.csi), 0)
        for mount in machine.csi:
            if alloc := self._listing.allocs.get(mount.alloc or ""):
                score[mount.root] += 1 if alloc.node == node else -1
        above = set(map(posixpath.dirname, alloc_folders))
        roots = [root for root in score if score[root] >= 0]
        return max(roots, key=lambda root: (score[root], posixpath.dirname(root) in above), default="")

    def _views(self, node: str, mounts: Sequence[_CsiMount]) -> Iterator[MountView]:
        published: dict[tuple[str, str, str], list[_CsiMount]] = defaultdict(list)
        for mount in sorted(mounts, key=lambda each: self._age.get(each.alloc or "", -1)):
            published[mount.request] += [mount] if mount.alloc and mount.alloc not in self._hidden else []
        staged = {(each.request, each.content) for each in mounts if not each.alloc}
        of_others = {each.request for each in mounts if each.alloc in self._hidden}
        for mount in sorted(mounts, key=lambda each: each.path):
            users = published[mount.request]
            alike = [each for each in users if each.content == mount.content]
            if mount.alloc in self._hidden:
                name = None
            elif mount.alloc:
                # A bind mount of a staging mount shows the volume that was staged first, whichever was asked for.
                name = self._asked_for(alike[0] if (mount.request, mount.content) in staged else mount)
            elif users:
                name = self._asked_for((alike or users)[0])
            else:
                name = None if mount.request in of_others else self._staged(node, mount)
            if name:
                yield _view(mount.info, mount.path.removesuffix(mount.below or "") if mount.alloc else mount.path, name)
            else:
                self.left_out[node] += 1

    def _asked_for(self, mount: _CsiMount) -> str | None:
        alloc = self._now.allocs.get(mount.alloc or "")
        return f"{split_name(alloc.job)[0]}/{mount.volume}" if alloc else self._by_its_id(mount)

    def _staged(self, node: str, mount: _CsiMount) -> str | None:
        if mount.volume.rpartition("/")[0] and mount.volume.partition("/")[0] in self._listing.namespaces:
            return mount.volume
        return self._wanted.get((node, mount.volume)) or self._by_its_id(mount)

    def _by_its_id(self, mount: _CsiMount) -> str | None:
        """The volume of a mount whose path has no namespace. If several have its ID, the name is only that ID."""
        names = self._named.get((mount.plugin, mount.volume), [])
        return names[0] if len(names) == 1 else mount.volume if names or self._listing.sees_all else None

    def _task(self, process: _Process) -> Task:
        table, alloc = process.oldest.table, self._now.allocs.get(process.alloc)
        job = alloc and self._now.job_of(alloc)
        requests = [each for each in job.requests if each.group == alloc.group] if job and alloc else []
        own = {name: mount_behind(table, f"/{name}") for name in alloc_layout.OWN_FOLDERS}
        return Task(
            alloc=process.alloc,
            name=process.task,
            pid=process.oldest.pid,
            started=process.oldest.started,
            mounts=parse_task_mounts(table, [path for each in requests for path in each.mounts.get(process.task, ())]),
            own={name: mount for name, mount in own.items() if mount},
        )

    def _host_folders(self, node: str, tasks: Sequence[Task]) -> Mapping[str, Folder | None]:
        """A folder may be on a hung mount, so it is never looked at. Its tasks' tables say if it has been deleted."""
        told, is_there = self._listing.view.nodes[node].volumes, dict[str, bool]()
        for task in (each for each in tasks if each.alloc in self._now.allocs):
            for name, request in self._now.requests_of(self._now.allocs[task.alloc], "host"):
                for destination in request.mounts.get(task.name, ()):
                    if (volume := told.get(split_name(name)[1])) and (has := (task.mounts or {}).get(destination)):
                        is_there[volume.path] = is_there.get(volume.path) or _DELETED not in has.source
        paths = sorted({each.path for each in told.values()} | self._host_paths[node])
        return {path: Folder(source=path) if is_there.get(path, True) else None for path in paths}


def _view(info: MountInfo, path: str, volume: str | None) -> MountView:
    source = f"{info.device}:{info.root}"
    return MountView(path=path, id=info.id, backing=volume, source=source, read_only="ro" in info.options)
