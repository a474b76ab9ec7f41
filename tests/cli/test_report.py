import json

import pytest

from mountproof.results.run import Shard, read_results
from tests.saved_runs import HOSTILE, broken, folder_of, healthy, mountproof, one_of_each, save_run


def shards(tmp_path, histories):
    run = tuple(map(folder_of, histories))
    return [
        save_run(tmp_path / f"shard-{index}", histories[index - 1 :: 2], shard=Shard(index=index, count=2, run=run))
        for index in (1, 2)
    ]


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_merged_shards_are_one_run_file_for_file(tmp_path):
    histories = one_of_each()
    first, second = shards(tmp_path, histories)
    assert mountproof("report", second, first, first / ".", "--out", tmp_path / "merged") == 1
    assert files(tmp_path / "merged") == files(save_run(tmp_path / "whole", histories))


def test_a_lost_shard_is_an_error_until_it_is_added(tmp_path, capsys):
    first, second = shards(tmp_path, [healthy(name="one"), healthy(name="two")])
    assert mountproof("report", first, "--out", tmp_path / "half") == 3
    assert "ERROR  two/1.9.7  no result" in capsys.readouterr().out
    assert read_results(tmp_path / "half").missing == ("two/1.9.7",)
    assert mountproof("report", tmp_path / "half", second, "--out", tmp_path / "whole") == 0
    assert mountproof("report", first, second, "--out", tmp_path / "whole", "--fail-on", "pass") == 1


def test_a_case_that_two_runs_have_is_kept_twice(tmp_path):
    runs = save_run(tmp_path / "a", [broken()]), save_run(tmp_path / "b", [healthy()])
    assert mountproof("report", *runs, "--out", tmp_path / "merged") == 3
    cases = read_results(tmp_path / "merged").cases
    assert [(case.dir, case.verdict) for case in cases] == [("example/1.9.7", "error"), ("example/1.9.7-2", "pass")]
    assert files(tmp_path / "merged/example/1.9.7-2") == files(tmp_path / "b/example/1.9.7")


def test_latest_is_read_before_the_merge_takes_the_link(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert mountproof("report", save_run(tmp_path / "run", [healthy()])) == 0
    assert mountproof("report", "mountproof-results/latest") == 0
    assert files(tmp_path / "mountproof-results/latest") == files(tmp_path / "run")


@pytest.mark.parametrize("out", ["run", "run/.", ".", "theirs"])
def test_out_spoils_neither_its_input_nor_a_strangers_folder(tmp_path, capsys, out):
    run = save_run(tmp_path / "run", [healthy()])
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/summary.md").write_text("mine")
    before = files(tmp_path)
    assert mountproof("report", run, "--out", tmp_path / out) == 2
    assert "name another" in capsys.readouterr().err
    assert files(tmp_path) == before


@pytest.mark.parametrize("folder", ["../outside", "/outside", "a/../../outside", "", "a\0b"])
def test_a_case_outside_its_results_is_refused(tmp_path, capsys, folder):
    path = save_run(tmp_path / "run", [healthy()]) / "results.json"
    path.write_text(path.read_text().replace('"example/1.9.7"', json.dumps(folder)))
    assert mountproof("report", path.parent, "--out", tmp_path / "merged") == 2
    assert "is not a folder inside the results" in capsys.readouterr().err
    assert [each.name for each in tmp_path.iterdir()] == ["run"]


def test_links_are_not_copied(tmp_path):
    run = save_run(tmp_path / "run", [healthy()])
    (tmp_path / "private").write_text("not a log")
    (run / "example/1.9.7/logs/server-1.log").symlink_to(tmp_path / "private")
    assert mountproof("report", run, "--out", tmp_path / "merged") == 0
    assert [each.name for each in (tmp_path / "merged/example/1.9.7/logs").iterdir()] == ["client-1.log"]


def test_the_terminal_gets_no_control_byte_and_no_false_headline(tmp_path, capsys):
    run = save_run(tmp_path / "run", [broken(f"{HOSTILE}\nPASS  forged")])
    assert mountproof("report", run, "--out", tmp_path / "merged") == 3
    shown = capsys.readouterr().out
    assert shown.replace("\n", "").isprintable()
    assert '<b>&"x"</b> \\x1b[31m' in shown
    assert "\n  PASS  forged" in shown
