"""`mountproof run`, as a user calls it, on real Nomad."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from mountproof.releases import Releases
from mountproof.scenario.load import catalogue
from tests.hosts.waiting import until

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]

COMMAND = [sys.executable, "-m", "mountproof", "run", "--backend", "namespaces"]


def run(folder, *arguments, **env):
    return subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True, env=os.environ | env)


def cases(folder):
    return json.loads((folder / "mountproof-results/latest/results.json").read_text())["cases"]


def test_two_builds_with_one_version_are_told_apart_and_a_failure_shows_its_tree(tmp_path):
    text = catalogue()["staging-collision"].read_text()
    (tmp_path / "mine.yaml").write_text(text[: text.index("known_bugs:")] + text[text.index("volumes:") :])
    parent, patch = (f"{Releases().resolve(version).path}@1.8.0-dev" for version in ("1.7.7", "1.9.7"))

    done = run(tmp_path, "mine.yaml", "--nomad", parent, "--nomad", patch, SUDO_UID="1234", SUDO_GID="1234")

    assert done.returncode == 1, done.stdout + done.stderr
    failed, passed = cases(tmp_path)
    assert (failed["verdict"], passed["verdict"]) == ("fail", "pass")
    assert failed["versions"] == passed["versions"] == ["1.8.0-dev"]
    assert failed["dir"] != passed["dir"]
    finding = next(each for each in failed["findings"] if each["check"] == "isolation")
    assert (finding["rule"], finding["subject"], finding["step"]) == ("wrong-volume", "team-b/data", 2)
    assert any("← team-a/data   team-b/app  ✗ wrong volume" in line for line in done.stdout.splitlines())
    assert f"again: mountproof run mine.yaml --nomad {parent}" in done.stdout
    results = tmp_path / "mountproof-results"
    folder = results / "latest" / failed["dir"]
    for name in ("plan.txt", "history.jsonl", "journal.jsonl", "logs/client-1.log", "configs/server-1.hcl"):
        assert (folder / name).stat().st_size
    assert {path.lstat().st_uid for path in (results, *results.rglob("*"))} == {1234}


def descendants(pid):
    parents = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(status.parent.name)] = int(status.read_text().rpartition(")")[2].split()[1])
    found = {pid}
    while more := {child for child, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {pid}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_tears_down_and_keeps_the_results_so_far(tmp_path, ending):
    (tmp_path / "skipped.yaml").write_text('requires: {client: "<1"}\nsteps: [gc: force]\n')
    (tmp_path / "long.yaml").write_text("steps: [{expect_plugin: healthy, throughout: 10m}]\n")
    argv = [*COMMAND, "skipped.yaml", "long.yaml", "--nomad", "1.11.3"]
    with subprocess.Popen(argv, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            until((tmp_path / "mountproof-results/latest/long/1.11.3/journal.jsonl").exists, "the plugin", 120)
            started = descendants(process.pid)
        finally:
            process.send_signal(ending)
        output = process.communicate(timeout=60)[0]
    assert process.returncode == 130
    assert "Traceback" not in output
    assert [(case["verdict"], case["reason"]) for case in cases(tmp_path)][1:] == [("error", "interrupted")]
    assert cases(tmp_path)[0]["verdict"] == "skip"
    assert len(started) > 4
    assert [pid for pid in started if Path(f"/proc/{pid}").exists()] == []


def test_an_agent_that_will_not_start_is_an_error_that_names_the_cause(tmp_path):
    (tmp_path / "bad.yaml").write_text("cluster: {config: {server: 'no_such_key = 1'}}\nsteps: [gc: force]\n")
    done = run(tmp_path, "bad.yaml", "--nomad", "1.11.3")
    (case,) = cases(tmp_path)
    assert (done.returncode, case["verdict"], case["findings"]) == (3, "error", [])
    assert "no_such_key" in case["reason"]


def test_faults_and_expectations_tell_one_volumes_creation_from_anothers(tmp_path):
    (tmp_path / "create.yaml").write_text("""
        volumes: {data: {later: true}, logs: {later: true, name: my-logs}}
        steps:
          - fault: {rpc: CreateVolume, volume: data, error: INVALID_ARGUMENT}
          - create: logs
          - {create: data, expect: refused}
          - expect_calls: {rpc: CreateVolume, volume: logs, code: OK, count: 1}
          - expect_calls: {rpc: CreateVolume, volume: logs, code: INVALID_ARGUMENT, count: 0}
          - expect_calls: {rpc: CreateVolume, volume: data, code: INVALID_ARGUMENT}
    """)
    done = run(tmp_path, "create.yaml", "--nomad", "1.9.7")
    assert [case["verdict"] for case in cases(tmp_path)] == ["pass"], done.stdout


def test_restart_job_replaces_the_allocation(tmp_path):
    (tmp_path / "replace.yaml").write_text("""
        jobs: {web: {}}
        steps:
          - run: web
          - restart_job: web
          - api: GET /v1/job/web/allocations
            expect: {json: {"sort([].DesiredStatus)": [run, stop]}}
    """)
    done = run(tmp_path, "replace.yaml", "--nomad", "1.11.3")
    assert [case["verdict"] for case in cases(tmp_path)] == ["pass"], done.stdout


def test_an_upgrade_passes_under_a_profile_with_acls_and_tls(tmp_path):
    (tmp_path / "site.yaml").write_text("cluster: {acl: true, tls: true}\n")
    upgrade = ["--from", "1.7.7", "--to", "1.9.7", "--order", "interleaved"]
    done = run(tmp_path, "collision-across-upgrade", *upgrade, "--profile", "site.yaml")
    (case,) = cases(tmp_path)
    assert (done.returncode, case["verdict"]) == (0, "pass"), done.stdout
    log = (tmp_path / "mountproof-results/latest" / case["dir"] / "logs/server-1.log").read_text()
    assert "/v1/acl/bootstrap" in log
    assert "mTLS is not configured" not in log


@pytest.mark.slow
def test_a_redeployment_of_the_plugin_reaches_every_client_within_the_time_that_one_client_is_given(tmp_path):
    (tmp_path / "site.yaml").write_text("cluster: {clients: 6}\n")
    done = run(tmp_path, "slow-plugin-start", "--nomad", "1.11.3", "--profile", "site.yaml")
    assert [case["verdict"] for case in cases(tmp_path)] == ["pass"], done.stdout


def test_one_at_a_time_changes_no_job_during_its_deployment(tmp_path):
    (tmp_path / "turns.yaml").write_text(
        """
        one_at_a_time: true
        jobs: {app: {count: 2, update: {min_healthy_time: 3s}}}
        steps:
          - run: app
          - stop: app
          - cli: job deployments app
            expect: {contains: successful, lacks: cancelled}
        """
    )
    done = run(tmp_path, "turns.yaml", "--nomad", "1.11.3")
    assert (done.returncode, [case["verdict"] for case in cases(tmp_path)]) == (0, ["pass"]), done.stdout


@pytest.mark.slow
def test_fail_fast_ends_a_case_in_the_middle_of_its_step(tmp_path):
    text = "volumes: {data: }\nsteps: [{expect_claims: {data: %d}, %s}]"
    (tmp_path / "failing.yaml").write_text(text % (1, "within: 30s"))
    (tmp_path / "watching.yaml").write_text(text % (0, "throughout: 5m"))

    done = run(tmp_path, "failing.yaml", "watching.yaml", "--nomad", "1.11.3", "--fail-fast", "--jobs", "2")

    assert (done.returncode, "--fail-fast left 1 case with no result" in done.stdout) == (1, True), done.stdout
    log = (tmp_path / "mountproof-results/latest/watching/1.11.3/harness.log").read_text()
    assert "settled" not in log.partition("step 1:")[2]
    assert "it ended in step 1 of 1: the run was decided" in log
