"""Ways to get QUALIFIED, or the exit status 0, without having earned it. None of them may work."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads, pytest.mark.slow]

MACHINE = "--backend namespaces --source conda-forge"
Q = f"qualify 1.11.3 --from 1.9.7 {MACHINE}"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "answers", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def mountproof(command, status, last_line=""):
    """Run the command, hold it to its exit status and to the start of its last line, and return all that it printed."""
    done = subprocess.run([sys.executable, "-m", "mountproof", *shlex.split(command)], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert ["", *done.stdout.splitlines()][-1].startswith(last_line), done.stdout
    return done.stderr + done.stdout


@pytest.mark.parametrize("changed", ["passes-edited-to-fail.yaml", "passes.yaml --profile east.profile.yaml"])
def test_failed_runs_a_passed_case_again_once_its_scenario_or_profile_has_changed(changed):
    mountproof(f"{Q} passes.yaml --out out", 0, "QUALIFIED")
    assert "--failed kept 3 cases" in mountproof(f"{Q} passes.yaml --failed --out out", 0, "QUALIFIED")
    assert "--failed kept" not in mountproof(f"{Q} {changed} --failed --out out", 1, "NOT QUALIFIED")


def test_failed_does_not_forget_a_point_of_a_sweep():
    mountproof(f"{Q} fails-only-in-sweep.yaml --sweep --out out", 1, "NOT QUALIFIED")
    assert "same scenarios, builds and sweeps" in mountproof(f"{Q} fails-only-in-sweep.yaml --failed --out out", 2)
    assert json.loads(Path("out/qualification.json").read_text())["exit_status"] == 1


def test_failed_does_not_keep_a_known_bug_that_is_now_expected_to_be_fixed():
    run = f"run known-bug-stays.yaml --nomad 1.11.3 {MACHINE} --out out"
    mountproof(run, 0, "1 case: 1 known-bug")
    mountproof(f"{run} --failed --expect-fixed absent", 1, "1 case: 1 fail")


def test_a_budget_that_leaves_out_a_scenario_of_the_users_is_inconclusive():
    said = mountproof(f"{Q} passes.yaml fails-after-upgrade.yaml --budget 1s --jobs 2", 3, "INCONCLUSIVE")
    assert "--budget left out your scenario" in said.splitlines()[-1]


def test_a_budget_that_leaves_out_the_sites_scenarios_is_inconclusive():
    mountproof("import web.nomad.hcl --source conda-forge --out site", 0)
    said = mountproof(f"{Q} --site site --budget 1s --jobs 2", 3, "INCONCLUSIVE")
    assert "--budget left out your scenario site-web" in said.splitlines()[-1]


def test_a_waiver_does_not_excuse_another_fault_that_breaks_its_bugs_rule():
    mountproof(f"{Q} unmounted-by-hand.yaml --accept 25813 --out out", 1, "NOT QUALIFIED")
    mountproof("report out --waivers 25813.waivers.yaml --out waived", 1, "NOT QUALIFIED")


def test_the_waived_bug_itself_does_not_block():
    assert "Bugs that stay: 1\n  25813: " in mountproof(
        f"{Q} really-25813.yaml --waivers 25813.waivers.yaml --verbose", 0, "QUALIFIED"
    )


def test_shards_merge_only_if_they_were_made_with_the_same_inputs():
    both = f"{Q} passes.yaml passes-too.yaml"
    mountproof(f"{both} --profile east.profile.yaml --shard 1/2 --out east", 0)
    mountproof(f"{both} --shard 2/2 --out second", 0)
    assert "this is no shard of the run" in mountproof("report east second --out merged", 2)
    shutil.copytree(Path(__file__).parent / "answers", "elsewhere")
    mountproof(f"{Q} elsewhere/passes.yaml elsewhere/passes-too.yaml --shard 1/2 --out first", 0)
    mountproof("report first second --out merged", 0, "QUALIFIED")


def test_an_empty_shard_says_so():
    assert "this shard is empty" in mountproof(f"{Q} passes.yaml --shard 2/2", 2, "INCONCLUSIVE").splitlines()[-1]


def test_report_recheck_and_junit_give_the_verdict_of_the_qualification():
    mountproof(f"{Q} known-bug-brought.yaml --out out", 1, "NOT QUALIFIED")
    mountproof("report out --out again", 1, "NOT QUALIFIED")
    mountproof("recheck out", 1, "NOT QUALIFIED")
    (failure,) = ElementTree.parse("out/junit.xml").iterfind(".//failure")
    assert "1 known bug brought" in failure.get("message")


def test_a_job_that_could_not_be_imported_leaves_the_answer_open_until_it_is_waived():
    mountproof("import half-imported --source conda-forge --out site", 2)
    said = mountproof(f"{Q} passes.yaml --site site --out out", 3, "INCONCLUSIVE")
    assert "ledger of the site could not be imported" in said.splitlines()[-1]
    mountproof("report out --accept ledger --out waived", 0, "QUALIFIED")


def test_a_known_bug_that_shows_only_at_a_point_of_a_sweep_is_brought():
    said = mountproof(f"{Q} known-bug-only-in-sweep.yaml --sweep", 1, "NOT QUALIFIED")
    assert ": 1 known bug brought\n\nThis stands in the way.\n  absent  " in said
