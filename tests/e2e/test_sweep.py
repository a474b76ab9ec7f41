"""Sweeps, `--recover`, `--budget` and `--resume`, as a user calls them, on real Nomad."""

import subprocess
import sys

import pytest

from mountproof.results.run import read_results
from tests.pytest_plugin.projects import run_pytest, write

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]

SHARED = """
    volumes: {data: {access: multi-node-multi-writer}}
    jobs: {a: {volumes: [data]}, b: {volumes: [data]}}
    steps: [run: a, run: b, stop: a, stop: b]
"""
UPGRADE = ["--from", "1.7.7", "--to", "1.9.7", "--order", "client-first"]


def mountproof(folder, *words):
    command = [sys.executable, "-m", "mountproof", *words, "--backend", "namespaces", "--source", "conda-forge"]
    return subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


@pytest.mark.slow
def test_a_sweep_of_steps_finds_the_second_staging_path_and_its_saved_scenario_shows_it_again(tmp_path):
    write(tmp_path, {"shared.yaml": SHARED})
    done = mountproof(tmp_path, "run", "shared.yaml", *UPGRADE, "--sweep", "steps", "--out", "out", "-j", "3")
    assert done.returncode == 0, done.stdout
    cases = {case.point.step: case for case in read_results(tmp_path / "out").cases if case.point}
    bugs = {step: {each.full_rule: each.bug for each in case.findings} for step, case in cases.items()}
    assert bugs[1]["protocol/one-staging-path"] == "staged-twice-across-upgrade", done.stdout
    assert bugs[2]["mounts/staging-missing"] == "25813", done.stdout
    assert cases[3].verdict == "pass", done.stdout
    again = mountproof(tmp_path, "run", f"out/{cases[1].dir}/scenario.yaml", *UPGRADE)
    assert (again.returncode, "[protocol/one-staging-path]" in again.stdout) == (1, True), again.stdout


@pytest.mark.slow
def test_a_bug_that_is_expected_to_be_fixed_fails_its_point_and_the_controls_say_what_it_needs(tmp_path):
    bug = "staged-twice-across-upgrade"
    write(tmp_path, {"shared.yaml": SHARED.replace(", stop: a, stop: b", "") + f"    known_bugs: [id: {bug}]"})
    flags = ["--sweep", "steps", "--expect-fixed", bug, "--out", "out", "-j", "3"]
    done = mountproof(tmp_path, "run", "shared.yaml", *UPGRADE, *flags)
    (case,) = (case for case in read_results(tmp_path / "out").cases if case.point and case.point.step == 1)
    assert (done.returncode, case.findings[0].bug, case.findings[0].takes) == (1, bug, "change"), done.stdout


@pytest.mark.slow
def test_a_sweep_of_one_plain_jobs_calls_meets_only_known_bugs(tmp_path):
    flags = ["--from", "1.9.7", "--to", "1.11.3", "--sweep", "calls", "--out", "out", "-j", "6"]
    done = mountproof(tmp_path, "run", "plain-workload", *flags)
    findings = [each for case in read_results(tmp_path / "out").cases for each in case.findings]
    assert done.returncode == 0, done.stdout
    assert {each.bug for each in findings} >= {"claim-skips-attach", "unmount-abandoned"}
    assert all(each.bug and each.evidence for each in findings)


@pytest.mark.slow
def test_a_budget_leaves_cases_out_and_resume_runs_only_those(tmp_path):
    command = ["run", "plain-workload", "--nomad", "1.11.3", "--sweep", "steps", "--out", "out"]
    done = mountproof(tmp_path, *command, "--budget", "2s")
    assert (done.returncode, "left out 2 cases" in done.stdout) == (0, True), done.stdout
    (reference,) = read_results(tmp_path / "out").cases
    done = mountproof(tmp_path, *command, "--resume")
    results = read_results(tmp_path / "out")
    assert (done.returncode, results.cases[0], results.left_out) == (0, reference, ()), done.stdout
    assert [case.verdict for case in results.cases] == ["pass"] * 3
    other = mountproof(tmp_path, "run", "reboot", "--nomad", "1.11.3", "--out", "out", "--resume")
    assert (other.returncode, "another run" in other.stdout) == (2, True), other.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "status", "message"),
    [
        ("[api: GET /v1/nodes]", 2, "idle can't be swept: it makes no call"),
        ("[api: GET /v1/nothing]", 1, "idle is not swept: its reference run on 1.11.3 fails"),
    ],
)
def test_a_scenario_with_no_call_or_a_failing_reference_run_gets_a_message(tmp_path, steps, status, message):
    write(tmp_path, {"idle.yaml": f"steps: {steps}"})
    done = mountproof(tmp_path, "run", "idle.yaml", "--nomad", "1.11.3", "--sweep", "calls")
    assert (done.returncode, message in done.stdout) == (status, True), done.stdout


def test_pytest_collects_a_test_for_each_call_and_runs_one_whose_answer_is_lost(tmp_path):
    write(tmp_path, {"web.yaml": "{volumes: {data: {}}, jobs: {web: {volumes: [data]}}, steps: [run: web]}"})
    flags = "--mountproof=--nomad 1.11.3 --order server-first --sweep calls --backend namespaces --out out"
    done = run_pytest(tmp_path, "web.yaml", flags, "-k", "NodeStageVolume and after")
    assert "1 passed, 12 deselected" in done.stdout, done.stdout
    (case,) = read_results(tmp_path / "out").cases
    assert '"withheld":true' in (tmp_path / "out" / case.dir / "journal.jsonl").read_text()
