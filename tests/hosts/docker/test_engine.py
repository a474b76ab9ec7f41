"""Engines that can't be used."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from docker.context import ContextAPI

from mountproof.errors import BadInput
from mountproof.hosts import fetch_backend, open_backend
from mountproof.hosts.docker.address import find_engine
from mountproof.hosts.docker.engine import why_unsupported

SUPPORTED = {"OSType": "linux", "Architecture": "x86_64", "SecurityOptions": ["name=seccomp,profile=builtin"]}


@pytest.fixture
def no_engine(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # Short enough for a socket's path.
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/docker.sock")
        yield Path(folder, "docker.sock")


def test_a_missing_socket_is_named(no_engine):
    with pytest.raises(BadInput, match=rf"no Docker engine answers at unix://{no_engine} \(No such file.*Start one"):
        open_backend("docker")


def test_a_closed_port_is_named(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with pytest.raises(BadInput, match=r"no Docker engine answers at tcp://127.*Connection refused"):
            open_backend("docker")


def test_an_engine_that_never_answers_is_given_up(no_engine, monkeypatch):
    monkeypatch.setattr("mountproof.hosts.docker.engine._CONNECT_TIMEOUT", 0.2)
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(no_engine))
        silent.listen()
        with pytest.raises(BadInput, match=r"no Docker engine answers.*timed out"):
            open_backend("docker")


def test_docker_context_comes_before_the_current_context(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"currentContext": "current"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.delenv("DOCKER_CONTEXT", raising=False)
    for name in ("current", "chosen"):
        ContextAPI.create_context(name, host=f"unix://{tmp_path}/{name}.sock")
    assert find_engine().url.endswith("/current.sock")
    monkeypatch.setenv("DOCKER_CONTEXT", "chosen")
    assert find_engine().url.endswith("/chosen.sock")
    monkeypatch.setenv("DOCKER_CONTEXT", "mistyped")
    with pytest.raises(BadInput, match="'mistyped', which DOCKER_CONTEXT names, does not exist"):
        find_engine()
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/host.sock")
    assert find_engine().url.endswith("/host.sock")


def test_a_garbled_address_is_named(monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "unxi:///nowhere")
    with pytest.raises(BadInput, match=r"unxi:///nowhere.*protocol"):
        open_backend("docker")


def test_a_socket_without_permission_says_how_to_get_it(no_engine):
    code = (
        "import os, mountproof.hosts.docker.backend, mountproof.hosts as hosts;"
        "os.geteuid() or os.setuid(65534); hosts.open_backend('docker')"
    )
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(no_engine))
        no_engine.chmod(0)
        home = {**os.environ, "HOME": "/nonexistent"}
        result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=home, cwd="/")
    last = result.stderr.splitlines()[-1]
    assert last.startswith("mountproof.errors.BadInput: you have no permission on the Docker socket")
    assert "usermod -aG docker" in last


@pytest.mark.parametrize(
    ("info", "api", "words"),
    [
        ({"SecurityOptions": ["name=seccomp,profile=builtin", "name=rootless"]}, "1.47", "is rootless"),
        ({"OSType": "windows"}, "1.47", "Switch it to Linux containers"),
        ({"ServerVersion": "19.03.8"}, "1.40", "19.03.8. Upgrade it"),
        ({"Architecture": "s390x"}, "1.47", "runs on s390x"),
    ],
)
def test_an_unsupported_engine_is_told_from_a_supported_one(info, api, words):
    assert words in why_unsupported(SUPPORTED | info, api)
    assert why_unsupported(SUPPORTED, "1.41") is None


def test_auto_with_neither_root_nor_an_engine_gives_both_ways(no_engine, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    with pytest.raises(BadInput, match=r"Either way.*\n- .*needs root.*sudo.*\n- no Docker engine.*Start one"):
        open_backend("auto")


@pytest.mark.root
def test_auto_as_root_is_namespaces_and_says_so(no_engine):
    said = []
    assert open_backend("auto", say=said.append).name == "namespaces"
    assert said == ["using the namespaces backend"]


def test_auto_with_an_image_is_docker(no_engine):
    with pytest.raises(BadInput, match=r"^no Docker engine"):
        open_backend("auto", image="debian")


@pytest.mark.parametrize(("option", "value"), [("inventory", Path("machines.yaml")), ("image", "")])
def test_an_option_that_cannot_be_used_is_refused(no_engine, option, value):
    with pytest.raises(BadInput, match=f"^--{option} is "):
        open_backend("docker", **{option: value})


@pytest.mark.downloads
def test_fetch_needs_no_engine(no_engine, monkeypatch):
    from mountproof.hosts.bundle import runtime

    fetch_backend("docker", architecture="amd64")
    monkeypatch.delattr(runtime, "_fetch_packages")
    assert (runtime.runtime_layer("amd64", print).folder / "bin/python3").exists()


def test_nothing_only_for_linux_is_imported():
    code = "import sys, mountproof.hosts.docker.backend, mountproof.runner.docker_engine; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mountproof.hosts.inside.kernel", "mountproof.hosts.inside.netlink"} & set(modules)
