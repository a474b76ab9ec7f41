"""Two runs at once, from one folder, while `clean` is called over and over."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from mountproof.hosts.inside.scratch import sweep
from mountproof.hosts.namespaces.network import SCRATCH

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]

MOUNTPROOF = [sys.executable, "-m", "mountproof"]
VERDICTS = {"1.7.7": "known-bug", "1.9.7": "pass"}


def test_each_gets_its_own_verdict_and_results_and_clean_touches_neither(tmp_path):
    def start(version):
        argv = ["run", "staging-collision", "--nomad", version, "--backend", "namespaces", "--source", "conda-forge"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = stack.enter_context(subprocess.Popen([*MOUNTPROOF, *argv], cwd=tmp_path, text=True, **pipes))
        stack.callback(process.kill)
        return process

    results, cleaned = tmp_path / "mountproof-results", False
    with ExitStack() as stack:
        runs = [start(version) for version in VERDICTS]
        deadline = time.monotonic() + 300
        while None in (running := [run.poll() for run in runs]):
            assert time.monotonic() < deadline
            if not cleaned and running == [None, None] and len(list(results.glob("[0-9]*/*/*/logs"))) == 2:
                cleaned = subprocess.run([*MOUNTPROOF, "clean", "--backend", "namespaces"]).returncode == 0
            sweep(SCRATCH)  # What `clean` does, often enough to meet a cluster as it is made and as it is removed.
            time.sleep(0.02)
        assert running == [0, 0], [run.stdout.read() for run in runs]
    assert cleaned
    cases = [json.loads(path.read_text())["cases"] for path in results.glob("[0-9]*/results.json")]
    assert {case["versions"][0]: case["verdict"] for (case,) in cases} == VERDICTS
    assert (results / "latest/results.json").exists()
