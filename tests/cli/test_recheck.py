import json

import pytest

from mountproof.results.run import read_results
from tests.histories import collision
from tests.saved_runs import broken, healthy, history_in, mountproof, one_of_each, save_run

CASE = "example/1.9.7"


def test_a_run_gets_the_same_results_again(tmp_path, capsys):
    run = save_run(tmp_path / "run", one_of_each(), skip=True)
    assert mountproof("recheck", run, "--out", tmp_path / "again") == 1
    assert read_results(tmp_path / "again") == read_results(run)
    assert "✗ wrong volume" in capsys.readouterr().out
    assert mountproof("recheck", tmp_path / "again") == 1


def test_the_history_decides_and_not_the_saved_verdict(tmp_path, capsys):
    run = save_run(tmp_path, [healthy()])
    collision().save(run / CASE)
    assert mountproof("recheck", run) == 1
    assert "the run's verdict was pass" in capsys.readouterr().out


def test_one_case_under_any_name(tmp_path, monkeypatch):
    history = collision()
    monkeypatch.chdir(history.save(tmp_path / "attached (1)").parent)
    assert mountproof("recheck", ".") == 1
    assert [each.name for each in tmp_path.rglob("*")] == ["attached (1)", "history.jsonl"]
    assert mountproof("recheck", ".", "--out", tmp_path / "out") == 1
    (case,) = read_results(tmp_path / "out").cases
    assert case == history.result(case.dir)
    assert history_in(tmp_path / "out", case.dir).is_file()


@pytest.mark.parametrize(
    ("histories", "options", "flags", "status"),
    [
        ([healthy], {}, [], 0),
        ([healthy], {}, ["--fail-on", "pass"], 1),
        ([], {"skip": True}, [], 2),
        ([broken], {}, [], 3),
        ([healthy], {"missing": ["lost/1.9.7"]}, [], 3),
    ],
)
def test_the_exit_status_is_that_of_run(tmp_path, histories, options, flags, status):
    assert mountproof("recheck", save_run(tmp_path, [make() for make in histories], **options), *flags) == status


def with_header(**changes):
    def damage(text):
        header, rest = text.split("\n", 1)
        return json.dumps(json.loads(header) | changes) + "\n" + rest

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "the history is cut off in the middle of this line"),
        (lambda text: "".join(text.splitlines(keepends=True)[:5]), ":5: the history is cut off here"),
        (lambda text: "", ":1: the history is cut off here"),
        (with_header(format=99), ":1: this history is in format 99"),
        (with_header(builds=[]), "refers to something that its own plan lacks"),
    ],
)
def test_a_damaged_history_is_named_and_nothing_is_written(tmp_path, capsys, damage, message):
    path = history_in(save_run(tmp_path / "run", [healthy()]), CASE)
    path.write_text(damage(path.read_text()))
    for saved in (tmp_path / "run", path.parent):
        assert mountproof("recheck", saved, "--out", tmp_path / "out") == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith(str(path))
        assert message in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("saved", "message"),
    [("nothing", "no such folder"), ("results.json", "name the folder that holds it"), ("example", "has neither")],
)
def test_what_is_not_a_saved_run(tmp_path, capsys, saved, message):
    assert mountproof("recheck", save_run(tmp_path, [healthy()]) / saved) == 2
    assert message in capsys.readouterr().err


def test_out_can_not_replace_what_is_being_read(tmp_path):
    run = save_run(tmp_path, [healthy()])
    assert mountproof("recheck", run / CASE, "--out", run) == 2
    assert history_in(run, CASE).is_file()
