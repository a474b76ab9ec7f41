"""`mountproof qualify`, as a user calls it, on real Nomad."""

import json
import subprocess
import sys

import pytest

from mountproof.releases import Releases
from mountproof.scenario.load import catalogue

pytestmark = [pytest.mark.root, pytest.mark.downloads]


def qualify(folder, *arguments):
    command = [sys.executable, "-m", "mountproof", "qualify", "--backend", "namespaces", "--source", "conda-forge"]
    return subprocess.run([*command, "--out", "out", *arguments], cwd=folder, capture_output=True, text=True)


@pytest.mark.cluster
def test_an_upgrade_that_brings_a_known_bug_is_not_qualified(tmp_path):
    done = qualify(tmp_path, "1.6.3", "--from", "1.5.6", "unstage-after-restart")

    assert done.returncode == 1, done.stdout + done.stderr
    assert done.stdout.startswith("DON'T GO  1.5.6 to 1.6.3: 1 known bug brought\n\nThis stands in the way.\n  25813  ")
    saved = json.loads((tmp_path / "out/qualification.json").read_text())
    assert (saved["format"], saved["exit_status"], saved["gaps"]) == (1, 1, [])
    assert "NOT QUALIFIED  1.6.3 from 1.5.6" in (tmp_path / "out/report.html").read_text()


@pytest.mark.cluster
def test_a_binary_is_qualified_from_the_releases_before_it(tmp_path):
    binary = Releases(source="conda-forge").resolve("1.9.7")

    done = qualify(tmp_path, str(binary.path), "staging-collision", "--verbose")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "Bugs that it fixes: 1\n  18741: " in done.stdout
    assert f"1.9.7 from the file {binary.path}, SHA-256 {binary.sha256}" in " ".join(done.stdout.split())
    assert "1.7.7  from conda-forge" in done.stdout


SHARED = """
volumes: {shared: {access: multi-node-multi-writer}}
jobs: {a: {volumes: [shared]}, b: {file: b.hcl}}
steps: [run: a, run: b]
upgraded: [stop: a]
"""
JOB_FILE = """
job "b" {
  group "b" {
    volume "shared" {
      type            = "csi"
      source          = "shared"
      access_mode     = "multi-node-multi-writer"
      attachment_mode = "file-system"
    }
    task "b" {
      driver = "exec"
      config {
        command = "/bin/sleep"
        args    = ["1000"]
      }
      volume_mount {
        volume      = "shared"
        destination = "/data"
      }
    }
  }
}
"""


@pytest.mark.cluster
@pytest.mark.slow
def test_damage_to_a_users_job_counts_against_the_upgrade_on_a_larger_cluster_too(tmp_path):
    for name, text in {"shared.yaml": SHARED, "b.hcl": JOB_FILE, "site.yaml": "cluster: {clients: 2}"}.items():
        (tmp_path / name).write_text(text)

    done = qualify(tmp_path, "1.11.3", "--from", "1.9.7", "shared.yaml", "--profile", "site.yaml", "--jobs", "2")

    assert done.returncode == 1, done.stdout + done.stderr
    saved = json.loads((tmp_path / "out/qualification.json").read_text())
    assert [(item["obstacle"], item["bug"]) for item in saved["items"]] == [("damage", "25813")]
    assert done.stdout.startswith("GO IF YOU DRAIN")
    assert [each["recommended"] for each in saved["procedures"]] == ["drain"]
    assert "Damage that upgrading does to running jobs" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1.7.7", "--from", "v1.7.7", "staging-collision"], "the candidate's own binary"),
        (["1.7.7", "staging-collision", "staging-collision.yaml"], "2 scenarios are called `staging-collision`"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_anything_is_written(tmp_path, arguments, message):
    (tmp_path / "staging-collision.yaml").write_bytes(catalogue()["staging-collision"].read_bytes())
    done = qualify(tmp_path, *arguments)
    assert done.returncode == 2
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.cluster
@pytest.mark.slow
def test_a_baseline_spares_the_origin_and_fail_fast_spares_the_rest(tmp_path):
    first = qualify(tmp_path, "1.9.7", "--from", "1.7.7", "staging-collision")
    assert "staging paths gained the namespace" in (tmp_path / "out/summary.md").read_text(), (
        first.stdout + first.stderr
    )
    (tmp_path / "out").rename(tmp_path / "earlier")

    second = qualify(tmp_path, "1.9.7", "--from", "1.7.7", "staging-collision", "--baseline", "earlier")
    cases = json.loads((tmp_path / "out/results.json").read_text())["cases"]
    assert {case["dir"]: case["reused"] for case in cases} == {
        "staging-collision/1.7.7": True,
        "staging-collision/1.9.7": False,
        "staging-collision/server-1.9.7-client-1.7.7": False,
    }
    assert second.stdout == first.stdout

    names = ["unstage-after-restart", "single-reader"]
    third = qualify(tmp_path, "1.6.3", "--from", "1.5.6", *names, "--fail-fast", "--jobs", "1")
    assert (third.returncode, "--fail-fast left 7 cases with no result" in third.stderr) == (1, True), third.stdout


@pytest.mark.cluster
@pytest.mark.slow
def test_shards_a_budget_and_failed_add_up_to_one_qualification(tmp_path):
    def times(folder):
        return {each["dir"]: each["seconds"] for each in json.loads((folder / "results.json").read_text())["cases"]}

    asked = ["1.9.7", "--from", "1.7.7", "staging-collision", "volume-name-collision", "--jobs", "2"]
    cut = qualify(tmp_path, *asked, "--shard", "1/2", "--budget", "5s")
    assert "1 left out by --budget" in cut.stdout, cut.stdout + cut.stderr
    before = times(tmp_path / "out")
    finished = qualify(tmp_path, *asked, "--shard", "1/2", "--failed")
    assert "--failed kept 2 cases" in finished.stderr, finished.stdout + finished.stderr
    assert times(tmp_path / "out").items() > before.items()
    (tmp_path / "out").rename(tmp_path / "first")
    assert qualify(tmp_path, *asked, "--shard", "2/2").returncode == 0

    command = [sys.executable, "-m", "mountproof", "report", "first", "out", "--out", "all", "--verbose"]
    merged = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert merged.returncode == 0, merged.stdout + merged.stderr
    assert "Bugs that it fixes: 1\n  18741: " in merged.stdout
    assert "Bugs that stay: 1\n  20530: " in merged.stdout
    assert len(times(tmp_path / "all")) == 6
