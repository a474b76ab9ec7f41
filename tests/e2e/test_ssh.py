"""Real cases over SSH, from the command line: on two machines, of which one is behind a jump host."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from mountproof.releases import Releases
from tests.hosts.ssh.servers import cgroups_of, start_ssh_servers
from tests.hosts.waiting import until

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

RESIDENT = """
bind_addr = "127.0.0.1"
advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}
disable_update_check = true
consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
server {
  enabled          = true
  bootstrap_expect = 1
}
"""


@pytest.fixture
def servers():
    with start_ssh_servers() as servers:
        yield servers


@contextmanager
def mountproof(servers, *arguments, entries=None):
    home = servers.new_home()
    argv = [sys.executable, "-m", "mountproof", *arguments, "--backend", "ssh", "--inventory"]
    argv += [servers.inventory(home, entries), "--out", servers.folder / "results"]
    env = os.environ | servers.environment(home)
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def resident_nomad(machine, folder):
    """The machine's own server, on the usual ports. Yields a way to ask it for its nodes and its peers."""
    nomad = ["nsenter", f"--net=/proc/{machine.pid}/ns/net", Releases().resolve("1.9.7").path]
    (folder / "agent.hcl").write_text(RESIDENT)
    argv = [*nomad, "agent", "-config", folder / "agent.hcl", "-data-dir", folder / "data"]

    def ask():
        calls = [[*nomad, "operator", "api", f"/v1/{path}"] for path in ("nodes", "jobs", "status/peers")]
        return [subprocess.run(call, capture_output=True, text=True, env=env).stdout.strip() for call in calls]

    env = {"PATH": os.environ["PATH"]}
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, env=env) as agent:
        try:
            yield ask
        finally:
            agent.kill()


def cases_of(servers):
    return json.loads((servers.folder / "results/results.json").read_text())["cases"]


def assert_nothing_is_left(servers, clusters):
    assert clusters
    for machine in servers.machines:
        until(lambda: not machine.processes(), "the machine's processes to end")  # noqa: B023
        assert machine.clusters() == []
    assert cgroups_of(clusters) == []


@pytest.mark.parametrize("upgrade", ["live-upgrade", pytest.param("claim-handover", marks=pytest.mark.slow)])
def test_the_verdicts_are_right_on_both_machines_and_they_are_left_as_they_were(servers, tmp_path, upgrade):
    mounts = [machine.mounts() for machine in servers.machines]
    scenarios = ("staging-collision", upgrade)
    alone = ["[]", "[]", '["127.0.0.1:4647"]']
    with resident_nomad(servers.front, tmp_path) as ask:
        with mountproof(servers, "run", *scenarios, "--from", "1.7.7", "--to", "1.9.7", "--jobs", "4") as run:
            until(lambda: len(servers.back.clusters()) > 1 or run.poll() is not None, "the cases to start", 600)
            clusters = servers.front.clusters() + servers.back.clusters()
            output, _ = run.communicate(timeout=900)
        assert run.returncode == 0, output
        assert ask() == alone
    cases = cases_of(servers)
    assert {(case["scenario"], case["order"] or case["versions"][0]): case["verdict"] for case in cases} == {
        ("staging-collision", "1.7.7"): "known-bug",
        ("staging-collision", "1.9.7"): "pass",
        **{(upgrade, order): "pass" for order in ("client-first", "server-first")},
    }, output
    assert {case["machine"] for case in cases} == {"front", "back"}
    assert_nothing_is_left(servers, clusters)
    assert [machine.mounts() for machine in servers.machines] == mounts


def test_a_connection_lost_in_mid_case_is_an_error_and_no_finding(servers):
    def plugin_runs():
        return any("mountproof_plugin/hand_over.py" in command for command in servers.front.processes().values())

    with mountproof(servers, "run", "staging-collision", "--nomad", "1.7.7", entries=servers.entries[:1]) as run:
        until(lambda: plugin_runs() or run.poll() is not None, "the plugin to start", 600)
        clusters = servers.front.clusters()
        servers.front.signal_sshd(signal.SIGKILL)
        output, _ = run.communicate(timeout=300)
    (case,) = cases_of(servers)
    assert (run.returncode, case["verdict"], case["findings"]) == (3, "error", []), output
    assert f"the SSH connection to 127.0.0.1 port {servers.port} was lost" in case["reason"]
    assert "Traceback" not in output
    assert_nothing_is_left(servers, clusters)


def test_a_machine_that_cannot_be_used_is_exit_2_before_any_case(servers):
    entries = [servers.entries[0], {"host": "careful@back"}]
    with mountproof(servers, "run", "staging-collision", "--nomad", "1.7.7", entries=entries) as run:
        output, _ = run.communicate(timeout=300)
    assert run.returncode == 2
    (line,) = output.splitlines()
    assert "careful@back: sudo wants a password" in line
    assert not (servers.folder / "results").exists()
