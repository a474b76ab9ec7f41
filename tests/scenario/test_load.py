from pathlib import Path

import pytest

from mountproof.errors import BadInput
from mountproof.scenario.load import find_scenarios


@pytest.fixture(autouse=True)
def _some_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a.yaml": "tags: x", "deep/b.YML": "name: bee\ntags: y", ".hidden/c.yaml": "wrong", "notes.txt": "wrong"}
    for name, text in files.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(f"{text}\nsteps: [gc: force]")
    Path("empty").mkdir()


def names(*arguments, tags=()):
    return [each.scenario.name for each in find_scenarios(arguments, tags)]


def test_a_scenario_is_a_name_a_file_or_a_folder_and_is_loaded_once():
    assert names("live-upgrade", "mine/a.yaml", "mine") == ["live-upgrade", "a", "bee"]


def test_a_folder_of_results_does_not_hide_the_scenario_that_it_is_named_after():
    Path("live-upgrade").mkdir()
    assert names("live-upgrade") == ["live-upgrade"]


def test_tags_select():
    assert (names("mine", tags=["y"]), names("mine", tags=["x", "y"])) == (["bee"], ["a", "bee"])
    with pytest.raises(BadInput, match="no scenario has the tag `z`"):
        names("mine", tags=["z"])


@pytest.mark.parametrize(
    ("argument", "said"),
    [("live-upgarde", "did you mean `live-upgrade`"), ("a.yaml", "no such file"), ("empty", "has no .yaml")],
)
def test_what_cannot_be_found(argument, said):
    with pytest.raises(BadInput, match=said):
        names(argument)


def test_the_errors_of_every_file_come_together():
    for name in ("one", "two"):
        Path(f"mine/{name}.yaml").write_text("stpes: []")
    with pytest.raises(BadInput, match=r"mine/one\.yaml:1: .*\nmine/two\.yaml:1: "):
        names("mine")
