"""What the API says of a volume or of the plugin is changed behind the scenario's back, or by a step's right."""

import pytest

from tests.histories import History

CHANGED = {("records", "changed", "default/data")}
FIRED = {"records/changed", "records/plugin-changed"}
BEFORE = {"Capacity": 5, "Parameters": {"pool": "fast"}, "Topologies": [None], "AccessMode": ""}


def begun(steps):
    return History(f"steps: [{steps}]").record(**BEFORE).record(None, Provider="fake").observe().begin()


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (BEFORE | {"Parameters": None}, 'Parameters.pool was "fast" and is null'),
        (BEFORE | {"Capacity": 0}, "Capacity was 5 and is 0"),
        ({}, "is gone from the API since `restart server-1"),
    ],
)
def test_a_volume_that_reads_differently_after_a_restart_is_a_finding(after, words):
    history = begun("restart: server-1").act().record(**after).finish()
    assert history.found() == CHANGED
    assert words in history.result().findings[0].message


def test_a_new_field_and_another_spelling_of_nothing_are_no_change():
    history = begun("restart: server-1").act().record(**BEFORE | {"Topologies": [], "CreateTime": 7}).finish()
    assert history.found() == set()
    assert set(history.result().coverage.rules) >= FIRED


def test_the_plugin_must_read_the_same_after_a_servers_restart():
    history = begun("restart: server-1").act().record(None, Provider="")
    assert history.finish().found() == {("records", "plugin-changed", "fake")}


def test_the_plugin_may_change_when_a_client_restarts():
    assert begun("restart: client-1").act().record(None, Provider="").finish().found() == set()


@pytest.mark.parametrize(("mode_afterwards", "found"), [("", set()), ("single-node-writer", CHANGED)])
def test_after_its_last_claim_a_volume_reads_as_before_its_first(mode_afterwards, found):
    history = begun("run: web, stop: web").act().record(**BEFORE | {"AccessMode": "single-node-writer"}).settle()
    assert history.begin().act().record(**BEFORE | {"AccessMode": mode_afterwards}).finish().found() == found


@pytest.mark.parametrize(("expect", "status", "found"), [("accepted", 200, set()), ("refused", 500, CHANGED)])
def test_a_step_may_change_its_volume_unless_it_is_refused(expect, status, found):
    history = begun(f"{{expand: data, to: 2GiB, expect: {expect}}}").record(**BEFORE | {"Capacity": 9}).observe()
    assert history.answer((status, "no")).finish().found() == found


@pytest.mark.parametrize(("capacity", "found"), [(5, set()), (9, CHANGED)])
def test_a_restored_volume_reads_as_it_did_when_the_snapshot_was_saved(capacity, found):
    history = begun("save_snapshot: a, {expand: data, to: 2GiB}, restore_snapshot: a").answer((200, "")).settle()
    history.begin().record(**BEFORE | {"Capacity": 9}).answer((200, "")).settle()
    history.begin().record(**BEFORE | {"Capacity": capacity}).answer((200, "")).start_agent("client-1")
    assert history.finish().found() == found


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ("restart: client-1, restore_snapshot: a", set()),
        ("restore_snapshot: a, restart: client-1", {("expectation", "plugin", "fake")}),
    ],
)
def test_an_old_fingerprint_of_a_restarted_client_counts_only_if_a_snapshot_brought_it_back(steps, found):
    history = History(f"steps: [save_snapshot: a, {steps}]")
    saved = dict(history.plugins)
    history.begin().answer((200, "")).settle()
    history.begin().act().answer((200, "")).settle()
    history.begin().act().answer((200, ""))
    history.plugins = saved
    assert history.finish().found() == found
