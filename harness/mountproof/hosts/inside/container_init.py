"""Runs as pid 1 of a Docker container and turns the container into a host. It also switches the host's link."""

import socket
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from mountproof.hosts import paths
from mountproof.hosts.inside import cgroups, init, kernel
from mountproof.hosts.inside.netlink import Netlink
from mountproof.mountinfo import own_mounts


def main() -> None:
    actions: dict[str, Callable[..., None]] = {"boot": _boot, "link": _link, "bind": _bind}
    try:
        actions[sys.argv[2]](*sys.argv[3:])
    except OSError as error:
        sys.exit(str(error))


def _boot(role: str, interface: str, state: str) -> None:
    _link(interface, "down")  # That drops the default route, which older engines give even to an internal network.
    _link(interface, state)
    if role == "client":
        kernel.mount("none", paths.DISK, flags=kernel.PRIVATE)  # This stops mounts from reaching the engine's machine.
        kernel.mount("none", paths.DISK, flags=kernel.SHARED)
        _make_cgroups_writable()
    init.main()


def _link(interface: str, state: str) -> None:
    with closing(Netlink()) as netlink:
        netlink.set_link(socket.if_nametoindex(interface), up=state == "up")


def _bind(source: str, target: str) -> None:
    kernel.mount(source, target, flags=kernel.BIND)


def _make_cgroups_writable() -> None:
    """Remount the cgroups, which the engine mounts read-only. They show only this container's part of the hierarchy."""
    top = Path(cgroups.ROOT)
    for mount in own_mounts():
        if Path(mount.point).is_relative_to(top):
            kernel.mount("none", mount.point, flags=kernel.BIND | kernel.REMOUNT)
    if (top / "cgroup.controllers").exists():
        (top / "init.scope").mkdir()  # The top can hand controllers down only while it has no process.
        (top / "init.scope/cgroup.procs").write_text("0")
        cgroups.enable_controllers(top, list(cgroups.V2_CONTROLLERS))
