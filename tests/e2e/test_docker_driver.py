"""Nomad's docker task driver, with an engine inside the client's host."""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from mountproof.errors import HarnessError
from mountproof.hosts import open_backend, paths
from mountproof.hosts.interface import HostSpec
from mountproof.runner.docker_engine import start_engine
from tests.histories import scenario
from tests.hosts.docker.engines import base_image, own_engine, skip_or_fail, why_no_own_engine

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

REBOOT = """
description: The engine is back after a reboot.
cluster: {driver: docker}
volumes:
  data: {access: single-node-writer}
jobs:
  web: {volumes: [data]}
steps:
  - reboot: client-1
  - run: web
  - expect_claims: {data: 1}
"""


def verdicts(out, *arguments, **env):
    argv = [sys.executable, "-m", "mountproof", "run", *arguments, "--out", out]
    result = subprocess.run(argv, env=os.environ | env, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    return [case["verdict"] for case in json.loads((out / "results.json").read_text())["cases"]]


def files_of_an_engine():
    """This machine's own, with their libraries."""
    names = ("dockerd", "containerd", "containerd-shim-runc-v2", "runc")
    programs = [shutil.which(name, path=paths.PATH) for name in names]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    libraries = [Path(each) for each in re.findall(r"(/\S+) \(0x", linked)]
    libc = next(each.parent for each in libraries if each.name == "libc.so.6")
    for name in ("dl", "m", "pthread", "resolv", "rt", "util"):
        libraries += libc.glob(f"lib{name}.so.*")
    return {str(each): Path(each) for each in (*programs, *libraries, "/etc/passwd", "/etc/group")}


def test_a_task_in_a_container_keeps_its_volume_through_an_upgrade(tmp_path):
    if reason := why_no_own_engine():
        skip_or_fail(reason)
    versions = ["--from", "1.9.7", "--to", "1.11.3", "--order", "client-first"]
    assert verdicts(tmp_path / "out", "docker-driver", *versions, "--backend", "namespaces") == ["pass"]


def test_an_engine_that_will_not_start_is_an_error_with_its_own_words():
    if reason := why_no_own_engine():
        skip_or_fail(reason)
    with closing(open_backend("namespaces")) as backend:
        host = backend.start([HostSpec("client-1", "client", engine=True)], []).hosts["client-1"]
        host.write(f"{paths.DISK}/engine", b"a file where its folder should be")
        with pytest.raises(HarnessError, match=r"engine on client-1 would not start: .*disk/engine"):
            start_engine(host, scenario("steps: [run: web]"), 1, logging.getLogger())


def test_the_engine_of_the_users_image_runs_tasks_even_after_a_reboot(tmp_path):
    file = tmp_path / "reboot.yaml"
    file.write_text(REBOOT)
    with own_engine() as engine, base_image(engine, files_of_an_engine()) as image:
        found = verdicts(tmp_path / "out", file, "--nomad", "1.9.7", "--image", image, DOCKER_HOST=engine.address)
        assert (found, engine.resources()) == (["pass"], [])
