"""Draws a client's mounts as a tree, with the volume behind each mount and the job that uses it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from mountproof.checks.base import Violation
from mountproof.history.moment import Moment
from mountproof.results.case import SavedFinding
from mountproof.scenario import csi_layout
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


def tree_rows(moment: Moment, node: str, marks: Mapping[str, str] | None = None) -> list[Row]:
    """Return the rows of a client's tree. A path that has one of the `marks` is drawn even if it no longer exists."""
    host, marks = moment.hosts.get(node), marks or {}
    if host is None:
        return []
    stacks = {path: list(mounts) for path, mounts in groupby(host.mounts, lambda mount: mount.path)}
    children: dict[str, set[str]] = {}
    for path in {*host.folders, *stacks, *marks}:
        while path:
            parent = path.rpartition("/")[0]
            children.setdefault(parent, set()).add(path)
            path = parent

    def rows(parent: str, indent: str) -> Iterator[Row]:
        below = sorted(children.get(parent, ()), key=lambda path: (not csi_layout.is_staging(path), path))
        for path in below:
            last = path == below[-1]
            while path not in stacks and path not in marks and len(children.get(path, ())) == 1:
                (path,) = children[path]
            mounts = stacks.get(path, [])
            alloc = moment.allocs.get(mounts[-1].alloc or "") if mounts else None
            parts = csi_layout.with_short_alloc(path).split("/")
            name = "/".join(parts[parent.count("/") + 1 if parent else 0 :])
            yield Row(
                lines=indent + ("└── " if last else "├── "),
                name=name,
                path=path,
                volume=" over ".join(moment.behind(mount) for mount in reversed(mounts)),
                job=short_name(alloc.job) if alloc else "",
                mark=marks.get(path, ""),
            )
            yield from rows(path, indent + ("    " if last else "│   "))

    return list(rows("", ""))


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
