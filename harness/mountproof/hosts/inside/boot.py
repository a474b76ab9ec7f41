"""Builds a host around pid 1 of new pid and network namespaces, which then becomes its init."""

import os
import socket
import stat
import subprocess
import sys
from pathlib import Path
from typing import Any

from mountproof.hosts import paths
from mountproof.hosts.inside import cgroups, forks, init, kernel, loop_devices

_SYSTEM_FOLDERS = ("usr", "usr/local", "bin", "sbin", "lib", "lib32", "lib64")
"""The machine's folders that a host sees, read-only and without the mounts below them."""

_MACHINE_ETC = ".etc"
"""The machine's /etc is mounted here. The path is as deep as /etc, so that relative links in it keep working."""

_HIDDEN = ("nomad", "nomad.d", "consul.d", "vault.d", "docker", "containerd")
"""Hosts can't see these folders of /etc, which hold the settings and keys of the machine's own services."""

_DEVICES = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9), "tty": (5, 0)}


def start(stream: int, settings: dict[str, Any]) -> "subprocess.Popen[bytes]":
    """Start a host's init, which is a fork of this process. It never comes to the exec, so no Python is started."""

    def build() -> None:  # The supervisor has threads, so this must take none of their locks.
        try:
            _boot(**settings)
        except OSError as error:
            sys.exit(str(error))
        forks.move_imports({settings["bind_mounts"][each]: each for each in (paths.BUNDLE, paths.CODE)})
        init.main()

    return subprocess.Popen(
        ["init"], stdin=stream, stdout=stream, stderr=subprocess.PIPE, preexec_fn=lambda: forks.become("init", build)
    )


def _boot(
    name: str,
    root: str,
    disk: str,
    store: str,
    bind_mounts: dict[str, str],
    addresses: dict[str, str],
    host_cgroups: list[Any],
    loops: list[int],
    has_fuse: bool,
) -> None:
    kernel.die_with_parent()
    os.umask(0o022)
    hierarchies = [cgroups.Hierarchy(*each) for each in host_cgroups]
    for hierarchy in hierarchies:
        Path(hierarchy.folder, "cgroup.procs").write_text("0")
    kernel.unshare(kernel.NEWNS | kernel.NEWUTS | kernel.NEWIPC | kernel.NEWCGROUP)
    kernel.mount("none", "/", flags=kernel.REC | kernel.PRIVATE)  # From here on, no mount reaches the machine.
    socket.sethostname(name)

    top = Path(root)
    _mount_new("tmpfs", top, "mode=755")
    _mount_new("tmpfs", top / "run", "mode=755")
    _bind_system_folders(top)
    _make_etc(top, name, addresses)
    _make_folders(top)
    for target, source in bind_mounts.items():
        _bind(Path(source), Path(root + target), kernel.RDONLY)
    _bind(Path(store), Path(root + paths.STORE))
    _bind(Path(disk), Path(root + paths.DISK))
    _mount_new("proc", top / "proc")
    _mount_new("sysfs", top / "sys", flags=kernel.RDONLY)
    _make_devices(top / "dev", loops, has_fuse)
    kernel.replace_root(top)
    kernel.mount("none", paths.DISK, flags=kernel.SHARED)
    _mount_cgroups(hierarchies)


def _bind_system_folders(top: Path) -> None:
    for name in _SYSTEM_FOLDERS:
        source, target = Path("/", name), top / name
        if source.is_symlink():
            if not target.is_symlink():
                target.symlink_to(source.readlink())
        elif source.is_dir() and (not target.exists() or source.is_mount()):
            _bind(source, target, kernel.RDONLY)
    _bind(Path("/etc"), top / _MACHINE_ETC, kernel.RDONLY)
    for folder in (top / etc / name for etc in (_MACHINE_ETC, "usr/local/etc") for name in _HIDDEN):
        if folder.is_dir() and folder.resolve() == folder:
            _mount_new("tmpfs", folder, flags=kernel.RDONLY)


def _make_etc(top: Path, name: str, addresses: dict[str, str]) -> None:
    """Make the host's own /etc, in which all but a few names are links into the machine's /etc."""
    own = {
        "hostname": f"{name}\n",
        "hosts": "127.0.0.1 localhost\n" + "".join(f"{address} {host}\n" for host, address in addresses.items()),
        "resolv.conf": "nameserver 127.0.0.1\n",  # Nothing listens, so a lookup fails at once.
    }
    etc = top / "etc"
    etc.mkdir()
    for file, text in own.items():
        (etc / file).write_text(text)
    for entry in (top / _MACHINE_ETC).iterdir():
        if entry.name not in own and entry.name not in _HIDDEN:
            (etc / entry.name).symlink_to(f"/{_MACHINE_ETC}/{entry.name}")


def _make_folders(top: Path) -> None:
    for name in ("root", "tmp", "var/lib", "var/log", "var/tmp"):
        (top / name).mkdir(parents=True)
    for name in ("tmp", "var/tmp"):
        (top / name).chmod(0o1777)
    (top / "var/run").symlink_to("/run")


def _make_devices(dev: Path, loops: list[int], has_fuse: bool) -> None:
    _mount_new("tmpfs", dev, "mode=755")
    # Some programs look for a free loop device from loop0 on, and others take the name that the kernel has for it.
    for index, number in enumerate(loops):
        for name in (f"loop{index}", f"loop{number}"):
            os.mknod(dev / name, stat.S_IFBLK | 0o660, loop_devices.device_of(number))
    for name, (major, minor) in (_DEVICES | ({"fuse": (10, 229)} if has_fuse else {})).items():
        os.mknod(dev / name, stat.S_IFCHR, os.makedev(major, minor))
        (dev / name).chmod(0o666)
    _mount_new("devpts", dev / "pts", "newinstance,ptmxmode=0666,mode=0620")
    _mount_new("tmpfs", dev / "shm")
    (dev / "ptmx").symlink_to("pts/ptmx")
    (dev / "fd").symlink_to("/proc/self/fd")
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        (dev / name).symlink_to(f"/proc/self/fd/{number}")


def _mount_cgroups(hierarchies: list[cgroups.Hierarchy]) -> None:
    """Mount each hierarchy afresh in the new cgroup namespace, where it shows only this host's part."""
    top = Path(cgroups.ROOT)
    if hierarchies[0].point == cgroups.ROOT:
        _mount_new("cgroup2", top)
        (top / "init.scope").mkdir()  # The top can hand controllers down only while it has no process.
        (top / "init.scope/cgroup.procs").write_text("0")
        cgroups.enable_controllers(top, list(cgroups.V2_CONTROLLERS))
        return
    _mount_new("tmpfs", top, "mode=755")
    for controllers, point, _ in hierarchies:
        options = f"none,{controllers}" if controllers.startswith("name=") else controllers
        _mount_new("cgroup" if controllers else "cgroup2", Path(point), options)
        for alias in controllers.split(","):
            if "=" not in alias and not (top / alias).exists():
                (top / alias).symlink_to(Path(point).name)


def _mount_new(filesystem: str, target: Path, options: str = "", *, flags: int = 0) -> None:
    target.mkdir(exist_ok=True)
    kernel.mount(filesystem, target, filesystem, flags, options)


def _bind(source: Path, target: Path, flags: int = 0) -> None:
    if source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    kernel.mount(source, target, flags=kernel.BIND)
    # This also drops a noexec or nodev that came with the source, as /var/tmp has on hardened machines.
    kernel.mount(source, target, flags=kernel.BIND | kernel.REMOUNT | flags)
