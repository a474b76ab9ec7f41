"""The records that an `expect_records` step reads, held to the model."""

import copy
import json
import subprocess
import sys

import pytest

from mountproof.checks.owed_records import OwedRecords, owed_at
from mountproof.history.file import NAME, read_history
from mountproof.history.records import Inspected, PluginEvent
from mountproof.history.state import State
from mountproof.scenario.owed.records import NOT_FOLLOWED
from tests.histories import History, external

FIRED = {"records/wrong"}
WRONG = {("records", "wrong", "default/data")}


def inspected(change=lambda whole, listed: None, before=""):
    history = History(f"steps: [run: web, {before}expect_records: api]").play(1 + bool(before)).begin()
    whole, listed = owed_at(history.judge.state), owed_at(history.judge.state)
    change(whole, listed)
    history.add(Inspected(whole=whole, listed=listed))
    return history.finish()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda whole, _: whole["default/data"].update(WriteAllocs=[]), 'the WriteAllocs [], and not ["default/web"]'),
        (lambda whole, _: whole["default/data"].pop("PluginID"), 'the PluginID null, and not "fake"'),
        (lambda whole, _: whole["default/data"].update(Secrets={"k": "v"}), 'the Secrets {"k": "v"}, and not null'),
        (lambda _, listed: listed.pop("default/data"), "the API's list has nothing of default/data"),
    ],
)
def test_a_field_that_differs_from_the_model_is_a_finding(change, words):
    history = inspected(change)
    assert history.found() == WRONG
    assert words in history.result().findings[0].message


def test_a_volume_that_no_step_made_is_a_finding():
    assert inspected(lambda _, listed: listed.update({"x/y": {}})).found() == {("records", "wrong", "x/y")}


def test_a_request_that_only_reads_leaves_the_model_whole_and_any_other_is_a_gap():
    def lose(whole, listed):
        whole.clear()

    assert inspected().found() == set()
    assert inspected(lose, "api: GET /v1/nodes, ").found() >= WRONG
    history = inspected(lose, "cli: volume deregister data, ")
    assert history.found() == set()
    assert any("could not hold the records" in each for each in history.result().gaps)


@pytest.mark.parametrize(
    ("rpc", "changed", "words"),
    [
        ("HostVolumeCreate", {}, None),
        ("HostVolumeCreate", {"capacity_max": 0}, "the capacity_max 0, and not 1048576"),
        ("HostVolumeDelete", {"parameters": {}}, 'the parameters {}, and not {"pool": "fast"}'),
        ("HostVolumeDelete", {"created_path": ""}, 'the created_path "", and not "/made"'),
    ],
)
def test_a_call_to_a_host_volume_plugin_is_held_to_the_volume(rpc, changed, words):
    volumes = "volumes: {data: {host: fake, parameters: {pool: fast}, capacity: 1MiB}}"
    state = History(f"{volumes}\nsteps: [expect_records: api]").begin().judge.state
    right = {"name": "data", "namespace": "default", "parameters": {"pool": "fast"}, "created_path": "/made"}
    right |= {"capacity_min": 2**20, "capacity_max": 2**20}
    for number, (each, key) in enumerate(
        [("HostVolumeCreate", "a"), ("HostVolumeDelete", "a"), ("HostVolumeCreate", "b")]
    ):
        call = {"call": str(number), "time": state.began, "node": "client-1", "type": "host", "rpc": each}
        state.take(PluginEvent(event="start", request=right | {"id": key} | (changed if each == rpc else {}), **call))
        state.take(PluginEvent(event="end", code="OK", response={"path": "/made"}, **call))
    check = OwedRecords()
    check.note(Inspected(whole=owed_at(state), listed=owed_at(state)), state)
    expected = [f"the call to {rpc} gives default/data on client-1 {words}"] if words else []
    assert [each.message for each in check.violations(state)] == expected


EVERY_FIELD = """
plugin: {layout: split, volume_limit: 9}
distinct_values: true
volumes: {team/data: , team/files: {host: fake, parameters: {pool: fast}}}
jobs: {team/web: {volumes: [data, files], mount_options: {fs_type: xfs}}}
steps: [run: team/web, snapshot: team/data, expect_records: all]
"""


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """The state at the end of a real case, and what the newest release said."""
    folder = tmp_path_factory.mktemp("records")
    (folder / "fields.yaml").write_text(EVERY_FIELD)
    command = [sys.executable, "-m", "mountproof", "run", "fields.yaml", "--nomad", "1.11.3", "--out", "out"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    header, *records = read_history(folder / "out/fields/1.11.3" / NAME)
    state, last = State(header), max(index for index, each in enumerate(records) if isinstance(each, Inspected))
    for record in records[last:]:
        if record.kind == "look":
            break
        last += 1
    for record in records[:last]:
        state.take(record)
    return state, [each for each in records if isinstance(each, Inspected)][-1]


@pytest.mark.cluster
@pytest.mark.downloads
class TestAgainstNomad:
    def test_each_field_that_the_api_has_is_followed_or_is_listed_with_a_reason(self, real):
        state, seen = real
        owed, excused = owed_at(state), {each for names in NOT_FOLLOWED.values() for each in names}
        assert owed.keys() == seen.whole.keys()
        own_key = {"team/files on client-1": {"ID"}}
        unknown = {
            (subject, key)
            for subject, fields in (*seen.whole.items(), *seen.listed.items())
            for key in fields.keys() - owed[subject].keys() - own_key.get(subject, set())
            if key.removeprefix("Mount.") not in excused and not subject.startswith(("the storage", "the snapshot"))
        }
        assert unknown == set()

    @pytest.mark.parametrize("witness", ["whole", "listed", "printed"])
    def test_each_field_that_is_followed_is_missed_when_it_is_wrong(self, real, witness):
        state, seen = real
        owed, tried = owed_at(state), 0
        for subject, fields in getattr(seen, witness).items():
            for key in fields.keys() & owed[subject].keys():
                changed, check = copy.deepcopy(seen), OwedRecords()
                getattr(changed, witness)[subject][key] = "wrong"
                check.note(changed, state)
                assert [each.instance for each in check.violations(state)] == [key], subject
                tried += 1
        assert tried > 25


@pytest.mark.parametrize(("is_ready", "found"), [(True, set()), (False, WRONG)])
def test_the_answer_to_a_step_is_held_to_what_the_plugin_answered(is_ready, found):
    history = History("steps: [snapshot: data, expect_records: api]").begin()
    call = {"call": "1", "time": history.time, "node": "client-1", "type": "monolith", "rpc": "CreateSnapshot"}
    history.add(PluginEvent(event="start", request={"source_volume_id": external("data")}, **call))
    made = {"snapshot": {"snapshot_id": "one", "ready_to_use": True}}
    history.add(PluginEvent(event="end", code="OK", response=made, **call))
    history.answer((200, json.dumps({"Snapshots": [{"ID": "one", "IsReady": is_ready}]}))).settle().begin()
    history.add(Inspected(whole=owed_at(history.judge.state), listed=owed_at(history.judge.state)))
    assert history.finish().found() == found
