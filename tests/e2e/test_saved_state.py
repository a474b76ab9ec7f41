"""`qualify --snapshot` on the state of a real cluster."""

import json
import shutil

import pytest

from tests.audit.fleets import fleet_of

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

FLEET = """
cluster: {acl: true}
volumes:
  data: {secrets: {password: s3cret-a}, parameters: {key: s3cret-b}, mount_options: {flags: [pw=s3cret-c]}}
  team/idle: {secrets: {s3cret-key: s3cret-d}}
jobs: {s3cret-job: {volumes: [data]}}
steps:
  - run: s3cret-job
"""
NOTHING_ELSE = "cluster: {}\nvolumes: {files: {host: static}}\njobs: {web: {volumes: [files]}}\nsteps: [{run: web}]\n"


def test_a_snapshot_is_upgraded_and_neither_it_nor_its_secrets_reach_the_results(tmp_path):
    with fleet_of(tmp_path, FLEET, "--nomad", "1.7.7") as fleet, (tmp_path / "mine.snap").open("wb") as file:
        shutil.copyfileobj(fleet.api("/v1/operator/snapshot"), file)
    (tmp_path / "plain.yaml").write_text(NOTHING_ELSE)
    flags = ["--from", "1.7.7", "--backend", "namespaces", "--source", "conda-forge", "--out", "out"]
    said = fleet.user("qualify", "1.9.7", "plain.yaml", "--snapshot", "mine.snap", *flags)
    print(said)
    cases = [
        each
        for each in json.loads((tmp_path / "out/results.json").read_text())["cases"]
        if each["scenario"] == "saved-state"
    ]
    assert sorted((each["versions"], each["verdict"]) for each in cases) == [
        (["1.7.7"] * 2, "pass"),
        (["1.7.7", "1.9.7"], "pass"),
    ]
    assert all("records/changed" in each["coverage"]["rules"] for each in cases)
    history = (tmp_path / "out" / cases[0]["dir"] / "history.jsonl").read_text().splitlines()
    records = {each["volume"]: each["fields"] for each in map(json.loads, history) if each["kind"] == "record"}
    assert records.keys() == {"default/data", "team/idle", "the plugin fake"}
    assert records["default/data"]["Secrets"] != records["team/idle"]["Secrets"]
    assert len(records["default/data"]["WriteAllocs"]) == 1
    saved = [path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()]
    secrets = (b"s3cret", fleet.env["NOMAD_TOKEN"].encode(), (tmp_path / "mine.snap").read_bytes()[100:200])
    assert [each for each in secrets if any(each in text for text in (*saved, said.encode()))] == []

    (tmp_path / "cut.snap").write_bytes((tmp_path / "mine.snap").read_bytes()[:-200])
    assert "cut.snap: this is not a whole snapshot" in fleet.user(
        "qualify", "1.9.7", "--snapshot", "cut.snap", *flags, status=2
    )
