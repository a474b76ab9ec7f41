"""What the docker backend does beyond the contract, against a real engine."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from mountproof.errors import BadInput
from mountproof.hosts import open_backend, paths
from mountproof.hosts.bundle.runtime import runtime_layer
from mountproof.hosts.docker import network as docker_network
from mountproof.hosts.docker.leftovers import OWNER, RUN, sentinel_labels
from mountproof.hosts.interface import HostLost, HostSpec
from tests.hosts.docker.engines import base_image, own_engine
from tests.hosts.waiting import until

pytestmark = pytest.mark.downloads

NODES = [HostSpec("server-1", "server"), HostSpec("client-1", "client")]

HARNESS = """
import sys
from mountproof.hosts import open_backend
from mountproof.hosts.interface import HostSpec
backend = open_backend("docker")
network = backend.start([HostSpec("server-1", "server"), HostSpec("client-1", "client")], [])
network.hosts["client-1"].spawn(["sleep", "1000"], log="/dev/null")
print(backend._run, flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def docker_host(engine, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", engine.address)


@pytest.fixture
def backend():
    with closing(open_backend("docker")) as backend:
        yield backend


def containers(engine, run):
    with engine.api() as api:
        found = api.containers(all=True, filters={"label": f"{RUN}={run}"})
        return {each["Config"]["Hostname"]: each for each in map(api.inspect_container, found)}


def test_auto_without_root_is_docker_and_says_so(monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    said = []
    with closing(open_backend("auto", say=said.append)) as backend:
        assert (backend.name, said) == ("docker", ["using the docker backend"])


def test_hosts_get_few_rights_and_no_folder_and_all_is_labelled_and_removed(engine, backend):
    before = engine.resources()
    backend.start(NODES, [])
    found = containers(engine, backend._run)
    for name, added in {"server-1": ["NET_ADMIN"], "client-1": ["NET_ADMIN", "SYS_ADMIN", "SYS_PTRACE"]}.items():
        limits = found[name]["HostConfig"]
        assert (limits["Privileged"], [each.removeprefix("CAP_") for each in limits["CapAdd"]]) == (False, added)
        assert {mount["Type"] for mount in found[name]["Mounts"]} == {"volume"}
    assert "apparmor=unconfined" in found["client-1"]["HostConfig"]["SecurityOpt"]
    labelled = engine.resources(f"{RUN}={backend._run}")
    assert len(labelled) == 9  # Two hosts and their disks, a network, a store, and the sentinel with its two volumes.
    if engine.host:  # Others may be using an engine that is not our own.
        assert set(engine.resources()) - set(before) == set(labelled)
    backend.close()
    assert not set(labelled) & set(engine.resources())


def test_the_image_is_built_once(backend):
    backend.prepare([])
    said = []
    with closing(open_backend("docker", say=said.append)) as second:
        second.prepare([])
    assert said == []


def test_a_killed_harness_leaves_no_container_and_clean_takes_the_rest_but_spares_a_live_run(engine, backend):
    live = backend.start(NODES, [])
    kept = engine.resources(f"{RUN}={backend._run}")
    with subprocess.Popen([sys.executable, "-c", HARNESS], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as harness:
        run = harness.stdout.readline().decode().strip()
        assert len(containers(engine, run)) == 3
        harness.kill()
    with engine.api() as api:
        until(lambda: not api.containers(all=True, filters={"label": f"{RUN}={run}"}), "the containers to go")
    clean = [sys.executable, "-m", "mountproof", "clean", "--backend", "docker"]
    lines = subprocess.run(clean, capture_output=True, text=True, check=True).stdout.splitlines()
    assert engine.resources(f"{RUN}={run}") == []
    assert engine.resources(f"{RUN}={backend._run}") == kept
    assert live.hosts["client-1"].run(["sh", "-c", ":"]).status == 0
    if engine.host:
        assert {f"removed network {run}-1", f"removed volume {run}-1-store"} < set(lines)
        assert backend.sweep() == []


def test_the_reaper_removes_what_a_killed_run_leaves_and_spares_a_live_run(engine, backend, monkeypatch):
    """With no registry at hand, a stand-in speaks Ryuk's protocol. MOUNTPROOF_TEST_RYUK names a real static binary."""
    if not engine.host:
        pytest.skip("the reaper is tested only on an engine of the tests' own")
    backend.start(NODES, [])
    kept = engine.resources(f"{RUN}={backend._run}")
    bundle = runtime_layer(backend.architecture, print).folder
    real = os.environ.get("MOUNTPROOF_TEST_RYUK")
    content = {"/ryuk": Path(real or Path(__file__).with_name("ryuk_stand_in.py"))}
    content |= {paths.BUNDLE: bundle, "/lib": bundle / "libc", "/lib64": bundle / "libc"}
    with base_image(engine, content, ["/ryuk"] if real else [paths.PYTHON, "/ryuk"]) as name:
        monkeypatch.setenv("RYUK_CONTAINER_IMAGE", name)
        monkeypatch.setenv("RYUK_RECONNECTION_TIMEOUT", "1s")
        monkeypatch.setenv("TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE", f"{paths.STORE}/{Path(engine.address).name}")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", HARNESS], **pipes) as harness:
            run = harness.stdout.readline().decode().strip()
            with engine.api() as api:
                assert api.inspect_container(f"{run}-reaper")["HostConfig"]["NetworkMode"] == "none"
            harness.kill()
        until(lambda: not engine.resources(f"{RUN}={run}"), "the reaper to remove the run", timeout=90)
    assert engine.resources(f"{RUN}={backend._run}") == kept


def test_closed_containers_hold_no_descriptor(backend):
    """This fails if a release of the SDK changes the private attribute that `Container` closes."""
    backend.start(NODES, []).close()
    before = len(list(Path("/dev/fd").iterdir()))
    closed = [backend.start(NODES[:1], []) for _ in range(4)]
    for network in closed:
        network.close()
    assert len(list(Path("/dev/fd").iterdir())) < before + len(closed)


def test_a_sentinel_that_never_started_is_swept_only_if_its_owner_is_known_to_have_ended(engine, backend):
    if not engine.host:
        pytest.skip("only on Linux can a sweep tell that a process has ended")
    backend.prepare([])
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    here = sentinel_labels("")[OWNER].rpartition("/")[0]
    owners = {"starting": f"{here}/{os.getpid()}", "elsewhere": f"other/{ended.pid}", "killed": f"{here}/{ended.pid}"}
    with engine.api() as api:
        for name, owner in owners.items():
            labels = sentinel_labels(name) | {OWNER: owner}
            api.create_container(backend._shared.image, name=name, entrypoint=[paths.PYTHON], labels=labels)
        assert [each for each in backend.sweep() if each.startswith("container")] == ["container killed"]
        api.remove_container("starting")
        api.remove_container("elsewhere")


def test_the_next_run_sweeps_what_is_ours_and_nothing_else(engine, backend):
    ours, theirs = f"left-{os.urandom(4).hex()}", f"mountproof-{os.urandom(4).hex()}"
    with engine.api() as api:
        api.create_volume(ours, labels={RUN: ours})
        api.create_volume(theirs)
        backend.prepare([])
        left = engine.resources()
        api.remove_volume(theirs)
    assert (ours in left, theirs in left) == (False, True)


def test_a_container_that_is_killed_is_lost_with_the_cause(engine, backend):
    network = backend.start(NODES, [])
    host = network.hosts["client-1"]
    with ThreadPoolExecutor() as pool, engine.api() as api:
        running = pool.submit(host.run, ["sleep", "1000"], timeout=1000)
        api.kill(containers(engine, backend._run)["client-1"]["Id"])
        with pytest.raises(HostLost, match=r"client-1 is gone: its container .* was stopped from outside"):
            running.result(30)
    backend.close()
    assert engine.resources(f"{RUN}={backend._run}") == []


@pytest.mark.root
def test_an_engine_that_dies_is_named_and_nothing_hangs(monkeypatch):
    with own_engine() as engine:
        monkeypatch.setenv("DOCKER_HOST", engine.address)
        with closing(open_backend("docker")) as backend:
            host = backend.start(NODES, []).hosts["client-1"]
            engine.host.signal(int(engine.host.read("/run/docker.pid")), "SIGKILL")
            with pytest.raises(HostLost, match="the connection to the Docker engine broke"):
                host.run(["sleep", "1000"], timeout=1000)
            with pytest.raises(HostLost, match=r"engine at unix://.* did not answer.*mountproof clean"):
                backend.start(NODES, [])


def test_a_cut_link_stays_cut_through_a_reboot(backend):
    host = backend.start(NODES[1:], []).hosts["client-1"]
    host.set_link(up=False)
    host.reboot()
    assert host.read(f"/sys/class/net/{host.interface}/operstate") == b"down\n"


def test_an_engine_that_denies_mounts_is_refused_before_any_case(engine, backend, monkeypatch):
    monkeypatch.setitem(docker_network._PRIVILEGES, "client", {"cap_add": ["NET_ADMIN"]})
    with pytest.raises(BadInput, match=r"could not mount.*CAP_SYS_ADMIN"):
        backend.prepare([])
    assert engine.resources(f"{RUN}={backend._run}") == []


def test_hosts_stand_on_the_users_own_image(engine, backend):
    bundle = runtime_layer(backend.architecture, print).folder
    content = {"/lib": bundle / "libc", "/lib64": bundle / "libc", "/own": bundle / "task/etc/group"}
    with base_image(engine, content) as name, closing(open_backend("docker", image=name)) as own:
        host = own.start(NODES[1:], []).hosts["client-1"]
        assert host.read("/own") == host.read(f"{paths.TASK_ROOT}/etc/group") != b""
        assert host.run(["sh", "-c", "echo $UID"]).stdout == "0\n"
        mounted = {mount["Name"] for mount in containers(engine, own._run)["client-1"]["Mounts"]}
    assert not mounted & set(engine.resources())


def test_an_image_without_glibc_is_refused(engine, tmp_path):
    with (
        base_image(engine, {"/empty": tmp_path}) as name,
        closing(open_backend("docker", image=name)) as backend,
        pytest.raises(BadInput, match=f"--image {name} must have glibc"),
    ):
        backend.prepare([])


@pytest.mark.parametrize("name", ["127.0.0.1:1/absent", "Not a name"])
def test_an_image_that_cannot_be_had_is_refused(name):
    with closing(open_backend("docker", image=name)) as backend, pytest.raises(BadInput, match=f"--image {name}: "):
        backend.prepare([])
