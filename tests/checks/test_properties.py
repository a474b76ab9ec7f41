"""What holds for any history: steps are drawn at random, and so are the fault, its victim and the machine's moods."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mountproof.checks.deadlines import PROMPT, STANDSTILL
from mountproof.history.records import AllocDir
from mountproof.history.views import MARK_SUFFIX, HostVolume
from mountproof.results.case import result_of
from mountproof.results.saved import judge_case
from mountproof.scenario.rules import CLEANUP, rule_names
from tests.histories import History, external

SITE = """
    cluster: {clients: 2}
    volumes: {data: {access: multi-node-multi-writer}, team/data: {}, "own[0]": {}, "own[1]": {}, spare: {}}
    jobs:
      web: {volumes: [data], count: 2}
      reader: {volumes: [data], node: client-2, read_only: true}
      team/web: {volumes: [data], node: client-2}
      each: {volumes: [own], count: 2, per_alloc: true}
"""
JOBS = ["web", "reader", "team/web", "each"]
MOVES = [f"{key}: {job}" for key in ("run", "stop") for job in JOBS]
MOVES += [f"restart: {node}" for node in ("client-1", "client-2", "server-1")] + ["gc: force"]


@st.composite
def histories(draw, then="restart: server-1"):
    """A healthy upgrade, played as far as the step `then`, with the job that is sure to be running there."""
    before, mixed = (draw(st.lists(st.sampled_from(MOVES), max_size=4)) for _ in range(2))
    job = draw(st.sampled_from(JOBS))
    steps = [f"run: {each}" for each in draw(st.permutations(JOBS))] + before
    mixed += [f"run: {job}", f"{{id: here, {then.format(job=job)}}}"]
    history = History(
        SITE,
        f"steps: [{', '.join(steps)}]\nmixed: [{', '.join(mixed)}]",
        versions=draw(st.sampled_from([("1.7.7", "1.9.7"), ("1.9.7", "1.9.7")])),
        order=draw(st.sampled_from(["client-first", "server-first", "interleaved"])),
        time_scale=draw(st.sampled_from([1.0, 2.0])),
    )
    history.play(next(each.number for each in history.plan.steps if each.step.id == "here") - 1)
    return history.begin(), job


def published(history, alloc):
    return next(mount for mount in history.mounts[alloc.node] if mount.alloc == alloc.id)


def volume_of(history, alloc):
    return next(name for name, holders in history.claims.items() if alloc.id in holders)


def wrong_bind(history, alloc):
    history.mount(published(history, alloc).path, "spare", alloc.node)
    return volume_of(history, alloc)


def mount_left_behind(history, alloc):
    history.mount("per-alloc/ended/spare/rw", "spare", alloc.node)
    return "default/spare"


def mount_lost(history, alloc):
    history.unmount(published(history, alloc).path, alloc.node)
    return volume_of(history, alloc)


def claim_lost(history, alloc):
    history.claims[volume := volume_of(history, alloc)].remove(alloc.id)
    history.settle().claims[volume].append(alloc.id)
    return volume


def task_replaced(history, alloc):
    history.tasks[alloc.id] += 10_000
    return alloc.job


def foreign_data(history, alloc):
    history.files[external(volume := volume_of(history, alloc))][f"stranger{MARK_SUFFIX}"] = "default/spare\n"
    return volume


def early_detach(history, alloc):
    history.call("ControllerUnpublishVolume", volume := volume_of(history, alloc), alloc.node)
    return volume


def attachment_left_behind(history, alloc):
    history.call("ControllerPublishVolume", "spare", alloc.node)
    return "default/spare"


def parameters_dropped(history, alloc):
    history.submit("new", name="new", parameters={"pool": "fast"}).call("CreateVolume", "new", name="new")
    return "CreateVolume"


def record_rewritten(history, alloc):
    history.record("spare", Capacity=1).observe().record("spare", Capacity=0)
    return "default/spare"


def folder_destroyed(history, alloc):
    history.alloc_dirs[alloc.node] = whole = AllocDir(source="disk", folders=[f"alloc/{alloc.id}/app"])
    history.observe().alloc_dirs[alloc.node] = AllocDir(source="disk")
    history.settle().alloc_dirs[alloc.node] = whole
    return alloc.job


def volume_stays_pending(history, alloc):
    history.host_volumes = {"id": HostVolume(id="id", name="default/files", node=alloc.node, state="pending")}
    return "default/files"


def panic(history, alloc):
    history.agent(alloc.node, "panicked", detail="panic: nil map")
    return alloc.node


def client_stays_away(history, alloc):
    history.statuses[alloc.node] = "down"
    history.settle().statuses[alloc.node] = "ready"
    return alloc.node


FAULTS = {
    wrong_bind: ("isolation", "wrong-volume"),
    mount_left_behind: ("mounts", "leaked"),
    mount_lost: ("mounts", "missing"),
    claim_lost: ("claims", "missing"),
    task_replaced: ("continuity", "task-ended"),
    foreign_data: ("data", "foreign"),
    early_detach: ("protocol", "unstage-before-detach"),
    attachment_left_behind: ("attachments", "leaked"),
    parameters_dropped: ("delivery", "parameters"),
    record_rewritten: ("records", "changed"),
    folder_destroyed: ("alloc-dir", "gone"),
    volume_stays_pending: ("host-volumes", "unavailable"),
    panic: ("agents", "panic"),
    client_stays_away: ("expectation", "node"),
}


def test_every_check_has_a_fault():
    assert {check for check, _ in FAULTS.values()} == set(rule_names())


@settings(max_examples=25)
@given(histories())
def test_a_healthy_history_passes_without_waiting_for_a_deadline(drawn):
    history = drawn[0].act().finish()
    assert (history.found(), history.verdict) == (set(), "pass")
    assert history.judge.ended.seconds < len(history.plan.steps)


@pytest.mark.parametrize("fault", FAULTS)
@settings(max_examples=8)
@given(drawn=histories(), data=st.data())
def test_one_fault_gives_its_finding_at_its_step_and_so_does_the_saved_history(fault, drawn, data):
    history, job = drawn
    number = history.planned.number
    subject = fault(history.act(), data.draw(st.sampled_from(history.running(job))))
    result = history.finish().result()
    assert result.verdict == "fail"
    assert min(finding.step for finding in result.findings) == number
    assert (*FAULTS[fault], subject, number) in {(f.check, f.rule, f.subject, f.step) for f in result.findings}
    with tempfile.TemporaryDirectory() as folder:
        assert result_of(judge_case(history.save(Path(folder)).parent), result.dir) == result


def stopping_late(history, job):
    """Its tasks have ended, and nothing is cleaned up until the function that is returned is called."""
    ended = [history.stop(job, unpublish=False, unstage=False, release=False) for _ in history.running(job)]
    return lambda: [history.clean_up(alloc) for alloc in ended]


stalls = st.sampled_from([PROMPT, 2 * PROMPT, STANDSTILL - 1, STANDSTILL - 1, 10 * STANDSTILL])
spells = st.lists(st.tuples(st.integers(0, int(CLEANUP) - 2), stalls), min_size=3, max_size=12)
"""Seconds in which all answers promptly, each followed by an observation that takes too long."""


@settings(max_examples=40)
@given(histories(then="stop: {job}"), spells, st.booleans())
def test_slowness_may_give_an_error_but_never_a_finding(drawn, spells, tasks_end):
    history, job = drawn
    catch_up = stopping_late(history, job) if tasks_end else history.act
    for prompt, stalled in spells:
        if not history.judge.inconclusive:
            history.wait(prompt).observe(stalled, slow="server-1 did not answer")
    catch_up()
    assert history.finish().found() == set()
    assert history.verdict == ("error" if history.judge.inconclusive else "pass")


@settings(max_examples=25)
@given(histories(then="stop: {job}"), st.integers(0, 3 * int(CLEANUP)))
def test_on_a_responsive_machine_a_late_cleanup_is_a_finding_only_past_its_deadline(drawn, seconds):
    history, job = drawn
    catch_up = stopping_late(history, job)
    history.observe().wait(seconds)
    catch_up()
    late = seconds >= CLEANUP * history.records[0].time_scale
    rules = {(check, rule) for check, rule, _ in history.finish().found()}
    assert rules == ({("mounts", "leaked"), ("claims", "leaked")} if late else set())
