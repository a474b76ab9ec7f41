"""Passwords among mount flags, and sites whose answer depends on more than their scenarios, on real Nomad."""

import shutil
from pathlib import Path

import pytest

from tests.e2e.test_earned_answers import MACHINE, Q, mountproof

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
    assert "conda-forge compiled 1.11.3 and 1.9.7" in said
    mountproof("report out --accept vault.token --accept vault.policies --out waived", 0, "QUALIFIED")


@pytest.mark.slow
def test_no_bug_is_ruled_out_for_a_job_that_was_not_imported():
    mountproof("import unparsed-job --source conda-forge --out site", 2)
    said = mountproof(SITE, 3, "INCONCLUSIVE")
    assert "none of your jobs has" not in " ".join(everything(said).split())
