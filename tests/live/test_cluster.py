"""The commands, as a user runs them, on real Nomad. Three clusters in all."""

import json
import logging
import os
import re
import shlex
import shutil
import signal
import socket
import ssl
import struct
import subprocess
import urllib.request
from pathlib import Path

import pytest

from mountproof.releases import Releases
from mountproof.runner.waiting import wait_until

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

OWN = Path(__file__).parent / "own" / "own.yaml"
HERE = ("--backend", "namespaces", "--source", "conda-forge")


def test_own_files_stay_up_take_a_new_binary_and_leave_no_secret(user):
    shown = user("up", OWN, "--nomad", "1.9.7", "--until", "last-request", "--out", "out", *HERE)
    assert "UP  own  after step 8" in shown
    assert re.search(r"per-alloc/\w{8}/db/\S+ +← team/db +team/db", user("tree"))
    assert "hello SECRET-in-a-job-file" in user("shell", "client-1", stdin="cat per-alloc/*/db/*/note")
    assert "Nomad agent started" in user("logs", "client-1")
    assert "ControllerExpandVolume" in user("logs", "plugin")
    assert "old" in user("nomad", "--", "volume", "status")
    assert "42\r\n" in user.on_a_terminal("shell", "client-1", typing=b"echo $((6*7)); exit\n", after=b"client-1:")

    env = dict(re.findall(r"export (\w+)=(.*);", user("env")))
    assert env["NOMAD_ADDR"].startswith("https://127.0.0.1:")
    tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=env["NOMAD_CACERT"]))

    def get(path):
        request = urllib.request.Request(env["NOMAD_ADDR"] + path, headers={"X-Nomad-Token": env["NOMAD_TOKEN"]})
        with urllib.request.build_opener(urllib.request.ProxyHandler({}), tls).open(request) as answer:
            return json.load(answer)

    tokens = [get(f"/v1/acl/token/{each['AccessorID']}")["SecretID"] for each in get("/v1/acl/tokens")]
    assert len(tokens) == 3

    shutil.copy(Releases(source="conda-forge").resolve("1.11.3").path, user.folder / "built")
    assert "no finding" in user("upgrade", "client-1", "./built")
    assert [node["Version"] for node in get("/v1/nodes")] == ["1.11.3"]
    # What a person stops after an upgrade is not damage that the upgrade did.
    user("nomad", "--", "job", "stop", "-detach", "-namespace", "team", "db")
    wait_until("the mounts to go", lambda: "←" not in user("tree"), 60, logging.getLogger())

    assert user("down").startswith("PASS  own")
    assert not list(user.registry.iterdir())
    case = user.case("out")
    assert [build["source"] for build in case["builds"]] == ["conda-forge", "path"]
    again = shlex.split(case["again"])
    assert again[3:7] == ["--from", "1.9.7", "--to", "./built"]
    assert "upgrade: client-1" in Path(again[2]).read_text()
    saved = {path: path.read_text() for path in (user.folder / "out").rglob("*") if path.is_file()}
    assert {"history.jsonl", "plan.txt", "client-1.1.hcl", "db.nomad.hcl"} <= {path.name for path in saved}
    assert [(path, each) for path in saved for each in ("SECRET-", "5ec2e700", *tokens) if each in saved[path]] == []
    user("recheck", "out", "--out", "again")
    assert (user.case("again")["verdict"], user.case("again")["findings"]) == ("pass", [])


def test_a_paused_run_beside_a_cluster_whose_owner_is_killed(user):
    arguments = ("run", "staging-collision", "--nomad", "1.7.7", "--expect-fixed", "18741", "--pause-on-failure")
    with subprocess.Popen(user.argv(*arguments, "--out", "run", *HERE), stdout=subprocess.PIPE, **user.options) as run:
        try:
            assert run.stdout.readline() == b"UP  staging-collision  after step 2\n"
            assert "✗ wrong volume" in user("tree")

            user("up", "staging-collision", "--nomad", "1.7.7", "--until", "0", "--out", "up", *HERE)
            assert "--cluster staging-collision-2" in user("tree", status=2)
            assert "←" not in user("tree", "--cluster", "staging-collision-2")
            os.kill(_owner(user.registry / "staging-collision-2" / "socket"), signal.SIGKILL)
            wait_until(
                "its entry to go", lambda: "✗ wrong volume" in user("tree", status=None), 60, logging.getLogger()
            )
            assert [entry.name for entry in user.registry.iterdir()] == ["staging-collision"]

            user("down")
            run.communicate(timeout=120)
        finally:
            run.terminate()
    assert run.returncode == 1
    assert user.case("run")["verdict"] == "fail"
    assert "paused after step 2 of 5" in user.case("run")["reason"]
    assert "no cluster is up" in user("down", status=2)


def _owner(path):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        return struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
