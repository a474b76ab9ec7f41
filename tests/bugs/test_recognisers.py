"""Each recogniser accepts its bug, and refuses a near miss that breaks the same rule for another reason.

Each story is told twice. With `real` it has the whole cause, and without, one link of the cause is missing.
"""

import pytest

from mountproof.bugs.cause import RECOGNISERS
from mountproof.history.views import Alloc
from mountproof.scenario.bugs import bug_parts, catalogue_bugs
from tests.bugs.csi_stories import HOOK, SINGLE, TWO_CLIENTS
from tests.bugs.other_mount_stories import sticky_static_volume
from tests.bugs.stories import NOTHING, SHARED, STORIES, Story


def test_a_sticky_request_for_a_static_volume_explains_the_failed_evaluation_and_the_job():
    findings = sticky_static_volume().findings()
    assert {(each.full_rule, each.bug) for each in findings} == {
        ("agents/evaluation-failed", "28097"),
        ("expectation/job", "28097"),
    }


@pytest.mark.parametrize("bug", RECOGNISERS)
def test_a_recogniser_accepts_its_bug_and_shows_why(bug):
    findings = STORIES[bug](True).findings()
    assert {each.bug for each in findings} == {bug}, findings
    assert all(2 <= len(each.evidence) <= 3 for each in findings)


@pytest.mark.parametrize("bug", RECOGNISERS)
def test_a_near_miss_breaks_one_of_the_bugs_rules_and_is_no_known_bug(bug):
    findings = STORIES[bug](False).findings()
    checks = {check for part in bug_parts(bug).values() for check in part.checks}
    assert any({each.check, each.full_rule} & checks for each in findings), findings
    assert {(each.bug, each.evidence) for each in findings} == {(None, ())}, findings


def test_each_bug_that_breaks_a_standing_rule_has_a_recogniser():
    standing = {
        name
        for name in catalogue_bugs()
        if any(not check.startswith("expectation") for part in bug_parts(name).values() for check in part.checks)
    }
    assert standing <= RECOGNISERS.keys() <= catalogue_bugs().keys()


def test_what_goes_wrong_with_other_allocations_later_is_not_part_of_the_bug():
    s = STORIES["25813"](True)
    first = s.findings()
    s.run("a")
    s.unmount("staging")
    later = s.findings()[len(first) :]
    assert {each.bug for each in first} == {"25813"}
    assert ("mounts/staging-missing", None) in {(each.full_rule, each.bug) for each in later}


def test_a_rule_that_the_bug_does_not_break_is_not_put_down_to_it():
    s = STORIES["25813"](True)
    s.claims.clear()
    assert {each.bug for each in s.findings() if each.check == "claims"} == {None}


@pytest.mark.parametrize(("is_shutting_down", "bug"), [(True, "unmount-abandoned"), (False, None)])
def test_a_restart_abandons_an_unmount_that_had_not_begun_only_if_the_task_was_shutting_down(is_shutting_down, bug):
    s = Story()
    a = s.run("a")
    s.tell_to_stop(a) if is_shutting_down else s.end_task(a)
    assert {each.bug for each in s.wait(3).restart().end_task(a).findings()} == {bug}


@pytest.mark.parametrize(("leader_began", "bug"), [("before", "late-detach"), ("after", None), ("never", None)])
def test_a_detach_is_late_only_if_the_leader_had_begun_to_release_the_claim_before_the_next_came(leader_began, bug):
    """A leader that begins later knows of the new claim, so a detach from it is another fault."""
    s = Story()
    a = s.run("a")
    s.end_task(a).calls(a, "NodeUnpublish", "NodeUnstage", "ControllerUnpublish")
    unpublished = leader_began == "before" and s.send("NodeUnpublish", a, hold=True)
    s.release(a).wait(3)
    b = s.run("b")
    unpublished = unpublished or (leader_began == "after" and s.send("NodeUnpublish", a, hold=True))
    s.wait(3)
    unpublished and unpublished()
    s.send("ControllerUnpublish", a)
    assert {each.bug for each in s.findings()} == {bug}
    assert b.id in s.tasks


@pytest.mark.parametrize(("ends_first", "bug"), [(False, "24130"), (True, None)])
def test_the_leader_looks_at_the_claims_when_another_allocations_slow_unmount_ends(ends_first, bug):
    s = Story()
    a, b = s.run("a"), s.run("b")
    unpublished = s.end_task(b).send("NodeUnpublish", b, hold=True)
    ends_first and (unpublished(), s.release(b))
    s.wait(3).tell_to_stop(a).wait(1)
    ends_first or (unpublished(), s.release(b))
    s.calls(a, "NodeUnpublish", "NodeUnstage", "ControllerUnpublish")
    assert {each.bug for each in s.release(a).findings() if each.rule == "missing"} == {bug}


@pytest.mark.parametrize(("access", "bug"), [(SINGLE, "13028"), (SHARED, None)])
def test_a_replacement_waits_for_the_claim_of_a_failed_allocation_only_if_that_keeps_it_out(access, bug):
    s = Story(f"{NOTHING}, expect_allocs: {{a: 1}}", access=access)
    a = s.run("a")
    s.restart().update(a, desired="stop", status="failed", problem=f"{HOOK}could not claim volume data: no servers")
    s.place("a", claim=False)
    s.begin()
    assert {each.bug for each in s.findings() if each.full_rule == "expectation/job"} == {bug}


@pytest.mark.parametrize(("desired", "bug"), [("run", "return-outruns-unmount"), ("stop", None)])
def test_a_purged_client_destroys_even_a_plugin_that_the_servers_still_want(desired, bug):
    s = Story(extra=TWO_CLIENTS)
    a = s.run("a")
    del s.statuses["client-1"]
    s.forgotten.add(a.id)
    s.end_task(a, "lost").release(a).statuses["client-1"] = "ready"
    plugin = s.plugins["client-1"].alloc
    s.other_allocs[plugin] = Alloc(
        id=plugin, job="default/mountproof-monolith", node="client-1", desired=desired, status="complete"
    )
    s.observe().log("client-1", f"csi_hook: volume could not be unmounted: alloc_id={a.id}")
    assert {each.bug for each in s.findings() if each.full_rule == "mounts/leaked"} == {bug}


@pytest.mark.parametrize(("observations", "bug"), [(1, "drain-outruns-unmount"), (2, None)])
def test_a_drain_may_be_seen_to_end_one_observation_before_its_plugin_stops(observations, bug):
    s = Story()
    a = s.run("a")
    s.draining = {"client-1"}
    s.end_task(a).draining = set()
    for _ in range(observations):
        s.observe()
    s.stop_plugin().release(a)
    assert {each.bug for each in s.findings() if each.full_rule == "mounts/leaked"} == {bug}


@pytest.mark.parametrize(("has_died", "bug"), [(True, "25813"), (False, None)])
def test_a_client_may_unstage_for_a_dead_task_that_the_servers_still_show_as_running(has_died, bug):
    s = Story()
    a, _ = s.run("a"), s.run("b")
    s.restart()
    if has_died:
        del s.tasks[a.id]
    s.calls(a, "NodeUnpublish", "NodeUnstage")
    assert {each.bug for each in s.observe().findings() if each.rule == "unpublish-before-unstage"} == {bug}


@pytest.mark.parametrize(
    ("logged_volume", "unpublishes", "bug"),
    [("data", False, "retry-skips-unmount"), ("other", False, None), ("data", True, None)],
)
def test_a_claim_that_is_freed_with_no_detach_is_the_leaders_retry_only_if_that_skipped_the_client(
    logged_volume, unpublishes, bug
):
    s = Story()
    a = s.run("a")
    s.end_task(a).restart().log("server-1", f"error releasing volume claims: volume_id={logged_volume}")
    unpublishes and s.calls(a, "NodeUnpublish")
    assert {each.bug for each in s.release(a).findings() if each.full_rule == "mounts/leaked"} == {bug}
