import os
from pathlib import Path

import pytest

from mountproof.errors import BadInput
from mountproof.report.folder import results_folder
from mountproof.results.run import read_results
from tests.histories import History

OUT = Path("out")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add(folder, case):
    history = History("steps: [gc: force]").finish()
    history.save(folder.path / case)
    folder.add(history.result(case))


def run(out, *cases):
    with results_folder(out) as folder:
        folder.expect(cases)
        for case in reversed(cases):
            add(folder, case)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def listed(folder):
    return [case.dir for case in read_results(folder).cases]


def test_each_run_gets_a_new_default_folder_and_latest_follows():
    first, second = run(None, "a/1"), run(None, "b/1")
    assert (listed(first.path), listed(second.path)) == (["a/1"], ["b/1"])
    assert Path("mountproof-results/latest").resolve() == second.path.resolve()


def test_a_real_folder_named_latest_is_left_alone():
    Path("mountproof-results/latest").mkdir(parents=True)
    assert listed(run(None, "a/1").shown) == ["a/1"]
    assert not any(Path("mountproof-results/latest").iterdir())


def test_cases_are_listed_in_their_planned_order_whichever_ends_first():
    assert listed(run(OUT / "deep", "b/1", "a/1", "c/1").path) == ["b/1", "a/1", "c/1"]


def test_an_interruption_keeps_the_results_so_far():
    def interrupted():
        with results_folder(OUT) as folder:
            folder.expect(["a/1", "b/1"])
            add(folder, "b/1")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert listed(OUT) == ["b/1"]


@pytest.mark.parametrize(
    ("name", "text"), [("notes.txt", "mine"), ("results.json", '{"cases": []}'), ("results.json", '{"format": 2}')]
)
def test_a_folder_that_is_not_ours_is_refused_and_left_as_it_was(name, text):
    OUT.mkdir()
    (OUT / name).write_text(text)
    with pytest.raises(BadInput, match="out: "):
        run(OUT, "a/1")
    assert contents(OUT) == {OUT / name: text.encode()}


def test_so_is_a_file():
    OUT.write_text("mine")
    with pytest.raises(BadInput, match="can't go here"):
        run(OUT)
    assert OUT.read_text() == "mine"


def test_earlier_results_are_replaced_and_what_the_user_added_stays():
    run(OUT, "a/1", "b/1")
    (OUT / "a/1/notes.txt").write_text("mine")
    run(OUT, "c/1")
    assert listed(OUT) == ["c/1"]
    assert contents(OUT / "a") == {OUT / "a/1/notes.txt": b"mine"}
    assert not (OUT / "b").exists()


def test_nothing_is_removed_through_a_link():
    run(OUT, "a/1")
    (OUT / "a").rename("kept")
    (OUT / "a").symlink_to("../kept")
    run(OUT, "b/1")
    assert Path("kept/1/history.jsonl").exists()


def test_results_that_name_a_folder_outside_themselves_are_not_taken_over():
    run(OUT, "a/1")
    (OUT / "a").rename("kept")
    (OUT / "results.json").write_text((OUT / "results.json").read_text().replace('"a/1"', '"../kept/1"'))
    with pytest.raises(BadInput):
        run(OUT, "b/1")
    assert Path("kept/1/history.jsonl").exists()


def test_two_runs_cannot_share_a_folder():
    with results_folder(OUT), pytest.raises(BadInput, match="another run"):
        run(OUT)


@pytest.mark.root
def test_under_sudo_the_results_belong_to_the_caller(monkeypatch):
    monkeypatch.setenv("SUDO_UID", "1234")
    monkeypatch.setenv("SUDO_GID", "4321")
    run(None, "a/1")
    assert {(os.lstat(path).st_uid, os.lstat(path).st_gid) for path in Path().rglob("*")} == {(1234, 4321)}
