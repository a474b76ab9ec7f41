"""Each rule, with a fault planted in a healthy history. The set of findings is compared whole."""

import pytest

from mountproof.history.records import Logged, LogSearched
from mountproof.scenario.rules import RULES
from tests.checks import test_delivery, test_other_mounts, test_owed_records, test_records
from tests.histories import COLLISION, History, external

DATA, WEB = "default/data", "default/web"
STAGING = "staging/default/data/rw"
TWO_VOLUMES = "volumes: {data: {}, logs: {}}\njobs: {web: {volumes: [data]}}"
TWO_CLIENTS = """
    cluster: {clients: 2}
    volumes: {data: {access: %s}}
    jobs: {web: {volumes: [data], node: client-1}, other: {volumes: [data], node: client-2}}
    steps: [run: web, run: other]
"""
SINGLE_NODE = {"access_mode": {"mode": "SINGLE_NODE_WRITER"}}
LEFT_ATTACHED = [("attachments", "leaked", DATA)]
FAULTS = []


def fires(rule, subject, also=()):
    """The function plants a fault and returns the history, which is then played to its end."""

    def register(plant):
        FAULTS.append(pytest.param(plant, {(*rule.split("/"), subject), *also}, id=f"{rule}-{plant.__name__}"))
        return plant

    return register


def running(*parts, then="gc: force"):
    """`web` runs, and the next step has begun."""
    return History(*parts, f"steps: [run: web, {{{then}}}]").play(1).begin()


def idle(*parts):
    return History(*parts, "steps: [gc: force]").begin()


def calls(history, *rpcs, path=STAGING):
    for rpc in rpcs:
        history.call(rpc, staging_target_path=path, target_path="per-alloc/a/data/rw")
    return history


@fires(
    "isolation/wrong-volume",
    "team-b/data",
    also=[
        ("data", "foreign", "team-a/data"),
        ("data", "foreign", "team-b/data"),
        ("protocol", "one-volume-a-path", "team-b/data"),
    ],
)
def two_namespaces_collide():
    history = History(COLLISION).begin()
    history.start("team-a/app", namespaced=False)
    history.settle().begin().start("team-b/app", namespaced=False)
    return history


@fires("isolation/shared-path", DATA, also=[("mounts", "leaked", "default/logs")])
def one_volume_is_mounted_over_another():
    history = running(TWO_VOLUMES)
    history.mount(STAGING, "logs")
    return history


@fires("isolation/shared-backing", "default/logs")
def two_volumes_are_one():
    history = idle(TWO_VOLUMES)
    history.volumes["default/logs"] = external("data")
    return history


@fires("mounts/missing", DATA)
def unpublished_under_a_task():
    history = running()
    history.unmount("per-alloc")
    return history


@fires("mounts/staging-missing", DATA)
def unstaged_under_a_task():
    history = running()
    history.unmount("staging")
    return history


@fires("mounts/leaked", DATA)
def left_staged():
    history = running(then="stop: web")
    history.stop("web", unstage=False)
    return history


@fires("mounts/leaked", DATA)
def left_published():
    history = running(then="stop: web")
    history.stop("web", unpublish=False)
    history.unmount("staging")
    return history


@fires("mounts/stacked", DATA)
def staged_twice():
    history = running()
    history.mount(STAGING)
    return history


@fires("mounts/writable", DATA)
def a_reader_can_write():
    history = running("volumes: {data: {}}\njobs: {web: {volumes: [data], read_only: true}}")
    history.mounts["client-1"] = [each.model_copy(update={"read_only": False}) for each in history.mounts["client-1"]]
    return history


def with_task_fields(history, **fields):
    read = history._host

    def host(node):
        return read(node).model_copy(
            update={"tasks": tuple(each.model_copy(update=fields) for each in read(node).tasks)}
        )

    history._host = host
    return history


@fires("mounts/dead", DATA)
def a_mount_has_lost_its_server():
    return with_task_fields(running(), reads={}, dead={"/volumes/data": "Transport endpoint is not connected"})


@fires("isolation/wrong-volume", DATA)
def a_task_has_the_device_of_another_volume():
    return with_task_fields(running(), devices={"/volumes/data": "/store/volumes/vol-other/.disk"})


@fires("claims/missing", DATA)
def a_claim_is_dropped():
    history = running()
    history.claims.clear()
    return history


@fires("claims/leaked", DATA)
def a_claim_outlives_its_allocation():
    history = running(then="stop: web")
    history.stop("web", release=False)
    return history


@fires("claims/leaked", DATA)
def a_claim_for_no_allocation():
    history = idle()
    history.claims[DATA].append("ghost")
    return history


@fires("claims/two-nodes", DATA)
def a_single_node_volume_on_two():
    return History(TWO_CLIENTS % "single-node-writer")


@fires("claims/two-nodes", DATA)
def two_writers_where_one_is_allowed():
    return History(TWO_CLIENTS % "multi-node-single-writer")


@fires("claims/forgotten-task", DATA)
def the_servers_drop_a_running_allocation():
    history = running()
    history.forgotten |= history.allocs.keys()
    history.claims.clear()
    return history


@fires("attachments/missing", DATA, also=[("protocol", "one-call-in-flight", DATA)])
def a_detach_that_began_in_order_ends_under_the_next_task():
    history = History("steps: [run: web, {stop: web, wait: false}, run: web]").play(1).begin()
    history.stop("web")
    repeated = history.open_call("ControllerUnpublishVolume")
    history.observe().begin().act().observe().close_call(repeated)
    return history


@fires("attachments/two-nodes", DATA, also=LEFT_ATTACHED)
def attached_to_a_second_node():
    history = idle("cluster: {clients: 2}")
    for node in history.clients:
        history.call("ControllerPublishVolume", node=node, volume_capability=SINGLE_NODE)
    return history


@fires("attachments/leaked", DATA)
def never_detached():
    history = running(then="stop: web")
    history.stop("web", unstage=False)
    history.unmount("staging")
    return history


@fires("continuity/task-ended", WEB)
def a_restart_replaces_the_task():
    history = running(then="restart: client-1").act()
    history.tasks = dict.fromkeys(history.tasks, 999)
    return history


@fires("continuity/task-ended", WEB)
def the_task_ends_a_step_after_the_upgrade():
    history = History("steps: [run: web]\nmixed: [gc: force]", versions=("1.7.7", "1.9.7"), order="server-first")
    history.play(2).begin().stop("web")
    return history


@fires("continuity/task-ended", WEB)
def the_task_ends_after_requests_that_end_nothing():
    history = History("steps: [run: web, restart: client-1, cli: version, api: PUT /v1/system/gc]").play(3)
    history.begin().act().tasks = dict.fromkeys(history.tasks, 999)
    return history


@fires("continuity/task-ended", WEB)
def a_restart_fails_the_allocation_and_leaves_its_process():
    history = running(then="restart: client-1").act()
    history.update(history.running("web")[0], status="failed")
    return history


@fires("continuity/mount-changed", WEB)
def a_restart_stages_anew():
    history = running(then="restart: client-1").act()
    history.unmount("staging")
    history.mount(STAGING)
    return history


@fires("data/foreign", DATA)
def another_volumes_file():
    history = running()
    history.files[external("data")]["other.mountproof"] = "default/logs\n"
    return history


@fires("data/lost", DATA)
def a_predecessors_file_is_gone():
    history = History("steps: [run: web, stop: web, run: web]").play(2)
    history.files.clear()
    return history


@fires("data/lost", DATA)
def a_write_never_arrives():
    history = History("steps: [run: web]").begin().act()
    history.files.clear()
    return history


@fires("protocol/attach-before-stage", DATA)
def staged_after_a_failed_attach():
    history = idle()
    history.call("ControllerPublishVolume", code="INTERNAL")
    return calls(history, "NodeStageVolume")


@fires("protocol/stage-before-publish", DATA, also=LEFT_ATTACHED)
def published_unstaged():
    return calls(idle(), "ControllerPublishVolume", "NodePublishVolume")


@fires("protocol/stage-before-publish", DATA, also=LEFT_ATTACHED)
def published_during_an_unstage():
    history = calls(idle(), "ControllerPublishVolume", "NodeStageVolume")
    unstage = history.open_call("NodeUnstageVolume", staging_target_path=STAGING)
    calls(history, "NodePublishVolume").close_call(unstage)
    return history


@fires("protocol/unpublish-before-unstage", DATA)
def unstaged_while_published():
    return calls(running(), "NodeUnstageVolume")


@fires("protocol/unstage-before-detach", DATA, also=[("attachments", "missing", DATA)])
def detached_while_in_use():
    return calls(running(), "ControllerUnpublishVolume")


@fires("protocol/one-staging-path", DATA)
def staged_at_a_second_path():
    return calls(running(), "NodeStageVolume", path="staging/data/rw")


@fires("protocol/same-staging-path", DATA, also=LEFT_ATTACHED)
def unstaged_at_the_new_path():
    history = calls(idle(), "ControllerPublishVolume", "NodeStageVolume", path="staging/data/rw")
    return calls(history, "NodeUnstageVolume")


@fires("protocol/same-staging-path", DATA)
def expanded_at_another_path():
    return calls(running(), "NodeExpandVolume", path="staging/data/rw")


@fires("protocol/same-staging-path", DATA)
def expanded_with_no_staging_path():
    history = running()
    history.call("NodeExpandVolume")
    return history


@fires("protocol/one-volume-a-path", "default/logs")
def two_volumes_at_one_path():
    history = running(TWO_VOLUMES)
    history.call("NodeStageVolume", "logs", staging_target_path=STAGING)
    return history


@fires("protocol/one-call-in-flight", DATA, also=LEFT_ATTACHED)
def two_stages_at_once():
    history = calls(idle(), "ControllerPublishVolume")
    first = history.open_call("NodeStageVolume", staging_target_path=STAGING)
    calls(history, "NodeStageVolume").close_call(first)
    return history


@fires("protocol/staging-folder-exists", DATA)
def staged_at_a_folder_that_nobody_made():
    history = running()
    history.call("NodeStageVolume", staging_target_path=STAGING, folder_exists=False)
    return history


@fires("protocol/target-parent-exists", DATA)
def published_below_a_folder_that_nobody_made():
    history = running()
    history.call("NodePublishVolume", staging_target_path=STAGING, target_path="a/b", folder_exists=False)
    return history


@fires("protocol/unique-target-path", "default/logs")
def two_volumes_at_one_target():
    history = running("volumes: {data: {}, logs: {}}\njobs: {web: {volumes: [data, logs]}}")
    for volume in ("data", "logs"):
        history.call("NodePublishVolume", volume, staging_target_path=f"staging/default/{volume}/rw", target_path="a")
    return history


@fires("protocol/stage-before-expand", DATA)
def expanded_on_a_node_that_does_not_have_it():
    return calls(idle(), "NodeExpandVolume")


@fires("protocol/no-retry-of-unimplemented", DATA)
def an_unimplemented_call_is_retried():
    history = running()
    for _ in range(2):
        history.call("ControllerExpandVolume", code="UNIMPLEMENTED")
    return history


@fires("protocol/secret-in-log", DATA)
def a_secret_is_logged():
    history = idle()
    history.add(Logged(time=history.time, node="client-1", text="mounting with key=[redacted]", reveals=DATA))
    return history


@fires("agents/panic", "server-1")
def a_panic():
    history = idle()
    history.agent("server-1", "panicked", detail="panic: nil map")
    return history


@fires("agents/died", "client-1")
def a_death():
    history = idle()
    history.agent("client-1", "died", detail="status 1")
    return history


@fires("agents/wrong-binary", "client-1")
def an_upgrade_that_changes_nothing():
    history = History("mixed:", versions=("1.7.7", "1.9.7"), order="client-first").begin()
    history.start_agent("client-1", 1, history.records[0].builds[0].sha256)
    return history


@fires("expectation/job", WEB)
def never_placed():
    return History("steps: [run: web]").begin()


@fires("expectation/job", WEB)
def never_stopped():
    return running(then="stop: web")


@fires("expectation/job", WEB)
def placed_though_it_should_be_blocked():
    history = History("steps: [{run: web, expect: blocked}]").begin()
    history.start("web")
    return history


@fires("expectation/job", WEB)
def never_restarted():
    return running(then="restart_alloc: web")


@fires("expectation/job", WEB)
def too_few_allocations():
    return running(then="expect_allocs: {web: 2}")


@fires("expectation/node", "client-1")
def never_ready_again():
    history = running(then="restart: client-1").act()
    history.statuses["client-1"] = "down"
    return history


@fires("expectation/node", "client-1")
def never_drained():
    return running(then="drain: client-1")


@fires("expectation/plugin", "fake")
def healthy_only_by_the_word_of_the_agent_before():
    history = running(then="restart: client-1")
    history.agent("client-1", "started", build=0)
    return history


@fires("expectation/refused", WEB)
def a_job_is_refused():
    return History("steps: [run: web]").begin().answer((500, "no"))


@fires("expectation/refused", DATA)
def a_volume_in_use_is_deleted():
    return running(then="delete: data, expect: refused").answer((200, ""))


@fires("expectation/mounts", "client-1")
def staged_elsewhere():
    return running(then="expect_mounts: {client-1: [staging/data/*, per-alloc/*/data/*]}")


@fires("expectation/tree", "client-1")
def an_empty_folder_is_left():
    history = History("steps: [expect_tree: {client-1: []}]")
    history.folders["client-1"].append("per-alloc/a/data")
    return history


@fires("expectation/claims", DATA)
def too_many_claims():
    return running(then="expect_claims: {data: 0}")


@fires("expectation/calls", "NodeStageVolume")
def too_many_calls():
    return running(then="expect_calls: {rpc: NodeStageVolume, count: 0}")


@fires("expectation/calls", "NodeStageVolume")
def no_call_for_that_volume():
    return running(TWO_VOLUMES, then="expect_calls: {rpc: NodeStageVolume, volume: logs}")


@fires("expectation/calls", "CreateVolume")
def a_volume_is_created_that_should_not_be():
    history = History("steps: [expect_calls: {rpc: CreateVolume, volume: data, count: 0}]")
    history.journal("start", call="c", rpc="CreateVolume", node="client-1", request={"name": "default.data"})
    history.close_call("c")
    return history


@fires("expectation/calls", "NodeStageVolume")
def a_call_with_another_request():
    return running(then="expect_calls: {rpc: NodeStageVolume, request: {volume_id: other}}")


@fires("expectation/log", "elected")
def nothing_is_logged():
    return History("steps: [expect_log: {contains: elected}]")


@fires("expectation/log", "quiet")
def a_forbidden_line_is_logged():
    history = History("steps: [{expect_log: {contains: ERROR, count: 0}, id: quiet}]").begin()
    history.add(LogSearched(count=1, text="server-1: [ERROR] no"))
    return history


@fires("expectation/node", "client-1")
def a_lost_client_is_never_missed():
    return History("steps: [lose: client-1]").begin()


@fires("expectation/api", "GET /v1/nodes")
def a_value_to_keep_is_missing():
    return History("steps: [{api: GET /v1/nodes, keep: {first: '[0].ID'}}]").begin().answer((200, "[]"))


@fires("expectation/held", "gate")
def nothing_reaches_the_gate():
    return History("steps: [fault: {rpc: Probe, hold: gate}, expect_held: gate, release: gate]")


@fires("expectation/api", "GET /v1/nodes")
def another_status():
    return History("steps: [api: GET /v1/nodes]").begin().answer((404, ""))


@fires("expectation/cli", "listing")
def a_missing_word():
    return History("steps: [{cli: status, id: listing, expect: {contains: web}}]")


@pytest.mark.parametrize(("plant", "findings"), FAULTS)
def test_the_rule_fires(plant, findings):
    history = plant().finish()
    assert (history.found(), history.verdict) == (findings, "fail")


def test_no_rule_is_without_such_a_test():
    fired = {(check, rule) for each in FAULTS for check, rule, _ in each.values[1]}
    fired |= {
        tuple(rule.split("/"))
        for rule in (*test_delivery.FIRED, *test_records.FIRED, *test_owed_records.FIRED, *test_other_mounts.FIRED)
    }
    assert fired == {(rule.check, rule.name) for rule in RULES.values()}


@pytest.mark.parametrize(
    ("plant", "level"),
    [
        (two_stages_at_once, "should"),
        (expanded_at_another_path, "should"),
        (unstaged_at_the_new_path, "must"),
        (two_volumes_at_one_path, "implied"),
    ],
)
def test_a_protocol_finding_has_the_level_that_the_specification_gives_it(plant, level):
    assert [each.level for each in plant().finish().result().findings if each.check == "protocol"] == [level]
