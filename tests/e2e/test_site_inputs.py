"""Passwords among mount flags, and sites whose answer depends on more than their scenarios, on real Nomad."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.e2e.test_earned_answers import MACHINE, Q, mountproof
from tests.report.test_runbook import numbered_steps

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]

SITE = f"{Q} --site site --tag site --out out"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "site/inputs", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def everything(said):
    return said + "".join(path.read_text(errors="replace") for path in Path("out").rglob("*") if path.is_file())


def test_no_password_among_mount_flags_is_saved_or_shown():
    names = " ".join(f"password-in-{each}.yaml" for each in ("flags", "spec", "finding"))
    said = mountproof(f"run {names} --nomad 1.11.3 {MACHINE} --out out", 1, "3 cases: 2 pass, 1 fail")
    assert '["noatime", "password=<redacted-1>"]' in said
    assert "-Pw-" not in everything(said)


@pytest.mark.slow
def test_nor_by_shrink():
    said = mountproof(f"shrink password-in-finding.yaml --nomad 1.11.3 {MACHINE} --out out", 0)
    assert Path("out/password-in-finding-shrunk.yaml").exists()
    assert "-Pw-" not in everything(said)


@pytest.mark.slow
def test_acls_that_a_later_file_cannot_turn_off_are_on():
    mountproof("import acl-turned-off --source conda-forge --out site", 0)
    mountproof(f"run has-acls.yaml --nomad 1.11.3 --profile site/profile.yaml {MACHINE}", 0, "1 case: 1 pass")


@pytest.mark.slow
def test_a_block_device_is_rehearsed_as_one():
    mountproof("import block-device --source conda-forge --out site", 0)
    mountproof(f"run site --from 1.9.7 --to 1.11.3 --order server-first {MACHINE} --out out", 0, "1 case: 1 pass")
    assert '"block":' in next(Path("out").rglob("journal.jsonl")).read_text()


@pytest.mark.slow
def test_a_removed_setting_keeps_the_site_from_qualifying_until_it_is_waived():
    mountproof("import vault-token --source conda-forge --out site", 0)
    said = mountproof(SITE, 1, "NOT QUALIFIED")
    assert "vault-token/notes.nomad.hcl:15, vault-token/server.hcl:8" in said.splitlines()[-1]
    assert "move to workload identity before you upgrade" in " ".join(said.split())
    assert "conda-forge compiled 1.11.3 and 1.9.7" in everything(said)
    mountproof("report out --accept vault.token --accept vault.policies --out waived", 0, "QUALIFIED")


@pytest.mark.slow
def test_no_bug_is_ruled_out_for_a_job_that_was_not_imported():
    mountproof("import unparsed-job --source conda-forge --out site", 2)
    said = mountproof(SITE, 3, "INCONCLUSIVE")
    assert "none of your jobs has" not in " ".join(everything(said).split())


def exposed():
    saved = json.loads(Path("out/qualification.json").read_text())
    return {each["bug"]["id"]: each["status"] for each in saved["exposures"]}


@pytest.mark.slow
def test_shared_volumes_are_a_go_if_you_drain_and_the_runbook_is_what_was_rehearsed():
    mountproof("import shared-volumes --source conda-forge --out site", 0)
    said = mountproof(SITE, 1, "NOT QUALIFIED")
    answer = said[said.index("GO IF YOU DRAIN  1.9.7 to 1.11.3, for 2 jobs") :].splitlines()
    assert len(answer) <= 40
    assert "  25813  storage  thumbnails, web  site-thumbnails/1.9.7-to-1.11.3-server-first" in answer
    assert any(
        line.startswith("  26832  data  thumbnails, web") for line in answer[answer.index("The upgrade fixes") :]
    )
    log = Path("out/site-thumbnails+drain/1.9.7-to-1.11.3-server-first/harness.log").read_text()
    ran = iter(map(shlex.split, re.findall(r"running `(.*?)` of", log)))
    for command in filter(None, (each for _, each in numbered_steps(Path("out/runbook.md").read_text()))):
        words = [word for word in shlex.split(command) if not word.startswith("$")]
        assert any(each[: len(words)] == words and len(each) == len(shlex.split(command)) for each in ran), command
    mountproof("report out --upgrade drain --out chosen", 0, "QUALIFIED")


@pytest.mark.slow
def test_a_driver_that_does_not_stage_qualifies_in_place():
    mountproof("import nfs-driver --source conda-forge --out site", 0)
    assert "Upgrade each client in place" in mountproof(f"{Q} site-gallery --site site --out out", 0, "QUALIFIED")
    assert exposed()["25813"] == "does-not-apply"


@pytest.mark.slow
def test_a_race_that_any_deployment_meets_stays_and_does_not_block():
    mountproof("import redeploy-race --source conda-forge --out site", 0)
    said = mountproof(SITE, 0, "QUALIFIED")
    assert "with or without the upgrade\n  late-detach  data  press" in said
    assert "Upgrade each client in place" in said
