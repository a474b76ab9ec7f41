"""The guest's two disks: Debian, which is built once, and this work tree with what it needs to run offline."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from mountproof.hosts import fetch_backend
from mountproof.releases import Releases
from mountproof.releases.cache import cache_folder

REPO = Path(__file__).parents[2]

SUITES = {(3, 11): "bookworm", (3, 13): "trixie"}
"""The guest borrows our installed packages, so its Python must be the same as ours."""

PACKAGES = "linux-image-cloud-amd64 systemd-sysv dbus udev procps python3 docker.io apparmor iptables ca-certificates"


def debian(suite):
    """A folder with `root.img`, `vmlinuz` and `initrd.img`."""
    folder = cache_folder() / "cgroup-v2" / suite
    if folder.exists():
        return folder
    print(f"building Debian {suite} in {folder} (only this once)", flush=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        root, draft = Path(work, "root"), Path(work, "draft")
        draft.mkdir()
        # In namespaces of their own, the installers' mounts and services end with them.
        unshare = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
        include = f"--include={PACKAGES.replace(' ', ',')}"
        built = subprocess.run(
            [*unshare, "debootstrap", "--variant=minbase", include, suite, root], capture_output=True, text=True
        )
        if built.returncode:
            sys.exit(f"debootstrap failed:\n{built.stdout[-2000:]}{built.stderr}")
        for unit in (root / "etc/systemd/system").glob("*.wants/*"):  # An emulated processor has no time for them.
            unit.unlink()
        shutil.rmtree(root / "var/cache/apt")
        (root / "payload").mkdir()
        (root / "etc/fstab").write_text("LABEL=payload /payload ext4 defaults 0 0\n")
        (root / "etc/hostname").write_text("guest\n")
        for name in ("vmlinuz", "initrd.img"):
            shutil.copy(next((root / "boot").glob(f"{name}-*")), draft / name)
        _disk(root, draft / "root.img", "root")
        draft.rename(folder)
    return folder


def payload(disk, builds, backends):
    with tempfile.TemporaryDirectory(dir=disk.parent) as work:
        top = Path(work)
        for name in ("harness", "fake_plugin", "scenarios"):
            shutil.copytree(REPO / name, top / name)
        shutil.copytree(sysconfig.get_path("purelib"), top / "site-packages")
        shutil.copy(Path(__file__).with_name("guest.sh"), top)
        for backend in backends:
            fetch_backend(backend, architecture="amd64", say=print)
        shutil.copytree(cache_folder() / "hosts", top / "cache/hosts")
        for version in builds:
            folder = Releases(source="conda-forge", architecture="amd64").resolve(version).path.parent
            shutil.copytree(folder, top / "cache" / folder.relative_to(cache_folder()))
        _disk(top, disk, "payload")


def extract(disk, name, target):
    subprocess.run(["debugfs", "-R", f"rdump /{name} .", disk], cwd=target, check=True, capture_output=True)


def _disk(folder, disk, label):
    subprocess.run(
        ["mke2fs", "-q", "-t", "ext4", "-L", label, "-d", folder, disk, "6G"], check=True, capture_output=True
    )
