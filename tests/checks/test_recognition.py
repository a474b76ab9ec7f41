from pathlib import Path

import pytest

from mountproof.checks.recognition import _entry, match
from mountproof.report.terminal import SEVERAL_FIT, details
from mountproof.scenario.document import Document
from mountproof.scenario.load import find_scenarios, scenario_from
from tests.histories import History, collision

SHARED = "volumes: {data: {access: multi-node-multi-writer}}\njobs: {a: {volumes: [data]}, b: {volumes: [data]}}"


def test_a_finding_like_a_catalogue_bug_stays_a_fail_and_comes_with_an_entry_that_explains_it():
    result = collision().result()
    (resemblance,) = result.resembles
    assert (result.verdict, resemblance.id) == ("fail", "18741")
    assert collision(resemblance.entry).verdict == "known-bug"


def test_the_entry_to_paste_names_the_bug_and_loads_as_the_catalogue_lists_it():
    assert collision().result().resembles[0].entry == "known_bugs:\n  - id: '18741'\n"
    for loaded in find_scenarios([]):
        for bug in loaded.scenario.known_bugs:
            pasted = scenario_from(Document(f"{_entry(bug)}steps: [gc: force]", "pasted.yaml"), name="pasted")
            assert pasted.known_bugs == (bug.model_copy(update={"at": None}),)


def test_a_bug_is_not_suggested_on_a_release_that_has_its_fix():
    assert "18741" not in [each.id for each in collision(versions=("1.9.7",)).result().resembles]


def test_nor_when_the_user_has_set_it_aside():
    entry = collision().result().resembles[0].entry
    assert "18741" not in [each.id for each in collision(entry, expect_fixed=("18741",)).result().resembles]


def test_a_failed_expectation_resembles_nothing():
    result = History("steps: [expect_claims: {data: 1}]", versions=("1.3.14",)).finish().result()
    assert (result.verdict, result.resembles) == ("fail", ())


@pytest.mark.parametrize(
    ("steps", "bugs"), [("drain: client-1, undrain: client-1", ["27499"]), ("gc: force, expect_plugin: healthy", [])]
)
def test_an_unhealthy_plugin_resembles_a_bug_only_after_its_trigger(steps, bugs):
    history = History(f"steps: [{steps}]", versions=("1.11.2",)).play(1).begin().act()
    history.plugins.clear()
    result = history.wait(70).finish().result()
    assert (result.verdict, [each.id for each in result.resembles]) == ("fail", bugs)


def matched(history, *, minimal=True):
    found = match(history.scenario, history.judge.findings, minimal=minimal)
    return found and found.id


def unstaged_under_a_job(event):
    """On a shared volume, after `event`, stopping one job takes the other's staging mount."""
    history = History(SHARED, f"steps: [run: a, run: b, {event}, stop: a]").play(2)
    history.begin().act().observe()
    history.begin().act().unmount("staging")
    return history.observe().observe()


@pytest.mark.parametrize(
    ("event", "bug"),
    [("restart: client-1", "25813"), ("redeploy_plugin: all", "unstage-after-redeploy"), ("gc: force", None)],
)
def test_bugs_that_break_one_rule_are_told_apart_by_what_brings_them_on(event, bug):
    assert matched(unstaged_under_a_job(event)) == bug


def test_a_minimal_scenario_that_needs_more_than_a_known_bug_does_is_another_bug():
    history = unstaged_under_a_job("gc: force, restart: client-1, gc: force").begin().begin().act()
    history.unmount("staging")
    history.observe().observe()
    assert (matched(history), matched(history, minimal=False)) == (None, "25813")


def resembled(history):
    return [each.id for each in history.result().resembles]


@pytest.mark.parametrize(
    ("event", "bug"), [("restart: client-1", "25813"), ("redeploy_plugin: all", "unstage-after-redeploy")]
)
def test_a_run_names_one_bug_where_the_scenario_brings_on_only_that(event, bug):
    assert resembled(unstaged_under_a_job(event)) == [bug]


def test_no_bug_is_suggested_whose_trigger_is_not_in_the_history():
    assert resembled(unstaged_under_a_job("gc: force")) == []


def test_a_run_names_every_bug_that_fits_as_well_and_says_that_it_cannot_tell():
    history = History(SHARED, "steps: [run: a, run: b, restart: client-1, redeploy_plugin: all, stop: a]").play(3)
    history.begin().observe().begin().act().call("NodeUnstageVolume", staging_target_path="staging/default/data/rw")
    history.observe()
    assert {"25813", "unstage-after-redeploy"} <= set(resembled(history))
    assert f"  {SEVERAL_FIT}" in details(history.result(), None, Path())
