"""Fetches, in a subprocess, the conda-forge packages that the bundle is made from. Nothing in them is run."""

import asyncio
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract

from mountproof.hosts.bundle.layer import PYTHON_VERSION
from mountproof.releases.rattler_process import serve_call

_PROGRAMS = (f"python={PYTHON_VERSION}", "grpcio", "protobuf", "bash", "coreutils")

_OLDEST_GLIBC = "2.28"
"""The oldest glibc of a machine whose libraries hosts may use, as in Debian 10, Ubuntu 20.04 and RHEL 8."""

_OWN_GLIBC = "2.34"
"""The glibc of tasks and of hosts that have no system libraries. A Nomad built on a current Linux needs it."""

_UNUSED = ("ca-certificates", "kernel-headers", "ld_impl", "libgomp", "libsqlite", "tk", "tzdata")


async def _fetch(platform: str, scratch: str) -> list[str]:
    """Unpack each package for a conda platform, such as `linux-64`, into a folder of its own. Returns their names."""
    folder = Path(scratch)
    gateway = rattler.Gateway(cache_dir=folder / "index")
    records = [
        *await _solve(gateway, platform, _PROGRAMS, glibc=_OLDEST_GLIBC),
        *await _solve(gateway, platform, (f"sysroot_{platform}={_OWN_GLIBC}",), glibc=_OWN_GLIBC),
    ]
    wanted = {folder / each.name.normalized: each for each in records if not each.name.normalized.startswith(_UNUSED)}
    client = rattler.Client.default_client()
    results = await asyncio.gather(
        *(download_and_extract(client, each.url, target, each.sha256) for target, each in wanted.items()),
        return_exceptions=True,  # No download may still be writing when the folder is removed.
    )
    for record, result in zip(wanted.values(), results, strict=True):
        if isinstance(result, BaseException):
            raise result
        if result[0] != record.sha256:
            raise ValueError(f"{record.file_name} does not have the SHA-256 that the channel lists")
    return sorted(target.name for target in wanted)


async def _solve(
    gateway: rattler.Gateway, platform: str, specs: tuple[str, ...], *, glibc: str
) -> list[rattler.RepoDataRecord]:
    machine = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in (("__glibc", glibc), ("__linux", "4.18"), ("__unix", "0"))
    ]
    platforms = [rattler.Subdir(platform), rattler.Subdir("noarch")]
    return await rattler.solve(["conda-forge"], specs, gateway=gateway, platforms=platforms, virtual_packages=machine)


if __name__ == "__main__":
    serve_call(_fetch)
