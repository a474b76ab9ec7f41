"""What every report makes of a case that ran several times."""

import json
from xml.etree import ElementTree

import pytest

from mountproof.plan.matrix import Selection, Target
from mountproof.report.folder import results_folder
from mountproof.report.html import panels
from mountproof.results.case import repeat_folder
from mountproof.results.run import Shard, read_results
from mountproof.runner.cases import make_cases, repeated
from mountproof.runner.shards import split_into_shards
from mountproof.scenario.load import find_scenarios
from tests.histories import collision
from tests.saved_runs import KNOWN, broken, healthy, mountproof

SOMETIMES = KNOWN.replace("checks:", "sometimes: true, checks:")
CASE = "example/1.9.7"
RUNS = {
    "pass": lambda: healthy(name="example"),
    "fail": lambda: collision(name="example"),
    "error": lambda: broken(name="example"),
    "known": lambda: collision(KNOWN, name="example"),
    "unseen": lambda: healthy(KNOWN, name="example"),
    "sometimes": lambda: collision(SOMETIMES, name="example"),
}


def save(path, runs, *, first=1, shard=None):
    with results_folder(path) as folder:
        folder.shard = shard
        for number, name in enumerate(runs.split(), first):
            history, where = RUNS[name](), repeat_folder(CASE, number, 9)
            history.save(path / where)
            folder.add(history.result(where))
    return path


def test_each_run_has_a_folder_and_the_shards_share_them():
    old = Target("1.5.6", "1.5.6", "a")
    cases = make_cases(find_scenarios(["staging-collision", "update-in-use"]), Selection(paths=((old, old),)), str)
    runs = repeated(cases, 10)
    assert [each.dir for each in runs[::5]] == [
        "staging-collision/1.5.6@01",
        "staging-collision/1.5.6@06",
        "update-in-use/1.5.6",  # skipped
    ]
    assert [sum(not each.skip for each in shard) for shard in split_into_shards(runs, 2)] == [5, 5]
    assert repeated(cases, 1) == cases


@pytest.mark.parametrize(
    ("runs", "cause", "status"),
    [
        ("pass pass", None, 0),
        ("fail fail", None, 1),
        ("pass fail", "flaky", 1),
        ("known unseen known", "flaky", 1),
        ("known error unseen", "flaky", 1),
        ("pass sometimes pass", "sometimes", 0),
        ("sometimes fail", "flaky", 1),
        ("pass error sometimes", "machine", 3),
    ],
)
@pytest.mark.parametrize("command", ["report", "recheck"])
def test_a_verdict_that_varies_is_in_every_report(tmp_path, capsys, command, runs, cause, status):
    out = tmp_path / "out"
    assert mountproof(command, save(tmp_path / "run", runs), "--out", out) == status
    varying = json.loads((out / "results.json").read_text())["varying"]
    assert [(each["case"], each["cause"]) for each in varying] == [(CASE, cause)] * bool(cause)
    shown = capsys.readouterr().out
    assert ("\nVARIES  example  " in shown) == bool(cause)
    for text in (shown, (out / "summary.md").read_text(), (out / "report.html").read_text()):
        assert f"he verdict varies in {len(varying)} of 1 repeated case" in text
    assert bool(ElementTree.parse(out / "junit.xml").findall(".//failure[@type='varies']")) == (cause == "flaky")


def test_shards_that_each_look_steady_vary_once_merged(tmp_path):
    whole = tuple(repeat_folder(CASE, number, 9) for number in range(1, 5))
    one = save(tmp_path / "1", "known known", shard=Shard(index=1, count=2, run=whole))
    two = save(tmp_path / "2", "known unseen", first=3, shard=Shard(index=2, count=2, run=whole))
    assert mountproof("report", one, two, "--out", tmp_path / "out") == 1
    (variation,) = read_results(tmp_path / "out").varying
    assert variation.verdicts == {"known-bug": 3, "unexpected-pass": 1}


def test_two_runs_that_are_merged_are_not_repeats_of_each_other(tmp_path):
    runs = save(tmp_path / "1", "known known"), save(tmp_path / "2", "pass pass")
    assert mountproof("report", *runs, "--out", tmp_path / "out") == 0
    assert [case.case for case in read_results(tmp_path / "out").cases] == [CASE, CASE, f"{CASE}-2", f"{CASE}-2"]


def test_the_page_shows_runs_that_are_alike_once_and_keeps_timelines_for_the_worst(tmp_path, monkeypatch):
    monkeypatch.setattr(panels, "MOST_DETAILED_CASES", 1)
    page = (save(tmp_path / "run", "pass pass fail pass") / "report.html").read_text()
    failed, passed = page.split('<section class="panel"')[1:]
    assert ">pass ×3<" in page  # noqa: RUF001
    assert ">run 4</a>" in passed
    assert ['class="timeline"' in each for each in (passed, failed)] == [False, True]
    assert "1 of the cases with the best verdicts" in page


@pytest.mark.parametrize(("error", "status"), [(OSError, 125), (ZeroDivisionError, 125), (KeyboardInterrupt, 130)])
def test_git_bisect_is_told_to_skip_a_commit_that_could_not_be_judged(monkeypatch, error, status):
    def load(*arguments):
        raise error

    monkeypatch.setattr("mountproof.cli.options.load", load)
    assert mountproof("run", "--git-bisect") == status


@pytest.mark.parametrize("line", ["no-such-scenario --nomad 1.9.7", "--jobs 0", "staging-collision"])
def test_git_bisect_is_stopped_by_bad_input(line):
    assert mountproof("run", *line.split(), "--git-bisect") == 128
