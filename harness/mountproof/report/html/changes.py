"""Builds a client's mount tree as it stood after a step, marked with what the step changed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from mountproof.history.calls import Call
from mountproof.history.moment import Moment
from mountproof.history.records import HostSeen
from mountproof.report.tree import Row, drawn, tree_rows
from mountproof.scenario.csi_layout import below_plugin_folder
from mountproof.scenario.vocabulary import PUBLISH, STAGE, UNPUBLISH, UNSTAGE

_MOST_ROWS = 60


@dataclass(frozen=True)
class Tree:
    node: str
    rows: list[tuple[Row, str]]
    """Each row comes with its change, which is `mounted`, `unmounted`, `remounted`, `created`, `removed` or empty."""
    left_out: int
    """The number of rows that did not fit. Rows with a mark or a change are left out last."""


def _mounts(host: HostSeen) -> dict[str, list[tuple[int, str]]]:
    stacks: dict[str, list[tuple[int, str]]] = {}
    for mount in host.mounts:
        stacks.setdefault(mount.path, []).append((mount.id, mount.source))
    return stacks


def remade_by(calls: Iterable[Call]) -> set[tuple[str, str]]:
    """Return the node and path of each mount that the calls took away and then made again."""
    unmounted, remade = set(), set()
    for call in sorted((each for each in calls if each.code == "OK"), key=lambda each: each.ended or 0):
        place = call.node, below_plugin_folder(str(call.request.get("target_path") or call.whole_staging_path))
        if call.rpc in (UNPUBLISH, UNSTAGE):
            unmounted.add(place)
        elif call.rpc in (PUBLISH, STAGE) and place in unmounted:
            remade.add(place)
    return remade


def changed_tree(
    before: Moment, after: Moment, node: str, marks: Mapping[str, str], interrupted: Collection[tuple[str, str]] = ()
) -> Tree:
    """Compare a client's mounts at two moments. A mount or folder that is gone is still drawn where it stood.

    The kernel reuses mount IDs, so a mount that looks the same at both moments may have been `interrupted`.
    """
    old, new = (drawn(moment, node) for moment in (before, after))
    was, now = _mounts(old), _mounts(new)
    mounts = sorted([*new.mounts, *(each for each in old.mounts if each.path not in now)], key=lambda each: each.path)
    both = HostSeen(node=node, mounts=tuple(mounts), folders=(*old.folders, *new.folders))

    def change(path: str) -> str:
        if was.get(path) != now.get(path) or (path in was and (node, path) in interrupted):
            if path not in was:
                return "mounted"
            return "remounted" if path in now else "unmounted"
        if path in now or (path in old.folders) == (path in new.folders):
            return ""
        return "created" if path in new.folders else "removed"

    rows = [(row, change(row.path)) for row in tree_rows(after, node, marks, both)]
    by_importance = sorted(range(len(rows)), key=lambda index: (not rows[index][0].mark, not rows[index][1]))
    return Tree(node, [rows[index] for index in sorted(by_importance[:_MOST_ROWS])], max(len(rows) - _MOST_ROWS, 0))
