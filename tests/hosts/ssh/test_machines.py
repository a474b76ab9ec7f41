"""What the ssh backend puts on a machine, and that nothing but uploads outlasts a run, however it ends."""

import hashlib
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from mountproof.build import Build
from mountproof.errors import BadInput
from mountproof.hosts import paths
from mountproof.hosts.interface import HostLost, HostSpec
from mountproof.hosts.ssh import connection
from tests.hosts.ssh.servers import AWKWARD, cgroups_of, start_ssh_servers
from tests.hosts.waiting import until

pytestmark = [pytest.mark.root, pytest.mark.downloads]

NODES = [HostSpec("client-1", "client")]

HARNESS = f"""
import pathlib, sys
from mountproof.hosts import open_backend
from mountproof.hosts.interface import HostSpec
backend = open_backend("ssh", inventory=pathlib.Path(sys.argv[1]))
for _ in range(2):
    backend.start({NODES!r}, []).hosts["client-1"].spawn(["sleep", "1000"], log="/dev/null")
print("started", flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def servers():
    """These tests get servers of their own, because other tests keep clusters on the session's servers."""
    with start_ssh_servers() as servers:
        yield servers


@pytest.fixture
def both(servers):
    until(lambda: not any(machine.processes() for machine in servers.machines), "the last test's logins to end")
    with closing(servers.open_backend()) as backend:
        yield backend


def build_of(path, text):
    path.write_text(f"#!{paths.BUNDLE}/bin/sh\necho {text}\n")
    return Build("1.9.7", hashlib.sha256(path.read_bytes()).hexdigest(), "path", str(path), path)


def pids(machine, ending):
    return [pid for pid, command in machine.processes().items() if command.endswith(ending)]


@contextmanager
def leaving_nothing(*machines):
    clusters = [name for machine in machines for name in machine.clusters()]
    assert len(clusters) == len(machines)
    assert cgroups_of(clusters)
    yield clusters
    for machine in machines:
        until(lambda: not machine.processes(), "the machine's processes to end")  # noqa: B023
        assert machine.clusters() == []
    assert cgroups_of(clusters) == []


def test_clusters_go_to_both_machines_and_close_leaves_nothing(servers, both):
    mounts = [machine.mounts() for machine in servers.machines]
    assert [both.start(NODES, []).machine for _ in range(2)] == ["front", "back"]
    assert [machine.mounts() for machine in servers.machines] == mounts
    with leaving_nothing(*servers.machines):
        both.close()


def test_a_build_is_uploaded_once_and_again_when_its_copy_is_damaged(servers, tmp_path):
    build = build_of(tmp_path / "it's mine", "whole")

    def uploads():
        said = []
        with closing(servers.open_backend(servers.entries[1:], say=said.append)) as backend:
            backend.prepare([build])
            assert backend.start(NODES, [build]).hosts["client-1"].run([paths.nomad(build.sha256)]).stdout == "whole\n"
        return said

    assert "uploading nomad 1.9.7 to back" in uploads()
    assert uploads() == []
    cache = servers.back.folder / AWKWARD.lstrip("/")
    assert list(cache.parent.iterdir()) == [cache]
    (copy,) = cache.glob("nomad-*/nomad")
    copy.write_text("damaged")
    assert uploads() == ["uploading nomad 1.9.7 (its copy there is damaged) to back"]
    assert not list(cache.glob(".*"))


def test_what_arrives_with_another_hash_is_not_kept(servers, both, tmp_path):
    both.prepare([])
    before = set((servers.front.folder / "var/cache/mountproof").iterdir())
    build = build_of(tmp_path / "nomad", "hashed")
    build.path.write_text("rebuilt since")
    with pytest.raises(BadInput, match=r"front: could not put nomad 1.9.7 .*another SHA-256"):
        both.prepare([build])
    assert set((servers.front.folder / "var/cache/mountproof").iterdir()) == before


def test_a_cache_that_others_can_write_is_refused(servers):
    (servers.front.folder / "var/cache/open").mkdir()
    (servers.front.folder / "var/cache/open").chmod(0o777)
    with (
        closing(servers.open_backend([{**servers.entries[0], "cache": "/var/cache/open"}])) as backend,
        pytest.raises(BadInput, match=r"only root may write to it.*another `cache`"),
    ):
        backend.prepare([])


def test_kill_9_of_the_harness_leaves_nothing(servers):
    home = servers.new_home()
    argv, env = [sys.executable, "-c", HARNESS, servers.inventory(home)], os.environ | servers.environment(home)
    with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as harness:
        assert harness.stdout.readline() == b"started\n"
        assert all(pids(machine, "sleep 1000") for machine in servers.machines)
        with leaving_nothing(*servers.machines):
            harness.kill()


@pytest.mark.parametrize(("how", "message"), [(signal.SIGKILL, "was lost"), (signal.SIGSTOP, "was silent")])
def test_a_jump_host_that_dies_or_freezes_loses_the_host(servers, both, monkeypatch, how, message):
    both.start(NODES, []).close()
    until(lambda: not servers.front.processes(), "the first cluster to go")
    monkeypatch.setattr(connection, "KEEPALIVE_INTERVAL", 0.3)
    host = both.start(NODES, []).hosts["client-1"]
    with ThreadPoolExecutor() as pool, closing(both), leaving_nothing(servers.back):
        waiting = pool.submit(host.run, ["sleep", "1000"], timeout=1000)
        until(lambda: pids(servers.back, "sleep 1000"), "the call")
        servers.front.signal_sshd(how)
        with pytest.raises(HostLost, match=rf"client-1 is gone: the SSH connection .* {message}.*Check the machine"):
            waiting.result(60)
        servers.front.signal_sshd(signal.SIGCONT)


def test_a_machine_that_goes_away_fails_one_start_and_then_gets_no_more(servers, both):
    both.prepare([])
    keys = servers.back.folder / "home/keys"
    keys.rename(keys.with_name("away"))
    try:
        assert both.start(NODES, []).machine == "front"
        with pytest.raises(HostLost, match="back: could not log in"):
            both.start(NODES, [])
        assert both.start(NODES, []).machine == "front"
    finally:
        keys.with_name("away").rename(keys)


def test_sweep_removes_what_a_killed_supervisor_left_and_nothing_live(servers, both):
    live, _ = both.start(NODES, []), both.start(NODES, [])
    assert both.sweep() == []
    cache = servers.front.folder / "var/cache/mountproof"
    for name in ("old", "new"):
        (cache / f".mountproof-upload-{name}").mkdir()
    os.utime(cache / ".mountproof-upload-old", (0, 0))
    with leaving_nothing(servers.back) as (cluster,):
        # The others are sudo, and then each host's init and helper, which are forks of the supervisor.
        until(lambda: len(pids(servers.back, " supervisor")) == 2 + 2 * len(NODES), "the sweep's own supervisor to end")
        os.kill(pids(servers.back, " supervisor")[1], signal.SIGKILL)
        until(lambda: not pids(servers.back, " supervisor"), "the supervisor to end")
        assert both.sweep() == ["front: /var/cache/mountproof/.mountproof-upload-old", f"back: /var/tmp/{cluster}"]
        live.hosts["client-1"].clock()
        both.close()
    (cache / ".mountproof-upload-new").rmdir()
