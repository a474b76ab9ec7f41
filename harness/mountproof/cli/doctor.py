"""`mountproof doctor`"""

import os
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import click

from mountproof.cli import options
from mountproof.errors import BadInput, MountproofError
from mountproof.hosts import BACKENDS, open_backend
from mountproof.report.text import printable

_MINIMUM_FREE_BYTES = 2**30
"""This is enough space for the hosts' programs and a few releases."""


def _cache() -> str:
    from mountproof.releases.cache import cache_folder

    folder, remedy = cache_folder(), "or set MOUNTPROOF_CACHE to another folder"
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise BadInput(f"{folder} can't be written to; mend {nearest}, {remedy}")
    free = shutil.disk_usage(nearest).free
    if free < _MINIMUM_FREE_BYTES:
        raise BadInput(f"{folder} has only {free // 2**20} MiB free; make room, {remedy}")
    return f"{folder}, {free // 2**30} GiB free"


def _releases(source: str) -> str:
    from mountproof.releases import Releases

    versions = Releases(source=source).available()
    if not versions:
        raise BadInput(
            "none is cached, and no source answers; check the network or HTTPS_PROXY, or name a binary by its path"
        )
    return ", ".join(versions) if len(versions) <= 12 else f"{len(versions)}, from {versions[0]} to {versions[-1]}"


def _backend(name: str, inventory: Path | None, say: Callable[[str], None]) -> str:
    """Start one host on the backend and describe it, since nothing less proves that the backend works."""
    from mountproof.hosts.interface import HostSpec

    with closing(open_backend(name, inventory=inventory if name == "ssh" else None, say=say)) as backend:
        backend.prepare([])
        with closing(backend.start([HostSpec("trial", "client")], [])) as network:
            host = network.hosts["trial"]
            kernel = host.read("/proc/sys/kernel/osrelease").decode(errors="replace").strip()
            cgroups = "v2" if host.read("/sys/fs/cgroup/cgroup.controllers") else "v1"
        return (
            f"a host started: {backend.architecture}, Linux {kernel}, cgroup {cgroups}; "
            f"room for {backend.capacity()} at once"
        )


def _clusters() -> str:
    from mountproof.live.registry import clusters

    names = [registered.name for registered in clusters()]
    return f"{', '.join(names)} (`mountproof down` ends one)" if names else "none is up"


def _examine(subject: str, check: Callable[[], str]) -> bool:
    try:
        good, text = True, check()
    except (MountproofError, OSError) as error:
        good, text = False, str(error)
    mark = "ok" if good else "no"
    if not os.environ.get("NO_COLOR"):
        mark = click.style(mark, fg="green" if good else "red")
    click.echo(f"{mark}  {subject:<10}  " + printable(text).replace("\n", "\n" + " " * 16))
    return good


@click.command("doctor", short_help="Say what this machine can run.")
@click.option("--backend", type=click.Choice(list(BACKENDS)), help="Try only this backend.")
@click.option("--inventory", type=options.FILE, help="Read the machines for the ssh backend from this file.")
@options.source_option
def command(backend: str | None, inventory: Path | None, source: str) -> int:
    """Say what this machine can run, and how to mend what it can't. Each backend has to start a trial host.

    The exit status is 1 if no backend works.
    """
    from functools import partial

    from mountproof.cli.display import Display

    names = [backend] if backend else [name for name in BACKENDS if name != "ssh" or inventory]
    _examine("cache", _cache)
    _examine("releases", partial(_releases, source))
    _examine("clusters", _clusters)
    working = [name for name in names if _examine(name, partial(_backend, name, inventory, Display().note))]
    click.echo(f"\nScenarios can run here, on: {', '.join(working)}" if working else "\nNo scenario can run here yet.")
    return 0 if working else 1
