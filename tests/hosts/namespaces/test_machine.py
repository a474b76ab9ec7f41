"""The namespaces backend leaves nothing behind on the machine that it runs on."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from mountproof.build import Build
from mountproof.errors import BadInput, HarnessError
from mountproof.hosts import paths
from mountproof.hosts.inside.scratch import sweep
from mountproof.hosts.interface import HostSpec
from mountproof.hosts.namespaces.backend import NamespacesBackend, why_unavailable
from tests.hosts.waiting import until

pytestmark = [pytest.mark.root, pytest.mark.downloads]

NODES = [HostSpec("server-1", "server"), HostSpec("client-1", "client")]

# Like an agent, this program makes a mount and puts a task in a cgroup of its own. It leaves the task frozen.
BUSY = f"""
import ctypes, os, pathlib, subprocess
os.mkdir("{paths.DISK}/volume")
assert ctypes.CDLL(None).mount(b"{paths.STORE}", b"{paths.DISK}/volume", None, 4096, None) == 0
v1 = os.path.isdir("/sys/fs/cgroup/freezer")
cgroup = pathlib.Path("/sys/fs/cgroup", "freezer" if v1 else "", "nomad/task")
cgroup.mkdir(parents=True)
task = subprocess.Popen(["sleep", "1000"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
(cgroup / "cgroup.procs").write_text(str(task.pid))
(cgroup / ("freezer.state" if v1 else "cgroup.freeze")).write_text("FROZEN" if v1 else "1")
"""

HARNESS = f"""
import sys
from mountproof.hosts.interface import HostSpec
from mountproof.hosts.namespaces.backend import NamespacesBackend
backend = NamespacesBackend(lambda line: None, sys.argv[1])
network = backend.start({NODES!r}, [])
print(network.hosts["client-1"].run(["python3", "-c", {BUSY!r}]).status, flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def possible():
    if (problem := why_unavailable()) and os.environ.get("CI") != "true":
        pytest.skip(problem)


@pytest.fixture
def local(tmp_path):
    with closing(NamespacesBackend(print, str(tmp_path))) as backend:
        yield backend


@contextmanager
def harness(scratch):
    argv = [sys.executable, "-c", HARNESS, str(scratch)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout.readline() == b"0\n"
        yield process


def processes(file, text):
    found = []
    for path in Path("/proc").glob(f"[0-9]*/{file}"):
        with suppress(OSError):
            if text in path.read_text(errors="replace") and (path.parent / "cmdline").read_bytes():
                found.append(int(path.parent.name))
    return found


def traces(folder):
    """List all that the machine has of the cluster with this scratch folder."""
    found = {
        "folder": folder.exists(),
        "cgroups": [top for top, _, _ in os.walk("/sys/fs/cgroup") if folder.name in top],
        "processes": processes("cgroup", folder.name),
        "mounts": processes("mountinfo", folder.name),
    }
    return {kind for kind, some in found.items() if some}


def live_cluster(scratch):
    (folder,) = scratch.iterdir()
    assert traces(folder) == {"folder", "cgroups", "processes", "mounts"}
    return folder


def supervisor_of(process):
    (starter,) = processes("status", f"\nPPid:\t{process.pid}\n")
    (supervisor,) = processes("status", f"\nPPid:\t{starter}\n")
    return supervisor


def test_a_running_cluster_adds_no_mount_and_no_link_and_close_leaves_nothing(local, tmp_path):
    links = socket.if_nameindex()
    network = local.start(NODES, [])
    assert network.hosts["client-1"].run(["python3", "-c", BUSY]).status == 0
    folder = live_cluster(tmp_path)
    assert folder.name not in Path("/proc/self/mountinfo").read_text()
    assert socket.if_nameindex() == links
    network.close()
    assert traces(folder) == set()


def test_a_reboot_gets_past_a_frozen_task_and_starts_with_no_cgroups(local):
    host = local.start(NODES[1:], []).hosts["client-1"]
    assert host.run(["python3", "-c", BUSY]).status == 0
    host.reboot()
    assert host.run(["rm", "-d", f"{paths.DISK}/volume"]).status == 0
    assert host.run(["python3", "-c", BUSY]).status == 0  # It fails if its cgroup is there already.


def test_kill_9_of_the_harness_and_its_group_leaves_nothing(tmp_path):
    with harness(tmp_path) as process:
        folder, supervisor = live_cluster(tmp_path), supervisor_of(process)
        os.killpg(process.pid, signal.SIGKILL)
    until(lambda: supervisor not in processes("comm", "supervisor"), "the supervisor to end")
    assert traces(folder) == set()


def test_sigterm_of_the_supervisor_leaves_nothing(tmp_path):
    with harness(tmp_path) as process:
        folder = live_cluster(tmp_path)
        os.kill(supervisor_of(process), signal.SIGTERM)
        until(lambda: not traces(folder), "the cluster to go")


def test_what_a_killed_supervisor_leaves_is_swept_but_a_live_cluster_is_not(tmp_path):
    with harness(tmp_path) as process:
        folder = live_cluster(tmp_path)
        assert sweep(str(tmp_path)) == []
        live_cluster(tmp_path)
        os.kill(supervisor_of(process), signal.SIGKILL)
        assert until(NamespacesBackend(print, str(tmp_path)).sweep, "the sweep") == [str(folder)]
    assert traces(folder) == set()


def test_a_start_that_fails_names_the_cause_and_leaves_nothing(local, tmp_path):
    missing = Build("1.9.7", "0" * 64, "path", "gone", tmp_path / "gone")
    with pytest.raises(HarnessError, match=r"No such file.*gone"):
        local.start(NODES, [missing])
    assert list(tmp_path.iterdir()) == []


def test_a_machine_that_cannot_make_a_host_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match=r"can't make a host.*No such file.*missing"):
        NamespacesBackend(print, str(tmp_path / "missing")).prepare([])


@pytest.mark.parametrize("names", [["../up"], ["twin", "twin"]])
def test_a_name_that_cannot_be_a_folder_of_its_own_is_refused(local, names):
    with pytest.raises(HarnessError, match=names[0]):
        local.start([HostSpec(name, "client") for name in names], [])


def test_hosts_share_no_namespace_with_the_machine_or_each_other(local):
    hosts = local.start(NODES, []).hosts.values()
    for kind in ("net", "mnt", "pid", "uts", "ipc", "cgroup"):
        code = f"import os; print(os.readlink('/proc/self/ns/{kind}'), end='')"
        theirs = [host.run(["python3", "-c", code]).stdout for host in hosts]
        assert all(theirs)
        assert len({*theirs, str(Path(f"/proc/self/ns/{kind}").readlink())}) == 3


def test_a_host_sees_the_machines_programs_read_only_and_none_of_its_state(local):
    host = local.start(NODES[1:], []).hosts["client-1"]
    assert host.read("/etc/passwd") == Path("/etc/passwd").read_bytes()
    assert host.run(["/usr/bin/env", "true"]).status == 0
    options = {fields[4]: fields[5].split(",") for fields in map(str.split, host.mountinfo().splitlines())}
    assert all("ro" in options[point] for point in ("/usr", "/.etc", paths.BUNDLE, paths.CODE))
    assert host.run(["ls", "-A", "/var/run/"]).stdout == "mountproof\n"
    assert host.folders("/var") == ["lib", "log", "tmp"]
    assert not {"home", "mnt", "opt", "srv"} & set(host.run(["ls", "/"]).stdout.split())
