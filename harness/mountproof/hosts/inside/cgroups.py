"""A cluster's place in the machine's cgroups, v1 or v2."""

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
    """As /proc/self/cgroup lists them: `cpu,cpuacct`, `name=systemd`, or nothing for v2."""
    point: str
    """Where it is mounted. That is `ROOT` itself only on a machine that has nothing but v2."""
    folder: str
    """One cgroup in it."""


def own_cgroups() -> list[Hierarchy]:
    """The cgroup of this process in each hierarchy."""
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
    """Where hosts' cgroups go: under our own where possible, so that our limits hold for them too."""
    own = own_cgroups()
    if not own:
        raise OperationError(f"no cgroups are mounted at {ROOT}, and a Nomad client needs them")
    return [each._replace(folder=str(v2_parent(each))) if each.point == ROOT else each for each in own]


def v2_parent(own: Hierarchy) -> Path:
    """The nearest cgroup that hands down the controllers. In v2, one that has processes can't."""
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
    """In v1 a frozen process outlives SIGKILL, and Nomad freezes tasks while it stops them."""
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
