"""Finds a plugin's mounts in a host's mount table, and the volume that backs each of them."""

import posixpath
from collections.abc import Collection

from mountproof.history.views import MountView, TaskMount
from mountproof.mountinfo import MountInfo, parse_mountinfo
from mountproof_plugin.names import DEVICE_PREFIX


def parse_mounts(table: str, folder: str, volumes: str) -> tuple[MountView, ...]:
    """Return the mounts below `folder`, sorted by path. Of mounts that are stacked, the lowest comes first.

    `volumes` is the folder that holds the backing folder of each volume.
    """
    mounts = parse_mountinfo(table)
    device, store = _locate(volumes, mounts) or ("", "")
    views = []
    for mount in mounts:
        path = mount.point.removesuffix("//deleted")
        if path.startswith(f"{folder}/"):
            root = _folder_of(mount.root).removesuffix("//deleted")
            is_volume = mount.device == device and root.startswith(f"{store}/")
            views.append(
                MountView(
                    path=path.removeprefix(f"{folder}/"),
                    id=mount.id,
                    backing=root.removeprefix(f"{store}/") if is_volume else None,
                    source=f"{mount.device}:{_folder_of(mount.root)}",
                    read_only="ro" in mount.options,
                )
            )
    return tuple(sorted(views, key=lambda view: view.path))


def parse_task_mounts(table: str, destinations: Collection[str]) -> dict[str, TaskMount]:
    """Return the topmost mount at each of these folders, from a task's own mount table."""
    found = {}
    topmost = {mount.point: mount for mount in parse_mountinfo(table)}
    for destination in destinations:
        if mount := topmost.get(posixpath.normpath(destination)):
            tags = {tag.partition(":")[0] for tag in mount.propagation}
            found[destination] = TaskMount(
                read_only="ro" in mount.options,
                propagation="bidirectional" if "shared" in tags else "host-to-task" if "master" in tags else "private",
                source=f"{mount.device}:{_folder_of(mount.root)}",
            )
    return found


def _folder_of(root: str) -> str:
    """The fake plugin publishes a block volume as a device node in the volume's folder."""
    return root.partition(f"/{DEVICE_PREFIX}")[0]


def _locate(folder: str, mounts: list[MountInfo]) -> tuple[str, str] | None:
    """Return the device that holds a folder, and the path of the folder on that device."""
    above = [mount for mount in mounts if f"{folder}/".startswith(mount.point.rstrip("/") + "/")]
    if not above:
        return None
    nearest = max(reversed(above), key=lambda mount: len(mount.point))
    return nearest.device, nearest.root.rstrip("/") + folder.removeprefix(nearest.point.rstrip("/"))
