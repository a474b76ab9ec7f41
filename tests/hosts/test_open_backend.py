import subprocess
import sys
from pathlib import Path

import pytest

from mountproof.errors import BadInput
from mountproof.hosts import fetch_backend, open_backend, paths


def test_an_unknown_backend_lists_the_known():
    with pytest.raises(BadInput, match=r"'namespace'.*auto, namespaces"):
        open_backend("namespace")


def test_an_unknown_architecture_lists_the_known():
    with pytest.raises(BadInput, match=r"'riscv64'.*amd64, arm64"):
        fetch_backend("namespaces", architecture="riscv64")


def test_without_root_the_message_says_what_to_do(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    with pytest.raises(BadInput, match=r"needs root.*sudo"):
        open_backend("namespaces")


def test_on_a_mac_the_message_says_what_to_do(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(BadInput, match=r"needs Linux.*--backend docker"):
        open_backend("namespaces")


@pytest.mark.parametrize(("option", "value"), [("inventory", Path("machines.yaml")), ("image", "debian")])
def test_another_backends_option_is_not_silently_ignored(option, value):
    with pytest.raises(BadInput, match=f"--{option} is for --backend"):
        open_backend("namespaces", **{option: value})


def test_nothing_heavy_or_only_for_linux_is_imported():
    code = "import sys, mountproof.hosts.namespaces.backend; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"rattler", "mountproof.hosts.inside.kernel", "mountproof.hosts.inside.netlink"} & set(modules)


def test_the_data_folder_leaves_room_for_the_plugins_socket_path():
    assert len(f"{paths.DISK}/data") <= 42
