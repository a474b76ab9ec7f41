"""The rules about host volumes, sticky claims and allocations' own folders. The set of findings is compared whole."""

import pytest

from mountproof.checks.coverage import coverage_of
from mountproof.history.views import TaskMount
from tests.bugs.host_story import DISK, TWO_CLIENTS, HostStory
from tests.bugs.stories import NOTHING

FIRED = set()
STORIES = []


def finds(*rules):
    """The function tells a story, in which just these rules are broken."""
    FIRED.update(rules)
    return lambda tell: STORIES.append(pytest.param(tell, set(rules), id=tell.__name__))


def running(then="gc: force", *, extra="", static=False, **keys):
    s = HostStory(f"{NOTHING}, {{{then}}}", extra=extra)
    for node in s.clients:
        s.make(node=node, static=static)
    return s, s.run("a", **keys)


# The checks that CSI volumes have too


@finds("isolation/wrong-volume", "delivery/task-mount", "data/foreign")
def a_task_gets_another_volume_of_its_client():
    s = HostStory()
    s.make(static=True), s.make("more", static=True)
    s.run("b", volumes=["more"])
    s.start_task(s.place("a"), source=f"{DISK}/volumes/more")
    return s


@finds("isolation/wrong-volume")
def a_task_gets_the_dynamic_volume_of_another_namespace():
    s = HostStory()
    s.make("team-a/data")
    s.run("a")
    return s


@finds()
def a_disk_is_unpacked_on_another_client_under_the_old_allocations_name():
    s, a = running(extra=TWO_CLIENTS)
    s.dirs["client-2"].add(f"alloc/{a.id}/passing")
    s.observe().dirs["client-2"].clear()
    return s.observe()


@finds("host-volumes/wrong-mode")
def a_folder_is_made_with_another_mode():
    s = HostStory()
    s.make(asked={"mode": 0o770}, mode=0o777)
    s.run("a")
    return s


@finds("host-volumes/wrong-mode")
def a_folder_is_given_its_group_as_its_user():
    s = HostStory()
    s.make(asked={"uid": 1, "gid": 2}, uid=2, gid=1)
    s.run("a")
    return s


@finds("data/lost")
def a_restart_empties_the_volume():
    s, _ = running("restart: client-1")
    s.begin().files.clear()
    return s.restart()


@finds()
def a_volume_of_the_same_name_on_another_client_has_its_own_data():
    s, a = running(extra=TWO_CLIENTS)
    s.end_task(a).run("a", "client-2")
    return s


@finds("delivery/task-mount")
def a_reader_can_write():
    s = HostStory()
    s.make(static=True)
    s.run("a", read_only=True)
    return s


@finds("continuity/mount-changed")
def a_restart_takes_the_mount_from_the_task():
    s, a = running("restart: client-1", static=True)
    s.begin().views[a.id] = {}
    return s.restart()


@finds("continuity/mount-changed", "alloc-dir/secrets-on-disk")
def a_restart_gives_the_client_another_tmpfs_than_the_task_has():
    s, a = running("restart: client-1")
    s.begin().own_mounts["client-1"][f"alloc/{a.id}/app/secrets"] = "0:99:/"
    return s.restart()


@finds("claims/missing")
def the_volume_does_not_list_its_user():
    s, _ = running()
    s.has_no_users = True
    return s


@finds("claims/two-writers")
def the_only_writer_comes_second():
    s, _ = running()
    s.run("b", access="single-node-single-writer")
    return s


# Sticky claims


@finds("claims/sticky-lost")
def a_claim_goes_after_its_job_has_stopped():
    s, a = running(sticky=True)
    s.end_task(a).sticky.clear()
    return s


@pytest.mark.parametrize(
    "step",
    [
        "stop: a, purge: true",
        "cli: volume claim delete -y x",
        "api: DELETE /v1/volumes/claim/x, policy: 'namespace \"def*\" {}'",
    ],
)
def test_a_claim_may_go_when_a_step_has_the_right_to_remove_it(step):
    s = HostStory(f"run: a, {{{step}}}", extra="cluster: {acl: true}")
    s.make()
    s.end_task(s.run("a", sticky=True)).begin().sticky.clear()
    assert s.broken() == set()


@finds("claims/sticky-moved")
def a_replacement_gets_another_volume():
    s, a = running(extra=TWO_CLIENTS, sticky=True)
    s.end_task(a).run("a", "client-2", sticky=True)
    return s


@finds("claims/sticky-moved", "alloc-dir/left-behind")
def a_job_that_is_being_scheduled_has_not_been_collected():
    s, a = running(extra=TWO_CLIENTS, sticky=True)
    s.end_task(a).forgotten.update(s.allocs)
    s.scheduling = ("default/a",)
    s.observe().run("a", "client-2", sticky=True)
    return s


@finds()
def a_second_allocation_gets_a_second_volume():
    s, _ = running(extra=TWO_CLIENTS, sticky=True)
    s.run("a", "client-2", sticky=True)
    return s


# Host volumes' own rules


@finds("host-volumes/misplaced")
def a_job_is_placed_where_its_volume_is_not():
    s = HostStory(extra=TWO_CLIENTS)
    s.make()
    s.place("a", "client-2")
    return s


@finds("host-volumes/ghost")
def a_listed_volume_has_no_folder():
    s = HostStory()
    key = s.make()
    s.places["client-1"][s.listed[key].path] = None
    return s


@finds("host-volumes/ghost")
def a_deleted_volume_leaves_its_folder():
    s = HostStory()
    del s.listed[s.make()], s.told["client-1"]["data"]
    return s


@finds("host-volumes/unavailable")
def a_restart_does_not_restore_the_volume():
    s = HostStory()
    return s.change(s.make(), state="unavailable")


@finds()
def the_plugin_fails_to_restore_the_volume():
    s = HostStory()
    key = s.make()
    s.plugin_call("HostVolumeCreate", key)("INTERNAL", injected=True)
    return s.change(key, state="unavailable")


@finds("host-volumes/deleted-in-use", "mounts/missing", "data/lost")
def a_volume_is_deleted_under_its_task():
    return running()[0].remove()


@finds("host-volumes/deleted-unasked")
def a_restart_calls_delete():
    s = HostStory("restart: client-1")
    s.plugin_call("HostVolumeDelete", s.make())()
    return s.restart()


@finds()
def the_call_to_delete_is_read_after_the_answer():
    s = HostStory("create: data, delete: data")
    key = s.make()
    s.begin().answer((200, "{}")).plugin_call("HostVolumeDelete", key)()
    return s.remove()


@finds("host-volumes/too-early")
def a_volume_is_made_under_an_old_server():
    s = HostStory(versions=["1.9.7"])
    s.make(listed=False)
    return s.remove(from_servers=False)


@finds()
def a_restored_snapshot_lacks_a_newer_volume():
    s = HostStory("save_snapshot: old, restore_snapshot: old")
    key = s.make()
    del s.begin().listed[key]
    return s


# Allocations' own folders


@finds("alloc-dir/secrets-on-disk")
def secrets_are_on_the_disk():
    s, a = running()
    return s.leave_unmounted(a, "secrets")


@finds("alloc-dir/not-mounted")
def a_task_has_the_root_of_another():
    s, a = running()
    s.own[a.id]["local"] = TaskMount(source=f"{DISK}/alloc/other/app/local")
    return s


@finds()
def a_stopped_task_keeps_its_tmpfs():
    s, a = running()
    return s.end_task(a)


@finds("alloc-dir/left-behind")
def a_tmpfs_outlasts_collection():
    s, a = running()
    s.end_task(a).forgotten.add(a.id)
    s.dirs.clear()
    return s


@finds("alloc-dir/gone")
def a_folder_goes_before_collection():
    s, a = running()
    return s.end_task(a).lose_folders(a)


@pytest.mark.parametrize(
    ("step", "extra"),
    [
        ("api: GET /v1/client/gc", ""),
        ("gc: force", "cluster: {config: {client: 'client { gc_max_allocs = 1 }'}}"),
        ("reboot: client-1, wipe: allocations", ""),
    ],
)
def test_a_client_may_be_asked_to_drop_the_folder_of_an_ended_allocation(step, extra):
    s, a = running(step, extra=extra)
    assert s.end_task(a).begin().lose_folders(a).broken() == set()


@pytest.mark.parametrize(
    ("disk", "node", "is_promised"),
    [("sticky", "client-1", True), ("sticky", "client-2", False), ("migrate", "client-2", True)],
)
@pytest.mark.parametrize("is_handed_on", [True, False])
def test_a_disk_must_be_handed_on_as_its_job_asks(disk, node, is_promised, is_handed_on):
    s, old = running(extra=TWO_CLIENTS, disk=disk)
    new = s.end_task(old).place("a", node, disk=disk, previous=old)
    s.start_task(s.hand_on(old, new) if is_handed_on else new)
    assert s.broken() == ({"data/lost"} if is_promised and not is_handed_on else set())


@finds()
def a_disk_does_not_migrate_from_a_lost_client():
    s, old = running("lose: client-1", extra=TWO_CLIENTS, disk="migrate")
    s.statuses["client-1"] = "down"
    s.begin().end_task(old, "lost").run("a", "client-2", disk="migrate", previous=old)
    return s


@finds()
def a_wiped_volume_starts_empty():
    s, a = running("reboot: client-1, wipe: host-volumes", static=True)
    s.begin().power_cycle().files.clear()
    s.start_task(a)
    return s


@finds("data/lost")
def a_reboot_loses_what_an_earlier_task_wrote():
    s, a = running("reboot: client-1", static=True)
    s.end_task(a).begin().power_cycle().files.clear()
    s.run("a")
    return s


# The scheduler


def failing(error):
    return HostStory().log(
        "server-1", f'worker: error invoking scheduler: error="failed to process evaluation: {error}"'
    )


@finds("agents/evaluation-failed")
def an_evaluation_fails():
    return failing("object missing primary index")


@finds()
def an_evaluation_meets_an_election():
    return failing("rpc error: leadership lost while committing log")


@pytest.mark.parametrize(("tell", "rules"), STORIES)
def test_just_these_rules_are_broken(tell, rules):
    assert tell().broken() == rules


def test_a_task_that_outlives_the_servers_state_is_a_gap_and_no_finding():
    s, a = running("wipe_servers: all", static=True)
    s.begin().forgotten.add(a.id)
    assert s.broken() == set()
    assert coverage_of(s.judge).gaps == ("a still ran, unknown to the servers since they lost their state",)
