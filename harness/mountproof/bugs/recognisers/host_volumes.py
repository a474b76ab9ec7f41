"""Bugs by which a host volume is mounted wrongly, or is made, scheduled or deleted wrongly."""

from collections.abc import Iterator

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.checks.delivery.task_mounts import lacking_mounts
from mountproof.history.calls import Call
from mountproof.history.moment import Use
from mountproof.history.views import TaskMount
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.vocabulary import HOST_CREATE, HOST_DELETE


def _uses(place: Place) -> list[Use]:
    """The uses of a host volume that the finding is about."""
    finding = place.finding
    return [
        use
        for use in finding.moment.uses
        if not use.is_csi and use.volume == finding.violation.subject and use.alloc in place.finding_allocs[:1]
    ]


def _task_mounts(place: Place) -> Iterator[tuple[Use, TaskMount, TaskMount]]:
    """Each mount of the right folder, as it was asked for and as the task has it."""
    for use in _uses(place):
        for name, task in place.finding.moment.processes.get(use.alloc.id, {}).items():
            for destination, asked in use.request.mounts.get(name, {}).items():
                found = (task.mounts or {}).get(destination)
                is_read_only = asked.read_only or use.request.read_only
                if found and use.mount and (found.source, found.read_only) == (use.mount.source, is_read_only):
                    yield use, asked, found


def _calls(place: Place, rpc: str) -> list[Call]:
    """The calls to this client's host volume plugin about the finding's volume."""
    name = place.finding.violation.subject.rpartition("/")[2]
    calls = (each for each in place.state.calls.values() if (each.rpc, each.node) == (rpc, place.node))
    return [each for each in calls if each.request["name"] == name and each.began <= place.finding.time]


@recognises("24519")
def _bind_mount_is_not_recursive(place: Place) -> Iterator[Cause]:
    for use, asked, found in _task_mounts(place):
        if found.propagation == asked.propagation and (inner := lacking_mounts(use, found, place.finding.moment)):
            evidence = [
                f"{place.node} had a filesystem mounted at {inner[0]} in {short_name(use.volume)}",
                f"{use.job} got the volume's folder, and none of the mounts inside it",
            ]
            yield from [] if found.below else [Cause(place.finding.time, evidence, is_the_finding=True)]


@recognises("host-to-task-ignored")
def _mount_under_the_chroot_is_made_private(place: Place) -> Iterator[Cause]:
    allocs = place.finding.moment.hosts[place.node].alloc_dir
    for use, asked, found in _task_mounts(place):
        is_beside = allocs and allocs.source.rpartition(":/")[0] == found.source.rpartition(":/")[0]
        if is_beside and (asked.propagation, found.propagation) == ("host-to-task", "private"):
            evidence = [
                f"{short_name(use.volume)} is on the filesystem that holds the allocations of {place.node}",
                f"{use.job} asked for host-to-task propagation, and its mount follows no other",
            ]
            yield Cause(place.finding.time, evidence, is_the_finding=True)


@recognises("27068")
def _umask_applies_to_the_mode(place: Place) -> Iterator[Cause]:
    """A task that may override permissions writes to the volume all the same."""
    moment, volume = place.finding.moment, place.finding.violation.subject
    shut_out = [f"{use.job} has never been able to write to it" for use in _uses(place) if not use.marks]
    for listed in moment.dynamic_volumes(volume, place.node) if shut_out or place.breaks(rules.WRONG_MODE) else ():
        folder = moment.hosts[place.node].volumes.get(listed.path)
        if listed.mode and folder and listed.mode != folder.mode == listed.mode & ~0o022:
            evidence = [
                f"{short_name(volume)} asked for the mode {listed.mode:o}",
                f"its folder has {folder.mode:o}, which is that without the agent's umask",
                *shut_out[:1],
            ]
            yield Cause(place.finding.time, evidence, is_the_finding=True)


@recognises("28198")
def _per_alloc_request_does_not_count(place: Place) -> Iterator[Cause]:
    for use in (each for each in _uses(place) if each.request.per_alloc and each.dynamic):
        views = (seen.moment.nomad.host_volumes or {} for seen in place.past.changes(0, place.finding.time))
        if not any(use.alloc.id in each[use.dynamic].users for each in views if use.dynamic in each):
            evidence = [
                f"{use.job} has {short_name(use.volume)} through a `per_alloc` request",
                "the servers never listed that allocation with the volume, so nothing kept it from being deleted",
            ]
            yield Cause(place.first_seen(use.alloc), evidence, is_the_finding=True)


@recognises("placed-during-delete")
def _volume_stays_ready_while_it_is_deleted(place: Place) -> Iterator[Cause]:
    moment, name = place.finding.moment, place.finding.violation.subject
    users = [each for each in moment.allocs.values() if name in dict(moment.requests_of(each, "host"))]
    for call in (each for each in _calls(place, HOST_DELETE) if each.code == "OK"):
        for alloc in (each for each in users if each.node == place.node):
            if call.began < place.first_seen(alloc) and place.observed_before(place.first_seen(alloc)) < (
                call.ended or 0
            ):
                evidence = [
                    f"{place.who(alloc)} was placed while the plugin on {place.node} was deleting {short_name(name)}",
                    "the plugin went on, and deleted the volume under it",
                ]
                yield Cause(place.first_seen(alloc), evidence, is_the_finding=True)


@recognises("create-cut-off")
def _volume_is_made_before_it_is_recorded(place: Place) -> Iterator[Cause]:
    for call in _calls(place, HOST_CREATE):
        stops = [each for each in place.leader_stops() if call.began < each.time < (call.answered or 0)]
        views = (seen.moment.nomad.host_volumes or {} for seen in place.past.changes(0, place.finding.time))
        if stops and call.code == "OK" and not any(call.request["id"] in each for each in views):
            evidence = [
                f"the leader stopped while the plugin on {place.node} was creating {call.request['name']}",
                "the client kept the volume, and the servers never recorded it",
            ]
            yield Cause(stops[0].time, evidence, is_the_finding=True)


@recognises("last-volume-stays-ready")
def _node_with_no_volumes_is_skipped(place: Place) -> Iterator[Cause]:
    moment = place.finding.moment
    for volume in moment.dynamic_volumes(place.finding.violation.subject, place.node):
        starts = place.restarts(place.node)
        had_it = starts and place.past.before(starts[-1].time).host_volume(place.node, volume.name)
        if had_it and volume.state == "ready" and not moment.nomad.nodes[place.node].volumes:
            evidence = [
                f"{place.node} could not restore {short_name(volume.name)}, and told the servers that it has no "
                "volumes",
                "they still list the volume as ready",
            ]
            yield Cause(starts[-1].time, evidence, is_the_finding=True)


@recognises("28097")
def _sticky_request_is_checked_wrongly(place: Place) -> Iterator[Cause]:
    moment, message = place.finding.moment, place.finding.violation.message
    for alloc in place.finding_allocs:
        requests = list(moment.requests_of(alloc, "host"))
        has = {volume: moment.host_volume(place.node, volume) for volume, _ in requests}
        sticky = [volume for volume, each in requests if each.sticky and (known := has[volume]) and known.id]
        if sticky and (missing := [volume for volume, known in has.items() if not known]):
            evidence = [
                f"{place.node} has {short_name(sticky[0])}, which {place.who(alloc)} asks for as sticky",
                f"the scheduler placed it there, though the client has no {short_name(missing[0])}",
            ]
            yield Cause(place.first_seen(alloc), evidence, is_the_finding=True)
    is_a_job = place.breaks(rules.EXPECTED_JOB)
    failed = place.logged("error invoking scheduler", "volume claim insert failed", after=0)
    for job in moment.jobs.values() if failed and (is_a_job or "volume claim insert failed" in message) else ():
        static = [
            each.source
            for each in job.requests
            if each.sticky and (known := moment.host_volume(place.node, each.source)) and not known.id
        ]
        if static and not moment.allocs_of(job.job) and (job.job == place.finding.violation.subject or not is_a_job):
            evidence = [
                f"{short_name(job.job)} asks for the static volume {static[0]} as sticky",
                "the scheduler placed it, and the claim could not be saved, since the volume has no ID",
            ]
            yield Cause(min(failed or 0, place.finding.time), evidence, is_the_finding=True)


@recognises("28301")
def _scheduler_looks_up_a_group_that_is_gone(place: Place) -> Iterator[Cause]:
    moment, message = place.finding.moment, place.finding.violation.message
    is_it = "(in hostVolumeIsAvailable)" in message if place.breaks(rules.AGENT_PANIC) else "nil pointer" in message
    for panic in (each for each in place.past.agents if "(in hostVolumeIsAvailable)" in each.detail and is_it):
        there = [each for each in place.past.before(panic.time).allocs.unended.values() if each.node == place.node]
        if stopping := [each for each in there if each.desired != "run" or moment.allocs[each.id].desired != "run"]:
            evidence = [
                f"{place.who(stopping[0])} was still stopping on {place.node}",
                "the scheduler looked up its group to check for another writer, and panicked",
            ]
            yield Cause(min(panic.time, place.finding.time), evidence, is_the_finding=True)


@recognises("27773")
def _leader_keeps_the_old_version_of_a_peer(place: Place) -> Iterator[Cause]:
    builds = place.past.builds_at(place.finding.time)
    leader = place.finding.moment.nomad.leader
    is_upgraded = all(builds[node] == len(place.state.plan.versions) - 1 for node in place.servers)
    if "all servers should be running version" not in place.finding.violation.message or not is_upgraded:
        return
    for start in place.restarts(leader)[-1:] if leader else ():
        for peer in (each for each in place.servers if each != start.node):
            if place.logged(f"EventMemberUpdate: {peer}.", after=start.time, by=[start.node]):
                evidence = [
                    f"every server runs {place.version_of(start.node, start.time)}",
                    f"the leader, {start.node}, heard of the change to {peer} only as an update of a member",
                ]
                yield Cause(start.time, evidence, is_the_finding=True)
