"""Each command with an output path is aimed at its own input, and at an unrelated file. Both must survive."""

import shutil
from pathlib import Path

import click
import pytest

from mountproof import cli
from mountproof.results.folder import open_folder
from tests.saved_runs import healthy, mountproof, save_run

MACHINE = "--backend namespaces --source conda-forge"
GIVEN = "earlier/example/1.9.7/scenario.yaml"
NEEDS_NOMAD = [pytest.mark.root, pytest.mark.downloads]
COMMANDS = [
    pytest.param(f"run {GIVEN} --nomad 1.9.7 {MACHINE} --out", "earlier", marks=NEEDS_NOMAD),
    pytest.param(f"up {GIVEN} --nomad 1.9.7 {MACHINE} --out", "earlier", marks=NEEDS_NOMAD),
    pytest.param(f"qualify 1.11.3 {GIVEN} --from 1.9.7 {MACHINE} --out", "earlier", marks=NEEDS_NOMAD),
    pytest.param(f"bisect {GIVEN} --bad 1.7.7 --good 1.9.7 {MACHINE} --out", "earlier", marks=NEEDS_NOMAD),
    pytest.param(f"shrink {GIVEN} --nomad 1.9.7 {MACHINE} --out", "earlier", marks=NEEDS_NOMAD),
    pytest.param(f"explore --profile earlier/summary.md --nomad 1.9.7 {MACHINE} --out", "earlier", marks=NEEDS_NOMAD),
    pytest.param("import own-folder --source conda-forge --force --out", "own-folder", marks=pytest.mark.downloads),
    pytest.param(f"shrink {GIVEN} --nomad 1.9.7 --output", GIVEN),
    pytest.param("report earlier --out", "earlier"),
    pytest.param("recheck earlier --out", "earlier"),
    pytest.param("audit --out", "earlier"),
    pytest.param("new", GIVEN),
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOMAD_ADDR", f"unix://{tmp_path}/none")
    save_run(Path("earlier"), [healthy()])
    Path(GIVEN).write_text("steps: [gc: force]  # edited\n")
    Path("earlier/summary.md").write_text("description: a profile\n")
    shutil.copytree(Path(__file__).parents[1] / "site/inputs/own-folder", "own-folder")
    Path("unrelated").mkdir()
    for name in ("profile.yaml", "summary.md"):
        Path("unrelated", name).write_text("mine")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(("command", "own_input"), COMMANDS)
def test_neither_the_input_nor_an_unrelated_file_is_lost(command, own_input, capfd):
    before = contents()
    for target in (own_input, "unrelated/profile.yaml", "unrelated"):
        assert mountproof(*command.split(), target) == 2
        assert target in capfd.readouterr().err
        assert contents() == before


def test_every_command_with_an_output_path_is_tried():
    context = click.Context(cli.cli)
    commands = {name: cli.cli.get_command(context, name) for name in cli.cli.list_commands(context)}
    flags = {(name, flag) for name, each in commands.items() for option in each.params for flag in option.opts}
    tried = {(each.values[0].split()[0], each.values[0].split()[-1]) for each in COMMANDS}
    assert {each for each in flags if each[1].startswith("--out")} <= tried


def test_a_scenario_that_an_earlier_run_generated_is_moved_aside():
    for text in ("first", "second"):
        with open_folder(Path("shrunk"), lambda folder: None) as folder:
            folder.write_scenario("short.yaml", "a draft")
            folder.write_scenario("short.yaml", text)
    assert {path.name: path.read_text() for path in Path("shrunk").glob("*.yaml")} == {
        "short.yaml": "second",
        "short-earlier-1.yaml": "first",
    }


def test_dropping_a_case_leaves_the_folder_in_which_another_may_be_starting():
    with open_folder(Path("shrunk"), lambda folder: None) as folder:
        folder.expect(["trials/1"])
        Path("shrunk/trials/1").mkdir(parents=True)
        folder.drop("trials/1")
        assert [path.name for path in Path("shrunk").iterdir() if path.is_dir()] == ["trials"]
    assert not Path("shrunk/trials").exists()
