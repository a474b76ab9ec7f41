"""What a correct Nomad may do, and no check may report."""

import pytest

from tests.histories import COLLISION, History

STAGING = "staging/default/data/rw"
HANDOVER = """
    cluster: {clients: 2}
    volumes: {data: {}}
    jobs: {web: {volumes: [data], node: client-1}, other: {volumes: [data], node: client-2}}
"""


def assert_quiet(history):
    assert (history.finish().found(), history.verdict) == (set(), "pass")


def test_one_id_in_two_namespaces_is_fine_at_two_paths():
    assert_quiet(History(COLLISION))


def test_expectations_that_hold():
    history = History("""
        steps:
          - run: web
          - expect_mounts: {client-1: [per-alloc/*/data/*, staging/default/data/*]}
          - expect_tree: {client-1: [per-alloc/*/data/*, staging/default/data/*]}
          - {expect_claims: {data: 1}, throughout: 5s}
          - expect_allocs: {web: 1}
          - expect_plugin: healthy
          - expect_calls: {rpc: NodeStageVolume, code: OK, count: 1, request: {volume_id: vol-default-data}}
          - stop: web
          - expect_tree: {client-1: []}
          - {run: web, expect: blocked}
    """)
    history.folders["client-1"] += ["staging", "per-alloc"]
    assert_quiet(history)


def test_failed_calls_may_be_retried_and_teardown_calls_repeated():
    history = History("steps: [gc: force]").begin()
    setup = ["ControllerPublishVolume", "NodeStageVolume", "NodePublishVolume"]
    teardown = ["NodeUnpublishVolume", "NodeUnstageVolume", "ControllerUnpublishVolume"]
    paths = {"staging_target_path": STAGING, "target_path": "per-alloc/a/data/rw"}
    for rpc in (setup + teardown + teardown) * 2:
        for code in ("UNAVAILABLE", "OK", "OK"):
            history.call(rpc, code=code, **paths)
    for rpc in teardown:
        for call in [history.open_call(rpc, **paths), history.open_call(rpc, **paths)]:
            history.close_call(call)
    assert_quiet(history)


@pytest.mark.parametrize(
    ("plugin", "rpcs"),
    [
        ("layout: node-only", ["NodeStageVolume", "NodePublishVolume"]),
        ("capabilities: staging", ["NodeStageVolume", "NodePublishVolume"]),
        ("capabilities: controller-publish", ["ControllerPublishVolume", "NodePublishVolume"]),
    ],
)
def test_a_call_that_the_plugin_does_not_offer_is_not_missed(plugin, rpcs):
    history = History(f"plugin: {{{plugin}}}\nsteps: [gc: force]").begin()
    for rpc in rpcs:
        history.call(rpc, **({"staging_target_path": STAGING} if "NodeStageVolume" in rpcs else {}))
    assert history.observe().observe().found() == set()


def test_a_mount_keeps_its_old_path_until_its_job_stops():
    history = History(
        "steps: [run: web]\nmixed: [stop: web, run: web]", versions=("1.7.7", "1.9.7"), order="client-first"
    )
    history.begin().start("web", namespaced=False)
    history.settle().play(1).begin().stop("web", namespaced=False)
    assert_quiet(history)


def test_a_reboot_ends_tasks_and_mounts_and_the_volume_is_staged_anew():
    history = History("steps: [run: web, restart: client-1, reboot: client-1]").play(2).begin()
    history.agent("client-1", "rebooted")
    history.update(history.running("web")[0], status="failed")
    for state in (history.mounts, history.tasks, history.claims):
        state.clear()
    history.start_agent("client-1")
    history.start("web", namespaced=False)
    assert_quiet(history)


@pytest.mark.parametrize("step", ["kill", "cut"])
def test_what_an_unreachable_client_still_has_mounted_is_excused(step):
    history = History(HANDOVER, f"steps: [run: web, {step}: client-1, run: other]").play(2).begin()
    history.statuses["client-1"] = "down"
    history.update(history.running("web")[0], desired="stop", status="lost")
    history.call("ControllerUnpublishVolume")
    assert_quiet(history.act())


def test_a_handover_that_one_observation_catches_on_both_nodes():
    history = History(HANDOVER, "steps: [run: web, {stop: web, wait: false}, run: other]").play(2).begin()
    history.mount(f"per-alloc/{next(iter(history.allocs))}/data/rw")
    history.act().observe().unmount("per-alloc")
    assert_quiet(history)


def test_a_claim_may_stay_while_there_is_no_controller_to_detach_it():
    history = History("steps: [run: web, stop: web]").play(1).begin()
    history.plugins.clear()
    history.stop("web", release=False)
    assert_quiet(history)


def test_a_volume_that_was_deleted_and_made_again_is_empty():
    history = History("steps: [run: web, stop: web, delete: data, create: data, run: web]").play(3)
    history.call("DeleteVolume")
    history.files.clear()
    assert_quiet(history)


def test_the_observation_that_closes_an_interrupted_case_asks_no_host_and_so_confirms_nothing():
    history = History(HANDOVER, "steps: [run: web, {stop: web, wait: false}, run: other]").play(2).begin()
    history.mount(f"per-alloc/{next(iter(history.allocs))}/data/rw")
    assert history.act().observe().observe(slow="the case is over").end("error", "interrupted").verdict == "error"
