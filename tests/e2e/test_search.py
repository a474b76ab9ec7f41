"""`explore` and `shrink`, as a user calls them, on real Nomad."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from mountproof.results.run import read_results
from mountproof.scenario.load import load_scenario

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads, pytest.mark.slow]

FLAGS = ["--nomad", "1.7.7", "--backend", "namespaces", "--source", "conda-forge"]


def command(*words):
    return [sys.executable, "-m", "mountproof", *words, *FLAGS]


def test_a_collision_among_25_steps_shrinks_to_two(tmp_path):
    buried = Path(__file__).parent.parent / "search/buried.yaml"
    shrink = command("shrink", str(buried), "--output", "short.yaml", "-j", "2")
    done = subprocess.run(shrink, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    short = load_scenario(tmp_path / "short.yaml")
    assert [step.describe() for step in short.steps] == ["run team-a/app", "run team-b/app"]
    assert (short.cluster.clients, len(short.volumes), short.plugin.layout) == (1, 2, "monolith")


def test_what_an_interrupted_exploration_had_found_is_saved_and_run_reproduces_it(tmp_path):
    explore = command("explore", "--seed", "1", "--out", "out", "-j", "1")
    with subprocess.Popen(explore, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("FAIL  walk-") for line in process.stdout)
        finally:
            process.send_signal(signal.SIGINT)
        output = process.stdout.read()
    assert process.returncode == 130
    assert "it is the known bug https://github.com/hashicorp/nomad/issues/18741" in output
    assert read_results(tmp_path / "out").missing == ()

    again = subprocess.run(command("run", "out/findings"), cwd=tmp_path, capture_output=True, text=True)
    assert again.returncode == 1, again.stdout + again.stderr
    assert "[isolation/wrong-volume]" in again.stdout
