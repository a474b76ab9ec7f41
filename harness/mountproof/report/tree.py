"""Draws a client's mounts as a tree, with the volume behind each mount and the job that uses it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from mountproof.checks.base import Violation
from mountproof.history.moment import Moment
from mountproof.history.records import HostSeen
from mountproof.history.views import MountView
from mountproof.plan.model import Plan
from mountproof.results.case import SavedFinding
from mountproof.scenario import alloc_layout, csi_layout
from mountproof.scenario.fields import short_name


@dataclass(frozen=True)
class Row:
    lines: str
    """The lines of the tree that lead to the folder."""
    name: str
    path: str
    volume: str = ""
    job: str = ""
    mark: str = ""

    @property
    def branch(self) -> str:
        return self.lines + self.name


def path_marks(problems: Iterable[Violation | SavedFinding], node: str) -> dict[str, str]:
    """Say in a few words what is wrong at each path on a node. The first problem at a path gives its mark."""
    marks: dict[str, str] = {}
    for each in problems:
        if each.node == node and each.path:
            check, rule = (each.rule.check, each.rule.name) if isinstance(each, Violation) else (each.check, each.rule)
            marks.setdefault(each.path, "not expected" if check == "expectation" else rule.replace("-", " "))
    return marks


def drawn(moment: Moment, node: str) -> HostSeen:
    """Return a client with all that its tree shows as mounts. A running task's own mounts make one row."""
    host = moment.hosts.get(node) or HostSeen(node=node)
    mounts = [*host.mounts, *moment.host_mounts(node)]
    for folder in sorted(alloc_layout.task_folder(task.alloc, task.name) for task in host.tasks if task.own):
        own = [each for each in (host.alloc_dir.mounts if host.alloc_dir else ()) if each.path.startswith(f"{folder}/")]
        names = ", ".join(each.path.removeprefix(f"{folder}/") for each in own) or "no mounts"
        mounts.append(MountView(path=folder, id=sum(each.id for each in own), backing=names, source=names))
    return HostSeen(node=node, mounts=tuple(mounts), folders=host.folders)


def is_of_a_task(row: Row) -> bool:
    return row.path.startswith(f"{alloc_layout.TOP}/")


def _jobs_at(moment: Moment, node: str, path: str) -> str:
    if path.startswith(alloc_layout.HOST_VOLUMES):
        allocs = [use.alloc for use in moment.uses if use.alloc.node == node and use.mount and use.mount.path == path]
    else:
        key = alloc_layout.alloc_of(path) if path.startswith(f"{alloc_layout.TOP}/") else csi_layout.alloc_of(path)
        allocs = [moment.allocs[key]] if key and key in moment.allocs else []
    return ", ".join(dict.fromkeys(short_name(alloc.job) for alloc in allocs))


def tree_rows(
    moment: Moment, node: str, marks: Mapping[str, str] | None = None, host: HostSeen | None = None
) -> list[Row]:
    """Return the rows of a client's tree. A path that has one of the `marks` is drawn even if it no longer exists.

    The branches lead from the plugin's folder, and what lies elsewhere follows them. `host` replaces what is `drawn`.
    """
    host, marks = host or drawn(moment, node), marks or {}
    stacks = {path: list(mounts) for path, mounts in groupby(host.mounts, lambda mount: mount.path)}
    children: dict[str, set[str]] = {}
    paths = {*host.folders, *stacks, *marks}
    elsewhere = {path for path in paths if path.startswith((f"{alloc_layout.TOP}/", alloc_layout.HOST_VOLUMES))}
    for path in paths - elsewhere:
        while path:
            parent = path.rpartition("/")[0]
            children.setdefault(parent, set()).add(path)
            path = parent

    def row(lines: str, path: str, depth: int = 0) -> Row:
        mounts = stacks.get(path, [])
        return Row(
            lines=lines,
            name="/".join(csi_layout.with_short_alloc(path).split("/")[depth:]),
            path=path,
            volume=" over ".join(moment.behind(mount) for mount in reversed(mounts)),
            job=_jobs_at(moment, node, path) if mounts else "",
            mark=marks.get(path, ""),
        )

    def rows(parent: str, indent: str) -> Iterator[Row]:
        below = sorted(children.get(parent, ()), key=lambda path: (not csi_layout.is_staging(path), path))
        for path in below:
            last = path == below[-1]
            while path not in stacks and path not in marks and len(children.get(path, ())) == 1:
                (path,) = children[path]
            yield row(indent + ("└── " if last else "├── "), path, parent.count("/") + 1 if parent else 0)
            yield from rows(path, indent + ("    " if last else "│   "))

    others = sorted(elsewhere, key=lambda path: (not path.startswith(alloc_layout.HOST_VOLUMES), path))
    return [*rows("", ""), *(row("", path) for path in others)]


def heading(plan: Plan) -> list[str]:
    """The folder from which the branches lead, if the cluster has a plugin."""
    return [csi_layout.plugin_folder(plan.scenario.plugin.types[-1])] * plan.has_plugin


def format_rows(rows: list[Row]) -> list[str]:
    mounted = [row for row in rows if row.volume]
    width, volume_width, job_width = (
        max((len(getattr(row, column)) for row in mounted), default=0) for column in ("branch", "volume", "job")
    )
    lines = []
    for row in rows:
        text = (
            f"{row.branch:<{width}} ← {row.volume:<{volume_width}}   {row.job:<{job_width}}"
            if row.volume
            else row.branch
        )
        lines.append(f"{text}  ✗ {row.mark}" if row.mark else text.rstrip())
    return lines or ["(nothing is mounted)"]
