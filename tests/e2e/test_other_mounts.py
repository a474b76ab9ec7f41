"""The healthy scenarios of host volumes and allocations' folders on each backend, and a site that has no CSI."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.e2e.test_earned_answers import Q, mountproof
from tests.hosts.docker.engines import any_engine
from tests.hosts.ssh.servers import start_ssh_servers

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads, pytest.mark.slow]

HEALTHY = [
    *(
        "static-host-volume",
        "dynamic-host-volumes",
        "sticky-host-volume",
        "ephemeral-disk",
        "host-volume-plugin-errors",
    ),
    *(
        "host-volume-access",
        "host-volume-on-own-mount",
        "sticky-job-scaled",
        "job-kept-by-constraint",
        "disk-left-behind",
    ),
    *("reboot-after-drain", "blank-disk-after-drain", "lost-server-state", "drain-with-deadline"),
    *("static-across-upgrade", "disk-across-upgrade", "first-dynamic-volume"),
]
SITES = Path(__file__).parents[1] / "site/inputs"


@contextmanager
def backend(name):
    """Yields the flags and the variables with which a run reaches that backend."""
    if name == "docker":
        with any_engine() as engine:
            yield ["--backend", name], {"DOCKER_HOST": engine.address}
    elif name == "ssh":
        with start_ssh_servers() as servers:
            home = servers.new_home()
            yield ["--backend", name, "--inventory", servers.inventory(home)], servers.environment(home)
    else:
        yield ["--backend", name], {}


def run(name, out, *arguments):
    with backend(name) as (flags, env):
        command = [sys.executable, "-m", "mountproof", "run", *arguments, *flags, "--out", out]
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return [case for case in json.loads((out / "results.json").read_text())["cases"] if case["verdict"] != "skip"]


@pytest.mark.parametrize("name", ["namespaces", "docker", "ssh"])
def test_each_healthy_scenario_passes_and_leaves_no_gap(name, tmp_path):
    cases = run(name, tmp_path / "alone", *HEALTHY[:-3], "--nomad", "1.11.3", "--jobs", "6")
    cases += run(name, tmp_path / "across", *HEALTHY[-3:], "--from", "1.9.7", "--to", "1.11.3", "--jobs", "5")
    assert {case["scenario"] for case in cases} == set(HEALTHY)
    assert [(case["verdict"], case["coverage"]["gaps"]) for case in cases] == [("pass", [])] * len(cases)


def test_a_site_with_no_csi_is_rehearsed_with_no_plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jobs = " ".join(str(SITES / f"drain-host-volume/{name}.nomad.hcl") for name in ("ledger", "queue"))
    mountproof(f"import {jobs} --source conda-forge --out site", 0)
    said = mountproof(f"{Q} --site site --tag site --out out", 0, "QUALIFIED")
    assert "GO  1.9.7 to 1.11.3, for 2 jobs and 1 volume" in said
    assert "CSI" not in said + Path("out/runbook.md").read_text()
    assert not list(Path("out").rglob("journal.jsonl"))
    for case in json.loads(Path("out/results.json").read_text())["cases"]:
        assert {"data/lost", "alloc-dir/secrets-on-disk"} <= set(case["coverage"]["rules"])
