"""The plugin as a privileged Docker task: the fake one, and one from an image, which the fake one plays."""

import gzip
import hashlib
import json
import os
import subprocess
import sys

import pytest

from mountproof.architectures import this_architecture
from mountproof.hosts import paths
from mountproof.nomad.containers import python_in_any_image
from tests.hosts.docker.engines import any_engine, docker_26
from tests.hosts.test_oci import oci_archive, tar_of

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

# The image has no shell and no C library. Each start of the driver prints its version.
DRIVER = """
import os, runpy, sys
print("version", open("/version").read(), open(sys.argv.pop()).read() if "/" in sys.argv[-1] else "", flush=True)
sys.argv[1:] = ["serve", "--store", os.environ["MOUNTPROOF_SHARED"], *sys.argv[1:]]
runpy.run_module("mountproof_plugin", run_name="__main__")
"""
JOB = """
job "plugin" {
  group "plugin" {
    task "plugin" {
      driver = "docker"
      config {
        image = "example/driver:1"
        args  = ["--node=${node.unique.id}", "--type=monolith", "${NOMAD_TASK_DIR}/settings"]
      }
      template {
        data        = "on {{ env \\"node.unique.name\\" }}"
        destination = "local/settings"
      }
      csi_plugin {
        id   = "theirs"
        type = "monolith"
      }
    }
  }
}
"""
WEB = "volumes: {data: {}}\njobs: {web: {volumes: [data]}}\nteardown: true\n"


def image_parts(version, architecture=None):
    layer = tar_of({"version": version.encode(), "driver.py": DRIVER.encode()})
    config = {
        "os": "linux",
        "architecture": architecture or this_architecture(),
        "config": {"Entrypoint": [*python_in_any_image(this_architecture()), "/driver.py"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    return json.dumps(config).encode(), layer


def save_image(path, version, architecture=None):
    config, layer = image_parts(version, architecture)
    manifest = [{"Config": "config.json", "Layers": ["layer.tar"], "RepoTags": [f"example/driver:{version}"]}]
    path.write_bytes(
        tar_of({"config.json": config, "manifest.json": json.dumps(manifest).encode(), "layer.tar": layer})
    )


def run(folder, text):
    (folder / "mine.yaml").write_text(WEB + text)
    argv = [sys.executable, "-m", "mountproof", "run", "mine.yaml", "--nomad", "1.11.3", "--out", "out"]
    env = os.environ | {"MOUNTPROOF_DOCKER_ENGINE": docker_26()}
    flags = ["--backend", "namespaces", "--source", "conda-forge"]
    done = subprocess.run([*argv, *flags], cwd=folder, env=env, capture_output=True, text=True, timeout=900)
    (case,) = json.loads((folder / "out/results.json").read_text())["cases"]
    return case, done.stdout + done.stderr


@pytest.mark.slow
def test_the_container_lives_through_a_restart_and_gets_its_mounts_again_when_it_is_killed(tmp_path):
    steps = "steps: [run: web, restart: client-1, kill_plugin: client-1, stop: web, run: web]"
    case, output = run(tmp_path, f"plugin: {{runtime: docker}}\n{steps}")
    assert case["verdict"] == "pass", output
    job = (tmp_path / "out" / case["dir"] / "jobs/default/mountproof-monolith.nomad.hcl").read_text()
    assert "privileged   = true" in job
    assert paths.STORE in job


def test_a_driver_from_its_own_job_and_image_is_upgraded_under_a_mount(tmp_path):
    (tmp_path / "plugin.nomad.hcl").write_text(JOB)
    for version in ("1", "2"):
        save_image(tmp_path / f"{version}.tar", version)
    steps = "steps: [run: web, {upgrade_plugin: all, image: 2.tar}, stop: web, run: web]"
    case, output = run(tmp_path, f"plugin: {{jobs: plugin.nomad.hcl, image: 1.tar}}\n{steps}")
    assert case["verdict"] == "pass", output
    starts = (tmp_path / "out" / case["dir"] / "logs/client-1.driver.log").read_text().splitlines()
    assert list(dict.fromkeys(starts)) == ["version 1 on client-1", "version 2 on client-1"]


@pytest.mark.slow
def test_a_driver_runs_from_an_archive_in_the_oci_layout(tmp_path):
    (tmp_path / "plugin.nomad.hcl").write_text(JOB)
    config, layer = image_parts("1")
    (tmp_path / "oci.tar").write_bytes(oci_archive({this_architecture(): (config, gzip.compress(layer))}))
    case, output = run(tmp_path, "plugin: {jobs: plugin.nomad.hcl, image: oci.tar}\nsteps: [run: web]")
    assert case["verdict"] == "pass", output


@pytest.mark.slow
def test_a_driver_runs_from_an_image_on_the_users_engine(tmp_path, monkeypatch):
    (tmp_path / "plugin.nomad.hcl").write_text(JOB)
    save_image(tmp_path / "1.tar", "1")
    with any_engine() as engine, engine.api() as api:
        list(api.load_image((tmp_path / "1.tar").read_bytes()))
        monkeypatch.setenv("DOCKER_HOST", engine.address)
        case, output = run(tmp_path, "plugin: {jobs: plugin.nomad.hcl}\nsteps: [run: web]")
    assert case["verdict"] == "pass", output


def test_an_image_for_another_architecture_is_unsupported(tmp_path):
    save_image(tmp_path / "other.tar", "1", "s390x")
    case, output = run(tmp_path, "plugin: {image: other.tar}\nsteps: [run: web]")
    assert case["verdict"] == "unsupported", output
    assert "is for linux/s390x" in case["reason"]
