"""The stories of the bugs of CSI volumes, which `test_recognisers.py` tells twice each."""

from mountproof.history import records
from mountproof.history.views import MountSpec, PluginInstance, Request
from tests.bugs.stories import NOTHING, SHARED, Story, story

SINGLE, TWO_CLIENTS = "single-node-writer", "cluster: {clients: 2}"
HOOK = 'failed to setup alloc: pre-run hook "csi_hook" failed: '
OLD_PATH = "staging/data/rw"
UPGRADE = {"steps": f"{NOTHING}, upgrade: client-1", "versions": ("1.7.7", "1.9.7")}


def unstage_for(s, alloc):
    s.end_task(alloc).calls(alloc, "NodeUnpublish", "NodeUnstage")
    return s.release(alloc)


# Staging


@story("25813")
def _(real):
    """The near miss restarts the client before the jobs start."""
    s = Story()
    real or s.restart()
    a, _ = s.run("a"), s.run("b")
    real and s.restart()
    return unstage_for(s, a)


@story("unstage-after-redeploy")
def _(real):
    s = Story(extra=TWO_CLIENTS)
    a, _ = s.run("a"), s.run("b")
    s.replace_plugin("client-1" if real else "client-2")
    return unstage_for(s, a)


@story("unstage-with-mount-options")
def _(real):
    s = Story()
    a, _ = (s.run(job, options="ext4" if real else None) for job in "ab")
    return unstage_for(s, a)


@story("20424")
def _(real):
    """In the near miss, the second job's publish was over long before."""
    s = Story()
    a, b = s.run("a"), s.place("b")
    end = s.send("NodePublish", b, hold=True)
    real or (end(), s.wait(2))
    unstage_for(s, a)
    real and end()
    s.start_task(b)
    return s


@story("26832")
def _(real):
    """In the near miss, staging is skipped although the unstage ended seconds before."""
    s = Story()
    a = s.run("a")
    s.end_task(a).send("NodeUnpublish", a)
    end = s.send("NodeUnstage", a, hold=True)
    s.release(a)
    real or (end(), s.wait(3))
    b = s.place("b")
    s.send("NodePublish", b)
    real and end()
    s.start_task(b)
    return s


# Paths


@story("18741")
def _(real):
    """In the near miss, the shared path has a namespace, and it is the wrong one."""
    s = Story(volumes="{x/data: {}, y/data: {}}", jobs="{x/a: {volumes: [data]}, y/a: {volumes: [data]}}")
    for job in ("x/a", "y/a"):
        s.calls(s.place(job), "ControllerPublish", "NodeStage", staging=OLD_PATH if real else "staging/x/data/rw")
    return s


@story("staged-per-usage")
def _(real):
    s = Story(jobs=f"{{a: {{volumes: [data]}}, b: {{volumes: [data], read_only: {real}}}}}")
    s.run("a")
    s.run("b", staging="staging/default/data/ro", read_only=real)
    return s


@story("staged-twice-across-upgrade")
def _(real):
    """In the near miss, the client only restarts."""
    s = Story(**UPGRADE)
    s.run("a", staging=OLD_PATH)
    s.restart(build=int(real)).run("b")
    return s


@story("staging-left-across-upgrade")
def _(real):
    s = Story(**UPGRADE)
    a = s.place("a")
    s.calls(a, "ControllerPublish", "NodeStage", staging=OLD_PATH if real else "staging/default/elsewhere/rw")
    s.restart(build=1).calls(a, "NodeStage", "NodePublish")
    s.start_task(a)
    return s


@story("staging-left-by-downgrade")
def _(real):
    s = Story(**UPGRADE).restart(build=1)
    a = s.run("a")
    s.restart(build=0 if real else 1).end_task(a).calls(a, "NodeUnpublish", "NodeUnstage", staging=OLD_PATH)
    return s.release(a)


@story("expand-with-old-server")
def _(real):
    s = Story(**UPGRADE).restart(build=1)
    s.send("NodeExpand", s.run("a"), staging=OLD_PATH if real else "staging/other/data/rw")
    return s


@story("25253")
def _(real):
    s = Story()
    s.send("NodeExpand", s.run("a"), staging=OLD_PATH if real else "staging/other/data/rw")
    return s


# Attaching and detaching


@story("15415")
def _(real):
    """In the near miss, one allocation gets both calls."""
    s = Story()
    a = s.place("a")
    ends = [s.send("ControllerPublish", each, hold=True) for each in (a, s.place("b") if real else a)]
    s.observe()
    [end() for end in ends]
    return s


def detached_for_the_first(second):
    s = Story()
    a, b = s.run("a"), s.run("b")
    second(s, b)
    s.end_task(a).calls(a, "NodeUnpublish", "ControllerUnpublish")
    s.release(a).end_task(b).calls(b, "NodeUnpublish", "NodeUnstage")
    return s.release(b)


@story("detach-during-shutdown")
def _(real):
    """In the near miss, nobody has told the second allocation to stop."""
    return detached_for_the_first(lambda s, b: real and s.tell_to_stop(b))


@story("detach-before-unstage")
def _(real):
    """In the near miss, one allocation is detached before it has unmounted."""
    if real:
        return detached_for_the_first(lambda s, b: s.end_task(b))
    s = Story()
    a = s.run("a")
    s.end_task(a).calls(a, "NodeUnpublish", "ControllerUnpublish", "NodeUnstage")
    return s.release(a)


@story("24130")
def _(real):
    """In the near miss, nothing makes the leader look at the claims."""
    s = Story(f"{NOTHING}, {'gc: force' if real else NOTHING}")
    a = s.run("a")
    s.tell_to_stop(a).begin().observe().calls(a, "NodeUnpublish", "NodeUnstage", "ControllerUnpublish")
    return s.release(a)


@story("late-detach")
def _(real):
    """In the near miss, the first claim was released long before."""
    s = Story()
    a = s.run("a")
    s.end_task(a).calls(a, "NodeUnpublish", "NodeUnstage", "ControllerUnpublish")
    real or s.release(a).wait(3)
    b = s.place("b")
    s.send("ControllerPublish", b)
    end = s.send("ControllerUnpublish", a, hold=True)
    s.calls(b, "NodeStage", "NodePublish")
    real and s.release(a)
    s.start_task(b)
    end()
    return s


@story("claim-skips-attach")
def _(real):
    s = Story()
    s.controllers = {} if real else None
    a = s.observe().place("a")
    s.calls(a, "NodeStage", "NodePublish")
    s.start_task(a)
    return s


@story("claim-skips-detach")
def _(real):
    s = Story()
    a = s.run("a")
    s.controllers = {} if real else None
    unstage_for(s, a).controllers = None
    return s


# Claims


@story("claim-freed-while-mounted")
def _(real):
    """In the near miss, no unmount is tried."""
    s = Story()
    a = s.run("a")
    s.end_task(a)
    real and s.send("NodeUnpublish", a, code="INTERNAL")
    s.send("ControllerUnpublish", a)
    s.release(a).calls(a, "NodeUnpublish", "NodeUnstage")
    return s


@story("retry-skips-unmount")
def _(real):
    """In the near miss, the leader detaches without a try at unmounting."""
    s = Story()
    a = s.run("a")
    s.end_task(a).restart()
    real and s.send("NodeUnpublish", a, code="INTERNAL")
    s.send("ControllerUnpublish", a)
    return s.release(a)


@story("claim-cut-off")
def _(real):
    """In the near miss, a follower stops."""
    s = Story(extra="cluster: {servers: 3}")
    a = s.place("a")
    end = s.send("ControllerPublish", a, hold=True)
    s.observe().restart("server-1" if real else "server-2")
    end()
    return s.end_task(a, "failed", f"{HOOK}could not claim volume data: rpc error: EOF")


@story("failed-attach-keeps-claim")
def _(real):
    """In the near miss, the client does try to release the claim."""
    s = Story()
    a = s.place("a")
    s.send("ControllerPublish", a, code="NOT_FOUND")
    real or s.send("ControllerUnpublish", a)
    return s.end_task(a, "failed", f"{HOOK}could not claim volume data: controller attach volume: not found")


def purged(line):
    s = Story("kill: client-1, purge_node: client-1", extra=TWO_CLIENTS)
    a = s.run("a")
    del s.begin().statuses["client-1"]
    return s.end_task(a, "lost").log("server-1", line)


@story("25349")
def _(real):
    return purged(f"volumes_watcher: error releasing volume claims: volume_id={'data' if real else 'other'}")


@story("claim-gc-refused")
def _(real):
    return purged(f"worker: failed to process evaluation: {'Permission denied' if real else 'no such volume'}")


@story("stopping-task-collected")
def _(real):
    """In the near miss, the servers collect an allocation that they know to be running."""
    s = Story(f"{NOTHING}, gc: force")
    a = s.run("a")
    s.tell_to_stop(a, "pending" if real else "running").begin().forgotten.add(a.id)
    return s


def mounted_when_over(status, *, had_to_wait):
    steps = f"{NOTHING}, {{expect_calls: {{rpc: NodePublishVolume, count: 1}}}}"
    s = Story(steps, access=SINGLE, extra=TWO_CLIENTS)
    a = s.run("a")

    def leave():
        unstage_for(s, a).send("ControllerUnpublish", a)

    had_to_wait or leave()
    b = s.place("b", "client-2", claim=False)
    s.tell_to_stop(b, status).wait(1)
    had_to_wait and leave()
    s.calls(b, "ControllerPublish", "NodeStage", "NodePublish", "NodeUnpublish", "NodeUnstage", "ControllerUnpublish")
    return s.begin()


@story("lost-allocation-claims-again")
def _(real):
    return mounted_when_over("lost", had_to_wait=real)


@story("stopped-allocation-claims")
def _(real):
    return mounted_when_over("pending", had_to_wait=real)


# Restarts and drains


@story("13028")
def _(real):
    """In the near miss, the allocation fails with no restart."""
    s = Story()
    a = s.run("a")
    real and s.restart()
    return s.end_task(a, "failed", f"{HOOK}claim volumes: could not claim volume data: no servers")


@story("16809")
def _(real):
    s = Story()
    a = s.run("a")
    problem = "plugin fake for type csi-node not found" if real else "the state could not be read"
    s.restart().calls(a, "NodeUnpublish", "NodeUnstage", "ControllerUnpublish")
    s.update(a, status="failed", problem=HOOK + problem)
    return s.release(a)


@story("mount-abandoned")
def _(real):
    s = Story()
    a = s.place("a")
    s.calls(a, "ControllerPublish", "NodeStage", "NodePublish")
    problem = 'could not claim volume data: node plugin "fake" is not running' if real else "the state is damaged"
    return s.observe().restart().end_task(a, "failed", HOOK + problem).release(a)


@story("unmount-abandoned")
def _(real):
    """In the near miss, the client had left the staging mount and the claim seconds before it restarted."""
    s = Story()
    a = s.run("a")
    end = s.end_task(a).send("NodeUnpublish", a, hold=True)
    real or end()
    s.wait(3).restart()
    real and end()
    return s


def drained(*, task_runs, real):
    """In the near miss, the plugin is stopped with no drain."""
    s = Story()
    a = s.run("a")
    s.draining = {"client-1"} if real else set()
    s.tell_to_stop(a) if task_runs else s.end_task(a)
    return s.stop_plugin().end_task(a).release(a)


@story("14348")
def _(real):
    return drained(task_runs=True, real=real)


@story("drain-outruns-unmount")
def _(real):
    return drained(task_runs=False, real=real)


@story("drain-of-system-job")
def _(real):
    """In the near miss, the plugin is stopped with no drain."""
    s = Story()
    a = s.run("a")
    s.draining = {"client-1"} if real else set()
    s.add(s.judge.state.now.jobs["default/a"].model_copy(update={"type": "system"}))
    return s.tell_to_stop(a).stop_plugin().end_task(a).release(a)


@story("return-outruns-unmount")
def _(real):
    """In the near miss, the servers still know the plugin's allocation, and it goes on running."""
    s = Story(extra=TWO_CLIENTS)
    a = s.run("a")
    del s.statuses["client-1"]
    s.forgotten |= {a.id, s.plugins["client-1"].alloc} if real else {a.id}
    s.end_task(a, "lost").release(a).statuses["client-1"] = "ready"
    return s.observe().log("client-1", f"csi_hook: volume could not be unmounted: alloc_id={a.id}")


# Requests


@story("20530")
def _(real):
    """In the near miss, the two volumes have names of their own, and Nomad sends the same one."""
    s = Story(volumes="{x/data: {}, y/data: {}}", jobs="{}")
    for volume in ("x/data", "y/data"):
        s.submit(volume, name="data" if real else volume)
        s.journal("start", call=volume, rpc="CreateVolume", node="client-1", request={"name": "data"})
        s.close_call(volume)
        s.volumes[volume] = "vol-data"
    return s


def with_requests(spec, calls, *, update=None):
    """Mount a volume that was registered with `spec` and perhaps updated. `calls` has the fields of each call."""
    s = Story("register: data, register: data", volumes="{data: {later: true}}")
    for each in (spec, spec if update is None else update):
        s.submit(external_id="vol-default-data", **each).answer((200, "")).volumes["default/data"] = "vol-default-data"
        s.observe().begin()
    a = s.place("a")
    for rpc, fields in calls.items():
        s.send(rpc, a, **fields)
    return s


@story("24922")
def _(real):
    """In the near miss, only one kind of call lacks the context."""
    context = {"share": "/exports"}
    calls = {"ControllerPublish": {} if real else {"volume_context": context}, "NodeStage": {}}
    return with_requests({"context": context}, calls, update={})


@story("26766")
def _(real):
    secrets = {"secret_tags": {"password": "tag"}}
    calls = {"ControllerPublish": {}, "NodeStage": {}, "NodePublish": {} if real else secrets}
    return with_requests(secrets, calls)


@story("detach-without-secrets")
def _(real):
    """In the near miss, the detach has another value for the secret."""
    secrets = {"secret_tags": {"password": "tag"}}
    calls = {"ControllerPublish": secrets, "ControllerUnpublish": {} if real else {"secret_tags": {"password": "x"}}}
    return with_requests(secrets, calls)


@story("read-only-without-capability")
def _(real):
    """In the near miss, the plugin has the capability, and the job did not ask to read only."""
    s = Story(extra=f"plugin: {{read_only_attach: {str(not real).lower()}}}")
    s.submit(external_id="vol-default-data")
    request = Request(group="app", source="data", read_only=real, access=SHARED, attachment="file-system")
    a = s.place("a", read_only=real)
    s.add(records.JobSubmitted(job="default/a", count=1, requests=(request,)))
    capability = {"access_mode": {"mode": "MULTI_NODE_MULTI_WRITER"}}
    s.send("ControllerPublish", a, readonly=True, volume_capability=capability)
    return s


@story("delete-before-claim-check")
def _(real):
    """In the near miss, the data goes with no call to the plugin."""
    s = Story(f"{NOTHING}, {{delete: data, expect: refused}}")
    a = s.run("a")
    request = Request(group="app", source="data", access=SHARED, destination="/volumes/data")
    s.add(records.JobSubmitted(job="default/a", count=1, requests=(request,)))
    s.observe().begin()
    real and s.send("Delete", a)
    s.files.clear()
    return s


@story("18234")
def _(real):
    s = Story(f"{NOTHING}, cli: volume delete data")
    s.controllers = {} if real else None
    s.observe().begin().observe().agent("server-1", "panicked", detail="invalid memory address or nil pointer")
    return s


def refused(s, words):
    return s.begin().answer((500, words))


@story("absent-mount-options")
def _(real):
    s = Story(f"{NOTHING}, register: data").submit(mount_options=MountSpec(fs_type="" if real else "ext4"))
    s.run("a")
    return refused(s, "can not update mount options while volume is in use")


@story("17996")
def _(real):
    s = Story(f"{NOTHING}, register: data")
    s.ineligible = {"client-1"} if real else set()
    return refused(s, 'failed to find clients running controller plugin "fake"')


@story("unhealthy-controller-decides")
def _(real):
    s = Story(f"{NOTHING}, register: data", extra=TWO_CLIENTS)
    s.controllers = s.plugins | {"client-2": PluginInstance(healthy=not real, alloc="plugin-client-2", updated=s.time)}
    return refused(s, "plugin does not support creating volumes")


# Scheduling


@story("13380")
def _(real):
    """In the near miss, the claim is another job's."""
    s = Story(f"{NOTHING}, {{run: a, expect: blocked}}", access=SINGLE)
    s.run("a" if real else "b")
    s.begin().place("a", claim=False)
    return s


@story("second-reader-placed")
def _(real):
    jobs = "{a: {volumes: [data], read_only: true}, b: {volumes: [data], read_only: true}}"
    access = "single-node-reader-only" if real else "multi-node-reader-only"
    s = Story(f"{NOTHING}, run: b", access=access, jobs=jobs, extra=TWO_CLIENTS)
    s.run("a", read_only=True)
    s.begin().place("b", "client-2", claim=False, read_only=True)
    return s


@story("13416")
def _(real):
    """In the near miss, garbage collection has had its turn."""
    steps = f"{{lose: client-1, wait: false}}, {NOTHING if real else 'gc: force'}, run: b"
    s = Story(steps, access=SINGLE, extra=TWO_CLIENTS)
    a = s.run("a")
    s.statuses["client-1"] = "down"
    s.end_task(a, "lost").observe().begin().observe().begin().place("b", "client-2", claim=False)
    return s


@story("25245")
def _(real):
    """In the near miss, the volume was there all along."""
    s = Story("run: a", volumes=f"{{data: {{later: {real}}}}}")
    s.place("a", claim=False)
    s.allocs.clear()
    s.blocked["default/a"] = "missing CSI Volume data"
    s.observe().volumes["default/data"] = "vol-default-data"
    return s


@story("writer-stays-blocked")
def _(real):
    """In the near miss, the claim was free before the job was blocked."""
    s = Story(f"{NOTHING}, run: b", access=SINGLE)
    a = s.run("a")

    def leave():
        unstage_for(s, a).send("ControllerUnpublish", a)
        s.wait(2)

    real or leave()
    s.begin().place("b", claim=False)
    s.allocs = {a.id: s.allocs[a.id]}
    s.blocked["default/b"] = "CSI volume data has exhausted its available writer claims"
    s.observe()
    real and leave()
    return s


@story("27499")
def _(real):
    """In the near miss, a new plugin is placed and is not healthy."""
    s = Story(f"{NOTHING}, expect_plugin: healthy")
    s.ineligible = {"client-1"}
    s.stop_plugin().ineligible = set()
    s.observe()
    real or s.plugins.update({"client-1": PluginInstance(healthy=False, alloc="new", updated=s.time)})
    return s.begin()


@story("22192")
def _(real):
    """In the near miss, the plugin is stopped for another reason, long before the deadline."""
    s = Story(f"{NOTHING}, {{drain: client-1, {'by_force: true' if real else 'deadline: 1h'}, wait: false}}, gc: force")
    a = s.run("a")
    s.begin().tell_to_stop(a).stop_plugin().end_task(a).release(a)
    s.send("ControllerUnpublish", a)
    return s
