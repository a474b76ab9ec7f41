"""Files that a real run wrote in format 1. They must open for ever, so they are never made again or edited."""

from pathlib import Path

from mountproof.checks.verdict import judge_history
from mountproof.history.file import read_history
from mountproof.report.results import read_results, result_of
from mountproof.scenario.load import load_scenario

STORED = Path(__file__).parent / "format-1"
CASE = "stored/1.7.7-to-1.9.7-server-first"
WRONG_VOLUME = ("isolation", "wrong-volume", "team-b/data", 3, "18741")


def identities(result):
    return {(each.check, each.rule, each.subject, each.step, each.explained_by) for each in result.findings}


def test_the_results_open():
    (case,) = read_results(STORED).cases
    assert (case.dir, case.order, case.versions, case.verdict) == (
        CASE,
        "server-first",
        ("1.7.7", "1.9.7"),
        "known-bug",
    )
    assert WRONG_VOLUME in identities(case)


def test_the_history_opens_and_still_shows_its_bug():
    result = result_of(judge_history(read_history(STORED / CASE / "history.jsonl")), CASE)
    assert result.verdict == "known-bug"
    assert WRONG_VOLUME in identities(result)


def test_the_scenario_still_means_what_it_meant_in_that_run():
    assert load_scenario(STORED / "stored.yaml") == next(read_history(STORED / CASE / "history.jsonl")).plan.scenario
