"""A case that has missed one deadline does not wait out another for the same volume."""

import pytest

from mountproof.runner.early_stop import why_stop_waiting
from tests.histories import History

TWO = "volumes: {data: {}, logs: {}}\njobs: {web: {volumes: [data]}}"
KNOWN = "known_bugs: [{id: leak, description: A leak., checks: [claims]}]"


def after_a_leak(step, *parts):
    history = History(TWO, *parts, f"steps: [run: web, stop: web, {step}]").play(1).begin()
    history.stop("web", release=False)
    return history.settle().begin().wait(6).judge


def test_what_is_already_known_to_be_wrong_is_not_waited_for():
    why = why_stop_waiting(after_a_leak("expect_claims: {data: 0}"))
    assert why.startswith("step 2 had failed, and this was not waited for: default/data should have 0 claims")


@pytest.mark.parametrize(
    "parts",
    [["expect_claims: {logs: 1}"], ["{expect_claims: {data: 0}, within: 20s}"], ["expect_claims: {data: 0}", KNOWN]],
    ids=["another-volume", "within", "known-bug"],
)
def test_anything_else_has_its_whole_grace_period(parts):
    judge = after_a_leak(*parts)
    assert (len(judge.pending), why_stop_waiting(judge)) == (1, None)
