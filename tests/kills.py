"""Kills `mountproof run` with SIGKILL at random moments, and looks for what it left. Needs root.

    python -m tests.kills BACKEND [--kills N] [--seed N]

It has its own /var/tmp, TMPDIR, Docker engine and sshd, so whatever it finds is its own run's.
"""

import argparse
import ctypes
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from mountproof.hosts import BACKENDS
from mountproof.hosts.inside import kernel
from mountproof.hosts.inside.scratch import PREFIX
from mountproof.hosts.namespaces.network import SCRATCH
from tests.hosts.docker.engines import own_engine
from tests.hosts.ssh.servers import cgroups_of, start_ssh_servers

SCENARIO = """
volumes: {data: }
jobs: {web: {volumes: [data]}}
steps: [run: web, upgrade: client-1, stop: web]
"""
PHASES = {"set-up": 0, "cluster start": 1, "steps": 2, "teardown": 5}
"""By how many steps the history has when each begins. All get equal turns, since the short ones do the most."""

TIMEOUT = 60
_SET_CHILD_SUBREAPER = 36


def descendants():
    """Command lines by pid. Orphans are among them, since they are handed to us."""
    parents, found = {}, {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = status.read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                parents[int(status.parent.name)] = int(parent)
    level = {os.getpid()}
    while level := {pid for pid, parent in parents.items() if parent in level}:
        for pid in level:
            with suppress(OSError):
                found[pid] = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").replace("\0", " ")[:100]
    return found


class KillTester:
    def __init__(self, backend, folder, stack):
        self._folder, self._scratch, self._engine, self._uploads = folder, Path(SCRATCH), None, None
        self._history = folder / "out/case/1.7.7-to-1.9.7/history.jsonl"
        self._flags = ["--backend", backend]
        self._env = os.environ | {"TMPDIR": str(folder / "tmp")}
        (folder / "tmp").mkdir()
        (folder / "case.yaml").write_text(SCENARIO)
        if backend == "docker":
            self._engine = stack.enter_context(own_engine())
            self._env["DOCKER_HOST"] = self._engine.address
        elif backend == "ssh":
            servers = stack.enter_context(start_ssh_servers())
            self._env |= servers.environment(home := servers.new_home())
            self._flags += ["--inventory", servers.inventory(home, servers.entries[:1])]
            self._scratch, self._uploads = (
                servers.front.folder / "var/tmp",
                servers.front.folder / "var/cache/mountproof",
            )
        self._clusters = self._in_scratch()  # Our own Docker engine lives in a cluster, which outlasts every run.
        self._before = self._everything()
        # The engine adds a parent for its containers' cgroups when it starts the first. What stays below that counts.
        self._before |= {("cgroup", f"{path}/docker") for path in cgroups_of(self._clusters)}

    def _in_scratch(self):
        return {path.name for path in self._scratch.glob(f"{PREFIX}*")}

    def _mountproof(self, *arguments):
        with (self._folder / "output").open("w") as output:
            argv = [sys.executable, "-m", "mountproof", *arguments, *self._flags]
            return subprocess.Popen(argv, cwd=self._folder, env=self._env, stdout=output, stderr=output)

    def _must_succeed(self, process):
        if process.wait():
            sys.exit(f"exit status {process.returncode}:\n{(self._folder / 'output').read_text()}")

    def run(self, phase=None, delay=0.0):
        """Kill it that long into that phase. Returns how long each phase took, or None if it was killed."""
        self._history.unlink(missing_ok=True)
        versions = ["--from", "1.7.7", "--to", "1.9.7", "--source", "conda-forge"]
        process, began = self._mountproof("run", "case.yaml", *versions, "--jobs", "1", "--out", "out"), {}
        while process.poll() is None:
            steps, now = 0, time.monotonic()
            self._clusters |= self._in_scratch()
            with suppress(FileNotFoundError):
                steps = self._history.read_bytes().count(b'{"kind":"step"')
            began = {name: began.get(name, now) for name, first in PHASES.items() if name in began or steps >= first}
            if phase in began and now >= began[phase] + delay:
                process.kill()
                if process.wait() < 0:
                    return None
            time.sleep(0.02)
        self._must_succeed(process)
        ends = [*list(began.values())[1:], time.monotonic()]
        return {name: end - start for (name, start), end in zip(began.items(), ends, strict=True)}

    def clean(self):
        self._must_succeed(self._mountproof("clean"))

    def _everything(self):
        found = {("process", f"{pid} {command}") for pid, command in descendants().items()}
        found |= {("folder", str(path)) for path in self._scratch.iterdir()}
        found |= {("temporary file", str(path)) for path in (self._folder / "tmp").iterdir()}
        found |= {("cgroup", path) for path in cgroups_of(self._clusters)}
        found |= {("mount", line.split()[4]) for line in Path("/proc/self/mountinfo").read_text().splitlines()}
        if self._uploads:
            found |= {("upload", str(path)) for path in self._uploads.glob(".mountproof-upload-*")}
        if self._engine:
            found |= {("engine", name) for name in self._engine.resources()}
        return found

    def left(self, *, but=None):
        """What is there once all has had the time to end by itself. Things of the kind `but` are not waited for."""
        deadline = time.monotonic() + TIMEOUT
        while True:
            found = self._everything() - self._before
            if all(kind == but for kind, _ in found) or time.monotonic() > deadline:
                return found
            time.sleep(0.25)


def trial(backend, tester, kills, chance):
    """Returns what should not have been left. Each run writes over the results of the one that was killed before it."""
    unavoidable = "engine" if backend == "docker" else None
    tester.run()  # The first also builds the image, or uploads.
    lengths, wrong, for_the_next = tester.run(), tester.left(), set()
    for number in range(1, kills + 1):
        phase = list(PHASES)[number % len(PHASES)]
        share = chance.random()
        while quicker := tester.run(phase, share * lengths[phase]):  # It ended first, which is no kill.
            lengths = quicker
        left = tester.left(but=unavoidable)
        wrong |= {each for each in left if each[0] != unavoidable}
        if phase != "set-up":  # This run got past its sweep.
            wrong |= left & for_the_next
        kinds = ", ".join(f"{count} ({kind})" for kind, count in Counter(kind for kind, _ in left).items())
        line = f"{backend} {number:2}: {share * lengths[phase]:5.2f} s into {phase:13}  left {kinds or 'nothing'}"
        for_the_next = left
        if left and chance.random() < 0.5:
            tester.clean()
            for_the_next = tester.left()
            wrong |= for_the_next
            line += f"; after clean, {len(for_the_next) or 'nothing'}"
        print(line, flush=True)
    tester.run()
    return wrong | tester.left()


def main():
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    flags.add_argument("backend", choices=BACKENDS)
    flags.add_argument("--kills", type=int, default=20)
    flags.add_argument("--seed", type=int, default=1)
    given = flags.parse_args()
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mountproof-kills-")))
        (folder / "scratch").mkdir()
        kernel.unshare(kernel.NEWNS)
        kernel.mount("none", "/", flags=kernel.REC | kernel.PRIVATE)
        kernel.mount(folder / "scratch", SCRATCH, flags=kernel.BIND)
        chance = random.Random(f"{given.seed} {given.backend}")
        wrong = trial(given.backend, KillTester(given.backend, folder, stack), given.kills, chance)
    for kind, name in sorted(wrong):
        print(f"{given.backend}: LEFT {kind} {name}")
    print(f"{given.backend}: {given.kills} kills with seed {given.seed}, {len(wrong)} things left for good")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
