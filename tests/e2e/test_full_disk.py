"""A full disk gives an `error` that says so, and never a finding. Each is a tmpfs in a mount namespace of our own."""

import json
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from mountproof.hosts.namespaces.network import SCRATCH
from mountproof.runner.observer import MINIMUM_FREE_BYTES
from tests.hosts.waiting import until

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]

SCENARIO = """
volumes: {data: }
jobs: {web: {volumes: [data]}}
steps:
  - {expect_plugin: healthy, throughout: 2s}
  - run: web
  - restart: server-1
  - restart: client-1
  - stop: web
"""


class Run:
    """`mountproof run`, with a disk of its own at one folder."""

    def __init__(self, folder, holder):
        self.folder = folder
        self._holder = holder
        (folder / "case.yaml").write_text(SCENARIO)
        argv = ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt", f"--wd={folder}", sys.executable, "-m", "mountproof"]
        argv += ["run", folder / "case.yaml", "--nomad", "1.11.3", "--backend", "namespaces", "--source", "conda-forge"]
        argv += ["--out", folder / "disk/out"]
        self.process = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def seen(self, path):
        """That path as the run sees it."""
        return Path(f"/proc/{self._holder.pid}/root{self.folder / path}")

    def wait_for_the_first_step(self):
        history = self.seen("disk/out/case/1.11.3/history.jsonl")

        def begun():
            assert self.process.poll() is None, self.process.stdout.read()
            return history.exists() and history.read_text().count('"kind":"step"') > 1

        until(begun, "the first step", 180)

    def fill(self, path):
        with suppress(OSError), (self.seen(path) / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))

    def output(self):
        """Of a run that must end with an `error`."""
        output = self.process.communicate(timeout=300)[0]
        assert self.process.returncode == 3, output
        assert "Traceback" not in output
        assert "ERROR  case" in output
        return output

    def results(self):
        return json.loads(self.seen("disk/out/results.json").read_text())

    def assert_the_hosts_disk_is_blamed(self):
        assert "the hosts' disk is full" in self.output()
        (case,) = self.results()["cases"]
        assert (case["verdict"], case["findings"]) == ("error", [])
        assert SCRATCH in case["reason"]


@contextmanager
def run_with_disk(folder, point, size):
    (folder / "disk").mkdir()
    script = 'mount -t tmpfs -o "size=$1" tmpfs "$2" && echo mounted && exec cat'
    argv = ["unshare", "--mount", "--propagation", "private", "sh", "-c", script, "sh", str(size), folder / point]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        run = Run(folder, holder)
        with run.process:
            try:
                yield run
            finally:
                run.process.kill()


def test_the_results_disk_fills_in_mid_case(tmp_path):
    with run_with_disk(tmp_path, "disk", 2**23) as run:
        run.wait_for_the_first_step()
        run.fill("disk")
        assert f"No space left on device: '{tmp_path}/disk/out/case/1.11.3/" in run.output()
        assert run.results()["missing"] == ["case/1.11.3"]


def test_the_hosts_disk_fills_in_mid_case(tmp_path):
    with run_with_disk(tmp_path, SCRATCH, MINIMUM_FREE_BYTES + 2**28) as run:
        run.wait_for_the_first_step()
        run.fill(SCRATCH)
        run.assert_the_hosts_disk_is_blamed()
        assert [path.name for path in run.seen(SCRATCH).iterdir()] == ["filler"]


def test_the_hosts_disk_is_too_small_from_the_start(tmp_path):
    with run_with_disk(tmp_path, SCRATCH, 2**20) as run:
        run.assert_the_hosts_disk_is_blamed()
        assert list(run.seen(SCRATCH).iterdir()) == []
