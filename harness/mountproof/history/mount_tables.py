"""Reads the mount tables of hosts and tasks: what is mounted where, and which folder of which device is behind it."""

import posixpath
from collections.abc import Collection
from functools import lru_cache

from mountproof.history.views import MountView, TaskMount
from mountproof.mountinfo import parse_mountinfo
from mountproof_plugin.names import DEVICE_PREFIX


def parse_mounts(table: str, folder: str, volumes: str) -> tuple[MountView, ...]:
    """Return the mounts below `folder`, sorted by path. Of mounts that are stacked, the lowest comes first.

    `volumes` is the folder that holds the backing folder of each volume.
    """
    store = mount_behind(table, volumes)
    views = []
    for mount in _parsed(table):
        path = mount.point.removesuffix("//deleted")
        if path.startswith(f"{folder}/"):
            source = f"{mount.device}:{_folder_of(mount.root)}"
            is_volume = store is not None and source.removesuffix("//deleted").startswith(f"{store.source}/")
            views.append(
                MountView(
                    path=path.removeprefix(f"{folder}/"),
                    id=mount.id,
                    backing=source.removesuffix("//deleted")[len(store.source) + 1 :] if store and is_volume else None,
                    source=source,
                    read_only="ro" in mount.options,
                )
            )
    return tuple(sorted(views, key=lambda view: view.path))


def parse_task_mounts(table: str, destinations: Collection[str]) -> dict[str, TaskMount]:
    """Return the topmost mount at each of these folders, from a task's own mount table."""
    points = {mount.point for mount in _parsed(table)}
    mounted = (each for each in destinations if posixpath.normpath(each) in points)
    return {each: found for each in mounted if (found := mount_behind(table, posixpath.normpath(each)))}


def mount_behind(table: str, folder: str) -> TaskMount | None:
    """Describe any folder by the topmost mount that holds it, as if the folder were mounted itself."""
    mounts = _parsed(table)
    above = [mount for mount in mounts if f"{folder}/".startswith(mount.point.rstrip("/") + "/")]
    if not above:
        return None
    nearest = max(reversed(above), key=lambda mount: len(mount.point))
    tags = {tag.partition(":")[0] for tag in nearest.propagation}
    root = _folder_of(nearest.root).rstrip("/") + folder.removeprefix(nearest.point.rstrip("/"))
    return TaskMount(
        read_only="ro" in nearest.options,
        propagation="bidirectional" if "shared" in tags else "host-to-task" if "master" in tags else "private",
        source=f"{nearest.device}:{root or '/'}",
        filesystem=nearest.filesystem,
        below=tuple(sorted({each.point[len(folder) + 1 :] for each in mounts if each.point.startswith(f"{folder}/")})),
    )


_parsed = lru_cache(maxsize=256)(parse_mountinfo)


def _folder_of(root: str) -> str:
    """The fake plugin publishes a block volume as a device node in the volume's folder."""
    return root.partition(f"/{DEVICE_PREFIX}")[0]
