"""Finds, makes and removes the cgroups of a cluster's hosts, on cgroup v1 or v2."""

import errno
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mountproof.hosts.inside.wire import OperationError
from mountproof.mountinfo import own_mounts

ROOT = "/sys/fs/cgroup"

V2_CONTROLLERS = ("cpu", "cpuset", "io", "memory", "pids")
"""A Nomad client uses no cgroups at all unless it has these."""


class Hierarchy(NamedTuple):
    controllers: str
    """The controllers as /proc/self/cgroup lists them: `cpu,cpuacct`, `name=systemd`, or nothing for v2."""
    point: str
    """The mount point of the hierarchy. It is `ROOT` itself only on a machine that has nothing but v2."""
    folder: str
    """The folder of one cgroup in the hierarchy."""


def own_cgroups() -> list[Hierarchy]:
    """Return the cgroup of this process in each hierarchy."""
    visible = {mount.point: mount for mount in own_mounts() if ROOT in (mount.point, str(Path(mount.point).parent))}
    if ROOT in visible and visible[ROOT].filesystem == "cgroup2":
        visible = {ROOT: visible[ROOT]}
    found = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        for mount in visible.values():
            same = (
                mount.filesystem == "cgroup" and set(controllers.split(",")) <= set(mount.filesystem_options)
                if controllers
                else mount.filesystem == "cgroup2"
            )
            if same and Path(path).is_relative_to(mount.root):
                folder = Path(mount.point, Path(path).relative_to(mount.root))
                found.append(Hierarchy(controllers, mount.point, str(folder)))
                break
    return found


def parents() -> list[Hierarchy]:
    """Return the parents for the hosts' cgroups. Where possible they are our own, so that our limits hold for hosts."""
    own = own_cgroups()
    if not own:
        raise OperationError(f"no cgroups are mounted at {ROOT}, and a Nomad client needs them")
    return [each._replace(folder=str(v2_parent(each))) if each.point == ROOT else each for each in own]


def v2_parent(own: Hierarchy) -> Path:
    """Return the nearest cgroup that enables the controllers for its children. In v2, one with processes can't."""
    top = Path(own.point)
    for folder in (Path(own.folder), *Path(own.folder).parents):
        missing = set(V2_CONTROLLERS) - set((folder / "cgroup.subtree_control").read_text().split())
        if not missing:
            return folder
        if folder == top:
            break
    try:
        enable_controllers(top, sorted(missing))  # As Docker, systemd and Nomad itself do when they first need one.
    except OSError as error:
        raise OperationError(
            f"could not turn on the cgroup controllers {', '.join(sorted(missing))} in {top}: {error.strerror}. "
            "In a container, first move its processes into a cgroup below that one"
        ) from error
    return top


def enable_controllers(folder: Path, controllers: list[str]) -> None:
    (folder / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in controllers))


def create(cgroup: Hierarchy) -> None:
    folder = Path(cgroup.folder)
    folder.mkdir()
    if "cpuset" in cgroup.controllers.split(","):  # In v1 a new cpuset is empty, and takes no process.
        for name in ("cpuset.cpus", "cpuset.mems"):
            (folder / name).write_text((folder.parent / name).read_text())


def thaw(folder: str) -> None:
    """Thaw a cgroup and those below it.

    In v1 a frozen process outlives SIGKILL, and Nomad freezes tasks to stop them.
    """
    for below, _, files in os.walk(folder):
        if "freezer.state" in files:
            with suppress(OSError):
                Path(below, "freezer.state").write_text("THAWED")


def remove(folder: str, *, timeout: float) -> None:
    """Remove a cgroup and those below it. It stays busy for a moment after its last process ends."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            for below, _, _ in os.walk(folder, topdown=False):
                Path(below).rmdir()
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.ENOENT) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)  # v1 offers nothing to wait on.
        else:
            return
