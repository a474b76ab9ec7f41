"""`up` and its commands on the backends whose hosts are not on this machine, with a driver whose files are lent."""

import subprocess

import pytest

from mountproof.hosts import paths
from tests.hosts.docker.engines import any_engine
from tests.hosts.ssh.servers import start_ssh_servers

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads, pytest.mark.slow]

DRIVER = f"""#!{paths.BUNDLE}/bin/sh
exec {paths.PYTHON} -m mountproof_plugin serve --store "$MOUNTPROOF_SHARED" --node "$MOUNTPROOF_NODE" --type monolith
"""
SCENARIO = "plugin: {command: [./driver]}\nvolumes: {data: {}}\njobs: {web: {volumes: [data]}}\nsteps: [run: web]\n"


@pytest.fixture(params=["docker", "ssh"])
def backend(request, user):
    """Yields the flags that choose the backend."""
    if request.param == "docker":
        with any_engine() as engine:
            user.options["env"]["DOCKER_HOST"] = engine.address
            yield ["--backend", "docker"]
    else:
        with start_ssh_servers() as servers:
            home = servers.new_home()
            user.options["env"] |= servers.environment(home)
            yield ["--backend", "ssh", "--inventory", servers.inventory(home)]


def test_a_cluster_is_looked_at_changed_and_judged(user, backend):
    (user.folder / "driver").write_text(DRIVER)
    (user.folder / "driver").chmod(0o755)
    (user.folder / "own.yaml").write_text(SCENARIO)
    assert backend[1] in user("doctor", *backend)
    user("up", "own.yaml", "--nomad", "1.9.7", "--source", "conda-forge", *backend, "--out", "out")
    assert "← default/data" in user("tree")
    assert "per-alloc" in user("shell", "client-1", "--", "ls")
    with subprocess.Popen(user.argv("logs", "-f", "plugin"), stdout=subprocess.PIPE, text=True, **user.options) as logs:
        try:
            user("nomad", "--", "job", "stop", "-detach", "web")
            assert any("NodeUnstageVolume" in line for line in logs.stdout)
        finally:
            logs.terminate()
    assert "no finding" in user("upgrade", "client-1", "1.11.3")
    assert "no finding" in user("check")
    user("down")
    assert user.case("out")["verdict"] == "pass"
