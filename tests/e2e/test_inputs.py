"""Scenarios in other styles than the catalogue's, on real Nomad.

`reported` once gave wrong verdicts, `workloads` are healthy or can't run here, and `broken` try to pass while something
is wrong. `mounts` declare no volume, and show a bug that only a standing check can see.
Comments at the top of each file say what is right:

    # nomad: 1.7.7                    the release, if it is not 1.11.3
    # verdict: fail mounts/leaked     the verdict, and exactly the rules that are broken
    # says: was never hit             text that the case's result must hold
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from mountproof.plan.matrix import Selection, Target, slots
from mountproof.results.case import result_of
from mountproof.results.saved import judge_case
from mountproof.scenario.load import load_scenario

INPUTS = Path(__file__).parent.parent / "inputs"
FILES = {
    path.stem: path
    for kind in ("reported", "workloads", "broken", "mounts")
    for path in sorted((INPUTS / kind).glob("*.yaml"))
}
IN_MAKE_TEST = {
    "cli-job",
    "expect-secret",
    "init-broken",
    "query-crash",
    "sysbatch",
    "leak-unfired-fault",
    "teardown",
    "limited-token",
    "failover-by-role",
    "lost-and-back",
    "volume-from-shell",
}


def header(name, key):
    return re.findall(rf"^# {key}: (.*)", FILES[name].read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """Run the files of all the selected tests side by side, and return the results folder of each."""
    tests = [item for item in request.session.items if item.module is request.module and "runs" in item.fixturenames]
    by_release, folders = defaultdict(list), {}
    for name in (item.callspec.params["name"] for item in tests):
        by_release[(header(name, "nomad") or ["1.11.3"])[0]].append(name)
    for release, names in by_release.items():
        out = tmp_path_factory.mktemp("inputs") / release
        flags = ["--nomad", release, "--order", "server-first", "--out", out, "--jobs", "3" if len(tests) < 10 else "6"]
        command = [sys.executable, "-m", "mountproof", "run", *(FILES[name] for name in names), *flags]
        done = subprocess.run(command, capture_output=True, text=True, timeout=3000)
        assert "Traceback" not in done.stderr
        assert all((out / report).exists() for report in ("report.html", "junit.xml", "summary.md")), done.stderr
        folders |= dict.fromkeys(names, out)
    return folders


@pytest.mark.cluster
@pytest.mark.root
@pytest.mark.downloads
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in IN_MAKE_TEST else pytest.mark.slow) for name in FILES]
)
def test_the_verdict_is_right(runs, name):
    (case,) = [
        each for each in json.loads((runs[name] / "results.json").read_text())["cases"] if each["scenario"] == name
    ]
    text = json.dumps(case, indent=1, ensure_ascii=False)
    verdict, *rules = header(name, "verdict")[0].split()
    assert (case["verdict"], {f"{each['check']}/{each['rule']}" for each in case["findings"]}) == (
        verdict,
        set(rules),
    ), text
    for words in header(name, "says"):
        assert words in text
    if verdict == "pass" and not header(name, "says"):
        assert case["coverage"]["gaps"] == []
    folder = runs[name] / case["dir"]
    assert result_of(judge_case(folder), case["dir"]).model_dump(mode="json") == case
    for file in (*folder.rglob("*"), *runs[name].iterdir()):
        assert not file.is_file() or "hunter2" not in file.read_text(), file


def test_a_scenario_whose_steps_are_all_dropped_does_not_pass(tmp_path):
    file = INPUTS / "other/all-dropped.yaml"
    lint = subprocess.run([sys.executable, "-m", "mountproof", "lint", file], capture_output=True, text=True)
    assert (lint.returncode, "all-dropped.yaml:4: client: no version is in the range" in lint.stderr) == (2, True)
    rest = tmp_path / "rest.yaml"
    rest.write_text("".join(line for line in file.read_text().splitlines(keepends=True) if ">=1.8, <1.6" not in line))
    (slot,) = slots(load_scenario(rest), Selection(paths=((Target("1.11.3", "1.11.3", "x"),) * 2,)))
    assert "every one of its steps" in slot.skip
