"""The rules that are judged otherwise with the user's own driver."""

import pytest

from mountproof.history.records import DriverSeen
from mountproof.history.views import MARK_SUFFIX
from tests.histories import History, collision, external

OWN = "plugin: {command: [driver]}"


def started(*parts, capabilities=("staging", "controller-publish")):
    history = History(OWN, *parts)
    history.add(DriverSeen(name="driver", capabilities=capabilities, nodes={"i-1": "client-1"}))
    return history


def test_in_a_collision_only_the_later_job_has_the_wrong_volume():
    assert {each for each in collision(OWN).found() if each[0] == "isolation"} == {
        ("isolation", "wrong-volume", "team-b/data")
    }


def test_storage_that_held_another_volumes_file_is_wrong_though_every_call_was_right():
    history = started("steps: [run: web]")
    history.files[external("data")][f"stranger{MARK_SUFFIX}"] = "default/other\n"
    assert ("isolation", "wrong-volume", "default/data") in history.finish().found()


@pytest.mark.parametrize(("mounts_at_first", "found"), [(False, set()), (True, {"staging-missing"})])
def test_a_staging_mount_is_missed_only_of_a_driver_that_makes_them(mounts_at_first, found):
    history = started("steps: [run: web]").begin().act()
    if mounts_at_first:
        history.observe()
    history.unmount("staging")
    assert {rule for _, rule, _ in history.finish().found()} == found


@pytest.mark.parametrize(("told", "found"), [(True, set()), (False, {"writable"})])
def test_a_read_only_mount_is_judged_by_what_the_driver_was_told(told, found):
    jobs = "volumes: {data: {}}\njobs: {web: {volumes: [data], read_only: true}}"
    history = started(jobs, "steps: [run: web]").begin().act()
    mounts = history.mounts["client-1"]
    mounts[-1] = mounts[-1].model_copy(update={"read_only": False})
    history.call("NodePublishVolume", target_path=mounts[-1].path, readonly=told)
    assert {rule for _, rule, _ in history.finish().found()} == found


def test_a_leak_quotes_the_drivers_own_error():
    history = started("steps: [run: web, stop: web]").play(1).begin()
    history.stop("web", unstage=False)
    call = history.open_call("NodeUnstageVolume", staging_target_path="staging/default/data/rw")
    history.close_call(call, "INTERNAL", message="device\nbusy")
    (finding,) = history.finish().judge.findings
    assert finding.violation.message.endswith('answered NodeUnstageVolume on client-1 with "INTERNAL: device busy"')


def test_a_call_out_of_order_quotes_an_error_of_its_step_that_a_retry_has_mended():
    history = started("steps: [run: web, stop: web]").play(1).begin()
    history.stop("web", unstage=False)
    path = {"staging_target_path": "staging/default/data/rw"}
    history.close_call(history.open_call("NodeUnstageVolume", **path), "INTERNAL", message="busy")
    retry = history.open_call("NodeUnstageVolume", **path)
    history.call("ControllerUnpublishVolume")
    history.close_call(retry)
    findings = {each.full_rule: each.violation.message for each in history.finish().judge.findings}
    assert '"INTERNAL: busy"' in findings["protocol/unstage-before-detach"]
    assert "busy" not in findings["mounts/leaked"]


def test_the_checks_go_by_the_drivers_capabilities_and_by_our_names_for_its_nodes():
    history = started("steps: [run: web]", capabilities=("staging",))
    history.call("NodeStageVolume", staging_target_path="staging/default/data/rw")
    history.journal("start", call="x", rpc="ControllerPublishVolume", node="client-2", request={"node_id": "i-1"})
    assert history.observe().found() == set()
    assert history.judge.state.calls["x"].node == "client-1"


def test_a_finding_after_an_error_of_the_driver_quotes_it_and_names_a_setting():
    history = History("plugin: {command: [driver], layout: split}", "steps: [run: web]").begin()
    history.close_call(history.open_call("NodeStageVolume"), "NOT_FOUND", message="volume id does not exist")
    message = history.finish().judge.findings[0].violation.message
    assert 'answered NodeStageVolume on client-1 with "NOT_FOUND: volume id does not exist"' in message
    assert "`plugin: {layout: monolith}` in the profile may help" in message


@pytest.mark.parametrize(("checks", "verdict"), [("delivery/publish-context", "pass"), ("mounts", "unexpected-pass")])
def test_a_known_bug_is_due_only_if_the_driver_gave_its_rules_something_to_judge(checks, verdict):
    known = f"known_bugs: [{{url: 'https://example.com/1', checks: {checks}}}]"
    assert started(known, "steps: [run: web]").finish().verdict == verdict
