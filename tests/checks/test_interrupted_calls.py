"""Calls that an upgrade meets, and the steps that a sweep puts around them."""

import pytest

from mountproof.plan.model import Point
from tests.histories import History, collision

STAGING = {"staging_target_path": "staging/default/data/rw"}
POINT = Point(name="after-step-1", text="after step 1", step=1)


@pytest.mark.parametrize(
    ("rpc", "restarted", "overlaps"),
    [
        ("NodeStageVolume", "client-1", False),
        ("NodeStageVolume", "server-1", True),
        ("ControllerPublishVolume", "server-1", False),
        ("ControllerPublishVolume", "client-1", False),
    ],
)
def test_only_an_agent_that_has_forgotten_its_call_may_make_it_again(rpc, restarted, overlaps):
    history = History(f"steps: [restart: {restarted}]")
    history.call("ControllerPublishVolume")
    history.open_call(rpc, **STAGING if rpc.startswith("Node") else {})
    history.observe().begin().act().observe()
    history.call(rpc, **STAGING if rpc.startswith("Node") else {})
    assert (("protocol", "one-call-in-flight", "default/data") in history.observe().found()) == overlaps


def test_a_call_whose_answer_is_withheld_has_had_its_effect_and_is_still_open():
    history = History("steps: [run: web]").play(1)
    call = history.open_call("ControllerUnpublishVolume")
    history.observe().close_call(call, withheld=True)
    history.journal("held", call=call, gate="gate")
    assert ("attachments", "missing", "default/data") in history.observe().observe().found()
    assert history.judge.state.open_calls[call].gate == "gate"
    history.journal("answered", call=call, code="OK")
    assert not history.judge.state.open_calls


@pytest.mark.parametrize("runs", [True, False])
def test_expect_done_waits_for_what_the_earlier_step_did_not(runs):
    history = History("steps: [{run: web, wait: false, id: start}, expect_done: start]")
    history.begin().settle().begin()
    if runs:
        history.wait(5).start("web")
    assert history.settle().found() == (set() if runs else {("expectation", "job", "default/web")})


@pytest.mark.parametrize(("expect", "verdict"), [("any", "pass"), ("accepted", "fail")])
def test_a_step_that_takes_any_answer_may_be_refused(expect, verdict):
    history = History(f"steps: [{{expand: data, to: 2GiB, expect: {expect}}}]")
    history.begin().answer((500, "no path to node"))
    assert history.finish().verdict == verdict


def as_point(history):
    state = history.judge.state
    state.amend(state.case.model_copy(update={"plan": state.plan.model_copy(update={"point": POINT})}))
    return history


def test_a_sweep_whose_call_does_not_come_has_found_nothing():
    hold = "{fault: {rpc: NodeStageVolume, hold: mountproof-sweep}}"
    history = History(f"steps: [{hold}, expect_held: mountproof-sweep, release: mountproof-sweep]").finish()
    assert history.verdict == "fail"
    assert (as_point(history).verdict, history.result().findings) == ("skip", ())


def test_in_a_sweep_a_known_bug_also_explains_what_it_does_after_the_release_that_has_it_is_gone():
    known = "known_bugs: {description: Old, client: '<1.8', checks: [isolation, data, protocol]}"
    history = collision(known, "upgraded: []", versions=("1.7.7", "1.9.7"), order="client-first")
    history.call("NodeUnstageVolume", "team-a/data", staging_target_path="staging/data/rw")
    history.call("NodeStageVolume", "team-b/data", staging_target_path="staging/data/rw")
    history.call("NodeStageVolume", "team-a/data", staging_target_path="staging/data/rw")
    assert history.observe().verdict == "fail"
    assert as_point(history).verdict == "known-bug"
