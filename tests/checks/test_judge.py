"""Settling, deadlines and steps in flight."""

import pytest

from mountproof.checks.deadlines import PROMPT
from mountproof.scenario.rules import CLEANUP
from tests.histories import History

LEAK = {("mounts", "leaked", "default/data")}
STAGING = "staging/default/data/rw"


def leaking(stop="stop: web", then="", **options):
    """The job has stopped, and its volume is still staged."""
    history = History(f"steps: [run: web, {{{stop}}}, {then}]", **options).play(1).begin()
    history.stop("web", unstage=False)
    return history.observe()


@pytest.mark.parametrize(
    ("stop", "scale", "deadline"),
    [("stop: web", 1, CLEANUP), ("stop: web", 3, 3 * CLEANUP), ("stop: web, within: 4s", 1, 4)],
)
def test_a_leak_is_a_finding_only_once_its_deadline_has_passed(stop, scale, deadline):
    history = leaking(stop, time_scale=scale).wait(deadline - 1)
    assert (history.found(), history.judge.settled) == (set(), False)
    assert history.wait(2).found() == LEAK


def test_a_late_cleanup_is_no_finding():
    history = leaking().wait(CLEANUP - 1)
    assert history.unstage_and_detach().finish().verdict == "pass"


def test_a_finding_that_persists_is_reported_once_and_waited_for_once():
    history = leaking(then="gc: force, gc: force").finish()
    assert [finding.step for finding in history.judge.findings] == [2]
    assert history.judge.ended.seconds < 2 * CLEANUP


def test_a_step_has_not_settled_while_a_call_is_open():
    history = History("steps: [gc: force]").begin()
    call = history.open_call("ControllerUnpublishVolume")
    assert not history.wait(PROMPT - 1).judge.settled
    history.close_call(call)
    assert history.observe().observe().judge.settled


def test_a_deadline_missed_on_a_slow_machine_is_an_error_and_no_finding():
    history = leaking().settle(slow="server-1 did not answer")
    assert "server-1 did not answer" in history.judge.inconclusive
    assert (history.finish().found(), history.verdict) == (set(), "error")


def test_so_is_one_on_a_machine_that_is_slow_now_and_then():
    history = leaking()
    for _ in range(20):
        history.wait(CLEANUP / 2).observe(slow="slow")
    assert (history.found(), bool(history.judge.inconclusive)) == (set(), True)


def test_so_is_one_while_the_plugin_does_not_answer():
    history = leaking()
    history.open_call("NodeUnstageVolume", staging_target_path=STAGING)
    assert (history.finish().found(), history.verdict) == (set(), "error")


def test_after_a_slow_moment_the_deadline_starts_again():
    history = leaking().wait(CLEANUP - 2).observe(slow="slow")
    assert history.wait(CLEANUP - 1).found() == set()
    assert history.wait(2).found() == LEAK


def test_what_must_hold_at_every_moment_is_judged_on_a_slow_machine_too():
    history = History("steps: [run: web]").begin().act()
    history.unmount("staging")
    assert history.observe(slow="slow").found() == {("mounts", "staging-missing", "default/data")}


def test_a_cluster_that_does_not_come_up_is_an_error():
    history = History("steps: [run: web]", up=False)
    history.plugins.clear()
    assert (history.finish().found(), history.verdict) == (set(), "error")


def test_time_that_a_planted_delay_takes_does_not_count():
    history = History("steps: [run: web, fault: {rpc: NodeUnstageVolume, delay: 40s}, stop: web]").play(2).begin()
    history.stop("web", unstage=False)
    call = history.open_call("NodeUnstageVolume", staging_target_path=STAGING)
    history.wait(40).close_call(call)
    assert history.unstage_and_detach().finish().verdict == "pass"


def test_nomad_is_given_time_to_back_off_from_planted_errors():
    history = leaking()
    for pause in (2, 4, 8, 16, 25):
        history.call("NodeUnstageVolume", code="INTERNAL", injected=True, staging_target_path=STAGING)
        history.wait(pause)
    assert history.found() == set()
    assert history.finish().found() == LEAK


def test_a_step_that_does_not_wait_is_judged_at_the_end_of_the_case():
    history = leaking("stop: web, wait: false", then="expect_claims: {data: 0}").settle().play(1)
    assert history.wait(2 * CLEANUP).found() == set()
    assert history.finish().found() == LEAK


def test_a_held_call_excuses_a_leak_until_it_is_released_but_not_a_stacked_mount():
    history = History(
        "steps: [run: web, fault: {rpc: NodeUnstageVolume, hold: g}, stop: web, expect_held: g, release: g]"
    )
    history.play(2).begin().stop("web", unstage=False)
    call = history.open_call("NodeUnstageVolume", staging_target_path=STAGING)
    history.journal("held", call=call, gate="g")
    history.journal("faulted", call=call, faults=("2",))
    assert history.settle().play(1).wait(5 * CLEANUP).found() == set()
    history.mount(STAGING)
    assert history.observe().found() == {("mounts", "stacked", "default/data")}
    history.begin().close_call(call)
    assert history.finish().found() > LEAK


def test_an_error_with_no_end_excuses_a_leak_until_it_is_healed():
    history = History("steps: [run: web, fault: {rpc: NodeUnstageVolume, error: INTERNAL}, stop: web, heal: all]")
    history.play(2).begin().stop("web", unstage=False)
    history.call("NodeUnstageVolume", code="INTERNAL", injected=True, staging_target_path=STAGING)
    assert history.settle().wait(2 * CLEANUP).found() == set()
    assert [finding.step for finding in history.finish().judge.findings] == [4]


def test_throughout_keeps_watching_and_fails_at_once():
    history = History("steps: [{expect_claims: {data: 0}, throughout: 10s}]").begin().wait(5)
    assert not history.judge.settled
    history.claims["default/data"].append("ghost")
    assert history.observe().found() == {("expectation", "claims", "default/data")}


@pytest.mark.parametrize(("last", "verdict"), [(200, "pass"), (500, "fail")])
def test_eventually_forgives_early_answers(last, verdict):
    history = History("steps: [{api: GET /v1/nodes, eventually: true}]").begin().answer((500, "")).wait(5)
    assert history.answer((last, "")).finish().verdict == verdict


def test_an_endless_error_in_a_call_that_no_cleanup_needs_excuses_nothing():
    history = History("steps: [run: web, fault: {rpc: NodeGetVolumeStats, error: INTERNAL}, stop: web]")
    history.play(2).begin().stop("web", unstage=False)
    assert history.finish().found() == LEAK


def test_a_planted_delay_longer_than_every_deadline_is_waited_out():
    history = History("steps: [fault: {rpc: ControllerPublishVolume, delay: 10m}, run: web]").play(1).begin()
    call = history.open_call("ControllerPublishVolume")
    history.wait(600).close_call(call)
    assert history.act().finish().verdict == "pass"


@pytest.mark.parametrize(("seconds", "verdict"), [(45, "error"), (5, "fail")])
def test_a_task_that_is_given_up_while_the_machine_stands_still_is_no_finding(seconds, verdict):
    history = History("steps: [run: web, restart: client-1]").play(1).begin().act().observe()
    history.stop("web")
    assert history.observe(seconds, slow=f"one observation of the cluster took {seconds} s").finish().verdict == verdict


def test_a_call_that_a_drain_cut_off_is_over_and_what_it_left_is_a_finding():
    history = History("steps: [run: web, drain: client-1]").play(1).begin()
    history.stop("web", unstage=False)
    history.open_call("NodeUnstageVolume")
    history.observe().plugins.clear()
    history.settle()
    assert ("mounts", "leaked", "default/data") in history.found()
    assert history.judge.inconclusive is None
