"""The stories of the bugs of host volumes and allocations' folders, which `test_recognisers.py` tells twice each."""

from mountproof.history import records
from mountproof.history.views import Request, TaskMount
from tests.bugs.host_story import TWO_CLIENTS, HostStory
from tests.bugs.stories import NOTHING, story


def _rebooted(real, folder):
    """In the near miss, the folder is unmounted with no reboot."""
    s = HostStory(f"{NOTHING}, reboot: client-1")
    a = s.run("a", volumes=())
    real and s.begin().power_cycle().start_task(a)
    return s.leave_unmounted(a, folder)


story("28274")(lambda real: _rebooted(real, "secrets"))
story("alloc-unmounted-by-reboot")(lambda real: _rebooted(real, "alloc"))


def _wiped(part):
    s = HostStory(f"{NOTHING}, {{reboot: client-1, wipe: [{part}]}}")
    a = s.run("a", volumes=())
    return s.begin().power_cycle().lose_folders(a).observe(), a


@story("27933")
def _(real):
    """In the near miss, the client never tries to start the task."""
    s, a = _wiped("allocations")
    return s.fail_to_start(a) if real else s


@story("running-without-task")
def _(real):
    return _wiped("allocations, state" if real else "allocations")[0]


@story("18034")
def _(real):
    """In the near miss, the successor is on another client."""
    s = HostStory(extra=TWO_CLIENTS)
    old = s.run("a", volumes=(), disk="sticky")
    s.end_task(old)
    s.start_task(
        s.hand_on(old, s.place("a", "client-1" if real else "client-2", volumes=(), disk="sticky", previous=old))
    )
    return s.lose_folders(old)


@story("24519")
def _(real):
    """In the near miss, the task has one of the two inner mounts, so its bind mount is recursive."""
    s = HostStory()
    s.make(static=True, below=("inner", "other"))
    s.start_task(s.place("a"), below=() if real else ("other",))
    return s


@story("host-to-task-ignored")
def _(real):
    s = HostStory()
    s.make(static=True, **{} if real else {"device": "8:2:/other"})
    s.run("a", asked=TaskMount(propagation="host-to-task"))
    return s


@story("27068")
def _(real):
    s = HostStory()
    s.make(asked={"mode": 0o777}, mode=0o755 if real else 0o700)
    s.start_task(s.place("a"), writes=False)
    return s


@story("28198")
def _(real):
    s = HostStory()
    s.make("data[0]" if real else "data")
    s.has_no_users = True
    s.run("a", per_alloc=real)
    return s


@story("placed-during-delete")
def _(real):
    """In the near miss, the job ran before the delete began."""
    s = HostStory("{cli: volume delete data}")
    key = s.make()
    real or s.run("a")
    deleted = s.plugin_call("HostVolumeDelete", key)
    real and s.run("a")
    deleted()
    return s.remove()


@story("create-cut-off")
def _(real):
    s = HostStory()
    key = s.make(listed=False)
    created = s.plugin_call("HostVolumeCreate", key)
    real and s.restart("server-1")
    created()
    return s


@story("last-volume-stays-ready")
def _(real):
    """In the near miss, the client has another volume."""
    s = HostStory()
    s.make()
    real or s.make("more", static=True)
    return s.restart().remove(from_servers=False)


@story("28097")
def _(real):
    s = HostStory()
    s.make()
    s.place("a", volumes=("data", "more"), sticky=real)
    return s


@story("28301")
def _(real):
    """In the near miss, the panic is somewhere else."""
    s = HostStory()
    s.tell_to_stop(s.run("a", volumes=()))
    s.agent(
        "server-1", "panicked", detail=f"processing eval panicked (in {'hostVolumeIsAvailable' if real else 'Next'})"
    )
    return s


@story("27773")
def _(real):
    """The last to start leads. In the near miss, only another server heard of an update."""
    steps = "upgrade: server-1, upgrade: server-2, upgrade: server-3, create: data"
    s = HostStory(steps, extra="cluster: {servers: 3}", versions=("1.9.7", "1.11.3"))
    s.leader = "server-3"
    for number in "123":
        s.restart(f"server-{number}", 1).settle().begin()
    s.log("server-3" if real else "server-1", "nomad: serf: EventMemberUpdate: server-2.global")
    return s.answer((500, "all servers should be running version 1.10.0 or later to use dynamic host volumes"))


def _sticky(steps=NOTHING, extra=TWO_CLIENTS):
    s = HostStory(steps, extra=extra)
    for node in s.clients:
        s.make(node=node)
    return s, s.run("a", sticky=True)


@story("sticky-claim-not-saved")
def _(real):
    s, _ = _sticky(f"{NOTHING}, restart: server-1", f"cluster: {{restore: {'snapshot' if real else 'log'}}}")
    s.begin().sticky.clear()
    return s.restart("server-1")


@story("28205")
def _(real):
    """In the near miss, the claim goes during another request."""
    request = "DELETE /v1/volumes/claim/x?namespace=other" if real else "GET /v1/nodes"
    s, _ = _sticky(f"{NOTHING}, {{api: '{request}', policy: 'namespace \"other\" {{}}'}}", "cluster: {acl: true}")
    s.begin().observe().sticky.clear()
    return s


def _moved(*, drained, ended=True, collected=False):
    s, old = _sticky()
    s.ineligible = {"client-1"} if drained else set()
    s.blocked[old.job] = "missing compatible host volumes"
    (s.end_task if ended else s.tell_to_stop)(old).wait(2)
    collected and s.collect(old)
    s.run("a", "client-2", sticky=True)
    return s


story("sticky-claim-used-up")(lambda real: _moved(drained=not real))
story("sticky-claim-collected")(lambda real: _moved(drained=True, collected=real))
story("27613")(lambda real: _moved(drained=True, ended=not real))


def sticky_static_volume():
    s = HostStory("{run: a, expect: blocked}")
    s.make(static=True)
    s.add(
        records.JobSubmitted(
            job="default/a", count=1, requests=[Request(group="app", source="data", type="host", sticky=True)]
        )
    )
    error = "failed to process evaluation: Task group volume claim insert failed: object missing primary index"
    return s.log("server-1", f'worker: error invoking scheduler: error="{error}"')
