"""Runs real cases on cgroup v2, in a QEMU guest with Debian's kernel, systemd and Docker. See CONTRIBUTING.md."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import image

BACKENDS = ("namespaces", "docker")

EXPECTED = {
    ("staging-collision", "1.7.7", None): "known-bug",
    ("staging-collision", "1.9.7", None): "pass",
    ("live-upgrade", "1.7.7 1.9.7", "client-first"): "pass",
    ("live-upgrade", "1.7.7 1.9.7", "server-first"): "pass",
}

TOOLS = {"qemu-system-x86_64": "qemu-system-x86", "debootstrap": "debootstrap", "mke2fs": "e2fsprogs"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", action="append", choices=BACKENDS, help="repeatable; default: both")
    parser.add_argument("--time-scale", type=float, default=10, help="multiplies every deadline; default: 10")
    parser.add_argument("--out", type=Path, help="a folder for the results; default: a new temporary one")
    options = parser.parse_args()
    backends = options.backend or BACKENDS
    if problem := why_unavailable():
        parser.error(problem)
    out = options.out or Path(tempfile.mkdtemp(prefix="mountproof-cgroup-v2-"))
    if (out / "results").exists():
        parser.error(f"{out / 'results'} exists already")
    out.mkdir(parents=True, exist_ok=True)

    debian = image.debian(image.SUITES[sys.version_info[:2]])
    with tempfile.TemporaryDirectory(dir="/var/tmp") as work:
        disk = Path(work, "payload.img")
        image.payload(disk, ("1.7.7", "1.9.7"), backends)
        boot(debian, disk, options.time_scale, backends)
        image.extract(disk, "results", out)
    problems = [f"{backend}: {each}" for backend in backends for each in judge(out / "results", backend)]
    print(*problems or ["every verdict is as expected, and nothing was left"], f"results in {out}", sep="\n")
    return bool(problems)


def why_unavailable():
    if (sys.platform, platform.machine()) != ("linux", "x86_64") or os.geteuid() != 0:
        return "this needs root on Linux x86-64, to build the guest's disk"
    if sys.version_info[:2] not in image.SUITES:
        return "this needs the Python of a Debian release: 3.11 or 3.13"
    if missing := [package for tool, package in TOOLS.items() if not shutil.which(tool)]:
        return f"first run: apt-get install --no-install-recommends {' '.join(missing)}"
    return None


def boot(debian, disk, scale, backends):
    """The guest has no network, and powers off when its script ends."""
    script = f"/bin/sh /payload/guest.sh {scale} {' '.join(backends)}"
    kernel = (
        "root=LABEL=root rw console=ttyS0 quiet loglevel=3 panic=-1 mitigations=off systemd.show_status=false "
        f'systemd.default_timeout_start_sec={90 * scale:.0f} systemd.run="{script}" '
        "systemd.run_success_action=poweroff systemd.run_failure_action=poweroff"
    )
    argv = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-smp", "1", "-m", "3G", "-no-reboot"]
    # Nomad has timeouts of its own, which no flag scales. So the guest's clock counts instructions, one a nanosecond.
    argv += ["-icount", "shift=0"]
    argv += ["-nodefaults", "-display", "none", "-serial", "stdio", "-append", kernel]
    argv += ["-kernel", debian / "vmlinuz", "-initrd", debian / "initrd.img"]
    for file, mode in ((debian / "root.img", "snapshot=on"), (disk, "cache=unsafe")):
        argv += ["-drive", f"file={str(file).replace(',', ',,')},format=raw,if=virtio,{mode}"]
    try:
        subprocess.run(argv, stdin=subprocess.DEVNULL, check=True, timeout=300 * scale * len(backends))
    except subprocess.TimeoutExpired as error:
        sys.exit(f"the guest had not powered off after {error.timeout:g} s; try a larger --time-scale")


def judge(results, backend):
    try:
        filesystem = (results / "filesystem").read_text().strip()
        cases = json.loads((results / backend / "run/results.json").read_text())["cases"]
        before, after = ((results / backend / name).read_text() for name in ("before", "after"))
    except FileNotFoundError as error:
        yield f"the guest did not write {error.filename}"
        return
    if filesystem != "cgroup2fs":
        yield f"the guest's cgroups are {filesystem}, not v2"
    verdicts = {(case["scenario"], " ".join(case["versions"]), case["order"]): case["verdict"] for case in cases}
    for case, expected in EXPECTED.items():
        if verdicts.get(case) != expected:
            yield f"{' '.join(filter(None, case))} is {verdicts.get(case, 'missing')}, and should be {expected}"
    if after != before:
        yield f"the run changed the guest from\n{before}to\n{after}"


if __name__ == "__main__":
    sys.exit(main())
