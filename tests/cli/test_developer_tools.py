"""`new`, `doctor`, completion, colour, and the parts of `up` and `logs` that need no cluster."""

import json
import os
import re
import subprocess
import sys

import pytest

from mountproof.cli.display import Display
from mountproof.cli.logs import merged
from mountproof.cli.up import step_number
from mountproof.errors import BadInput
from mountproof.plan.planner import make_plan
from mountproof.scenario.load import find_scenarios, load_scenario


@pytest.fixture
def mountproof(tmp_path):
    def run(*arguments, **env):
        command = [sys.executable, "-m", "mountproof", *arguments]
        env = {**os.environ, "TMPDIR": str(tmp_path), **env}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=300)

    return run


def test_new_writes_a_valid_scenario_that_names_its_schema(mountproof, tmp_path):
    assert mountproof("new", "tests/mine").returncode == 0
    path = tmp_path / "tests/mine.yaml"
    assert load_scenario(path).is_upgrade
    schema = re.match(r"# yaml-language-server: \$schema=(.*)", path.read_text())[1]
    assert json.loads(path.with_name(schema).read_text()) == json.loads(mountproof("schema").stdout)


def test_new_overwrites_nothing(mountproof, tmp_path):
    (tmp_path / "scenario.yaml").write_text("mine")
    done = mountproof("new")
    assert (done.returncode, done.stderr) == (2, "scenario.yaml: this exists already; choose another name\n")
    assert (tmp_path / "scenario.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("up staging-coll", "plain,staging-collision"),
        ("run live-upg", "plain,live-upgrade"),
        ("lint ./", "file,./"),
        ("upg", "plain,upgrade"),
    ],
)
def test_completion(mountproof, typed, offered):
    words = {"COMP_WORDS": f"mountproof {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert offered in mountproof(_MOUNTPROOF_COMPLETE="bash_complete", **words).stdout.splitlines()


def test_the_completion_script_loads_in_bash(mountproof):
    script = mountproof("completion", "bash").stdout + "\ncomplete -p mountproof"
    assert "_mountproof_completion" in subprocess.check_output(["bash", "-c", script], text=True)


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_no_color(monkeypatch, capsys, no_color, coloured):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": no_color}.items():
        monkeypatch.setenv(name, value)
    Display().show(["FAIL  web"])
    assert ("31m" in capsys.readouterr().out) == coloured


@pytest.mark.downloads
def test_doctor_says_what_to_mend(mountproof):
    done = mountproof("doctor", "--backend", "ssh", "--source", "conda-forge")
    assert done.returncode == 1
    assert re.search(r"^no +ssh .*needs --inventory", done.stdout, re.MULTILINE)


@pytest.mark.root
@pytest.mark.downloads
def test_doctor_starts_a_host(mountproof):
    done = mountproof("doctor", "--backend", "namespaces", "--source", "conda-forge")
    assert done.returncode == 0
    assert re.search(r"^ok +namespaces +a host started", done.stdout, re.MULTILINE)


def test_up_passes_on_what_stopped_its_background_process(mountproof):
    done = mountproof("up", "gone.yaml", "--nomad", "1.7.7")
    assert (done.returncode, done.stderr) == (2, "gone.yaml: there is no such file or folder\n")


def test_until_takes_a_number_or_an_id():
    plan = make_plan(find_scenarios(["staging-collision"])[0].scenario, "single", ["1.7.7"])
    assert [step_number(plan, until) for until in ("0", "1", "second-mount", None)] == [0, 1, 2, len(plan.steps)]
    for until in ("99", "-1", "second"):
        with pytest.raises(BadInput, match="has no step"):
            step_number(plan, until)


def test_logs_are_merged_by_time():
    logs = {"a": "2026-01-01T00:00:01Z one\n  more\n2026-01-01T00:00:03Z three\n", "bb": "2026-01-01T00:00:02Z two\n"}
    assert [(line[0], line.split()[-1]) for line in merged(logs)] == [
        ("a", "one"),
        ("a", "more"),
        ("b", "two"),
        ("a", "three"),
    ]
