import json

import pytest

from mountproof.history.api_records import ApiRecords
from tests.histories import History
from tests.saved_runs import broken, folder_of, healthy, mountproof, save_run

REFUSED = "2026-01-01T00:00:00Z [ERROR] core.sched: failed to GC a volume claim: error=denied id=%d\n"
NOISE = "2026-01-01T00:00:00Z [ERROR] client.rpc: error performing RPC to server: error=EOF\n"


def staged(name, version, /, *, namespaced=True, **request):
    history = History("steps: [run: web]", name=name, versions=(version,)).begin()
    history.start("web", namespaced=namespaced)
    history.call("ValidateVolumeCapabilities", **request)
    return history.finish()


@pytest.fixture
def diff(tmp_path, capsys):
    def diff(old, new, files=()):
        """Each of `files` is a history, the name of a file in its case's folder, and the file's text."""
        for side, histories in (("old", old), ("new", new)):
            save_run(tmp_path / side, histories)
            for history, name, text in files:
                if any(history is each for each in histories):
                    (tmp_path / side / folder_of(history) / name).write_text(text)
        assert mountproof("diff", tmp_path / "old", tmp_path / "new") == 0
        return " ".join(capsys.readouterr().out.split())

    return diff


def test_other_ids_and_times_are_no_difference(diff):
    old, new = (History("steps: [run: web, stop: web]") for _ in range(2))
    next(new._numbers)
    new.wait(7)
    assert diff([old.finish()], [new.finish()]) == "What changed from 1.9.7 to 1.9.7, in 1 scenario: nothing"


def test_a_changed_path_is_stated_once_for_all_its_scenarios_and_calls(diff):
    text = diff([staged(name, "1.7.7", namespaced=False) for name in "ab"], [staged(name, "1.9.7") for name in "ab"])
    assert text.startswith(
        "What changed from 1.7.7 to 1.9.7, in 2 scenarios: 1 Paths staging paths gained the namespace"
    )
    assert text.endswith("in NodePublishVolume, NodeStageVolume seen in a, b")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ({}, {"parameters": {"a": "b"}}, 'gained `parameters`, as in a: "b"'),
        ({"readonly": True}, {}, "lost `readonly`, as in true"),
        ({"name": "a"}, {"name": "b"}, 'changed `name`, as in "a" → "b"'),
    ],
)
def test_a_calls_fields_are_compared(diff, old, new, words):
    assert f"ValidateVolumeCapabilities {words}" in diff([staged("a", "1.7.7", **old)], [staged("a", "1.9.7", **new)])


def test_so_are_the_calls_that_are_made_and_the_folders_that_are_left(diff):
    new = History("steps: [run: web, stop: web]").play(2)
    new.call("DeleteVolume")
    new.folders["client-1"].append("staging/default/data")
    text = diff([healthy()], [new.finish()])
    assert "Nomad now calls DeleteVolume" in text
    assert "folders with no mount are now left under `staging`" in text


def test_and_the_records_without_their_indexes(diff):
    old, new = healthy(), healthy()
    records = [{"ModifyIndex": 1, "Capacity": 1}, {"ModifyIndex": 2, "Capacity": 2}]
    texts = [ApiRecords(volumes={"default/data": each}).model_dump_json() for each in records]
    text = diff([old], [new], [(old, "records.json", texts[0]), (new, "records.json", texts[1])])
    assert "scenario: 1 The API's records a volume's record changed `Capacity`, as in 1 → 2" in text


@pytest.mark.parametrize(("scenarios", "is_reported"), [(1, False), (5, True)])
def test_an_error_counts_only_if_it_is_logged_too_often_for_chance(diff, scenarios, is_reported):
    old, new = ([healthy(name=f"s{number}") for number in range(5)] for _ in range(2))
    text = diff(old, new, [(each, "logs/client-1.log", NOISE) for each in new[:scenarios]])
    assert ("a client now logs `client.rpc: error performing RPC to server`" in text) == is_reported


def test_or_if_it_is_about_storage_and_comes_with_a_finding(diff):
    new = History("steps: [run: web, stop: web]").play(1).begin()
    new.stop("web", release=False)
    text = diff([healthy()], [new.finish()], [(new, "logs/server-1.log", REFUSED % 1 + REFUSED % 2 + NOISE)])
    assert text.endswith(
        "1 The agents' errors a server now logs `core.sched: failed to GC a volume claim` seen in example"
    )


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda: healthy(name="other"), "share no scenario that ran in both"),
        (broken, "share no scenario that ran in both"),
        (lambda: healthy("cluster: {clients: 2}"), "share no scenario: example changed between them"),
    ],
)
def test_runs_that_share_no_scenario_are_bad_input(tmp_path, capsys, other, cause):
    assert mountproof("diff", save_run(tmp_path / "a", [healthy()]), save_run(tmp_path / "b", [other()])) == 2
    assert cause in capsys.readouterr().err


def test_so_are_cases_that_cannot_be_paired_and_records_of_a_later_format(tmp_path, capsys):
    one, two = save_run(tmp_path / "a", [healthy()]), save_run(tmp_path / "b", [healthy(), healthy(versions=["1.7.7"])])
    assert mountproof("diff", one, two) == 2
    assert "give each build a run of its own" in capsys.readouterr().err
    (one / "example/1.9.7/records.json").write_text(json.dumps({"format": 2}))
    assert mountproof("diff", one, one) == 2
    assert "records.json" in capsys.readouterr().err


@pytest.mark.parametrize(("step", "is_reported"), [("lose: client-1", False), ("gc: force", True)])
def test_how_many_plugins_are_expected_counts_unless_a_node_was_lost(diff, step, is_reported):
    old, new = (History(f"steps: [{step}]").finish() for _ in range(2))
    texts = [ApiRecords(volumes={}, plugin={"NodesExpected": number}).model_dump_json() for number in (2, 3)]
    text = diff([old], [new], [(old, "records.json", texts[0]), (new, "records.json", texts[1])])
    assert ("NodesExpected" in text) == is_reported
