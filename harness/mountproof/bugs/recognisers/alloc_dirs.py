"""Bugs by which an allocation loses its own folders or mounts."""

from collections.abc import Iterator

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.records import AgentChanged
from mountproof.history.views import Alloc, Task
from mountproof.scenario import alloc_layout, rules
from mountproof.scenario.steps.base import Wiped
from mountproof.scenario.vocabulary import PLUGIN_JOBS


def _restored_without(place: Place, folder: str) -> Iterator[Cause]:
    """The finding's allocation ran before a reboot, and its task now runs with nothing mounted at that folder."""
    moment = place.finding.moment
    on_host = moment.hosts[place.node].alloc_dir
    mounted = {each.path for each in on_host.mounts} if on_host else set()
    for alloc in place.finding_allocs[:1]:
        paths = {f"{alloc_layout.task_folder(alloc.id, task)}/{folder}" for task in moment.processes.get(alloc.id, {})}
        for start in place.restarts(place.node):
            stop = place.stop_before(start)
            before = place.past.before(stop.time).hosts[place.node].alloc_dir
            if stop.event == "rebooted" and before and (paths - mounted) & {each.path for each in before.mounts}:
                evidence = [
                    f"{place.node} was rebooted while {place.who(alloc)} had `{folder}` mounted",
                    "the restored allocation ran its task again, and did not mount that folder again",
                ]
                yield Cause(start.time, evidence, is_the_finding=True)


@recognises("28274")
def _tmpfs_is_not_mounted_again(place: Place) -> Iterator[Cause]:
    return _restored_without(place, "secrets")


@recognises("alloc-unmounted-by-reboot")
def _shared_folder_is_not_mounted_again(place: Place) -> Iterator[Cause]:
    message = place.finding.violation.message
    if "`alloc` folder" in message or message.endswith(" to /alloc/data"):
        yield from _restored_without(place, "alloc")


def _wiped_under(place: Place, part: Wiped) -> Iterator[tuple[Alloc, Task, AgentChanged]]:
    """Each task of the finding's job that ran when this part of the disk was wiped, with the agent's next start."""
    violation = place.finding.violation
    jobs = set(PLUGIN_JOBS.values()) if place.breaks(rules.EXPECTED_PLUGIN) else {violation.subject}
    for time in (began for began, step in place.past.steps if part in step.wiped_on(place.node)):
        for task in place.past.before(time).hosts[place.node].tasks:
            alloc = place.finding.moment.allocs[task.alloc]
            if alloc.job in jobs and (alloc.id in violation.allocs or not violation.allocs):
                yield from ((alloc, task, start) for start in place.restarts(place.node, time)[:1])


@recognises("27933")
def _allocation_is_restored_without_its_folder(place: Place) -> Iterator[Cause]:
    on_host = place.finding.moment.hosts[place.node].alloc_dir
    for alloc, task, start in _wiped_under(place, "allocations"):
        is_logged = place.logged("running driver failed", alloc.id, after=start.time, by=[place.node])
        was_tried = is_logged or any(each.driver_failed for each in alloc.tasks.values())
        is_gone = on_host and alloc_layout.task_folder(alloc.id, task.name) not in on_host.folders
        if is_gone and was_tried:
            evidence = [
                f"the folder of {place.who(alloc)} was wiped while the agent on {place.node} was down",
                "the agent restored the allocation all the same, and its driver could not start the task",
            ]
            yield Cause(start.time, evidence, is_the_finding=True)


@recognises("running-without-task")
def _new_runner_waits_for_a_pending_task(place: Place) -> Iterator[Cause]:
    refused = [
        (alloc, task, start)
        for alloc, task, start in _wiped_under(place, "allocations")
        if place.logged("error restoring alloc", alloc.id, after=start.time, by=[place.node])
    ]
    for alloc, _, start in refused or _wiped_under(place, "state"):
        is_idle = not any(
            alloc.id in each.moment.tasks
            for each in place.past.changes(start.time, place.finding.time)
            if each.time > start.time
        )
        if alloc.wanted and alloc.status == "running" and not alloc.problem and is_idle:
            evidence = [
                f"{place.node} came back {'and could not restore' if refused else 'with no state for'} "
                f"{place.who(alloc)}",
                "it took the allocation from the servers again, with the task as running, and has never started that",
            ]
            yield Cause(start.time, evidence, is_the_finding=True)


@recognises("18034")
def _successor_destroys_the_whole_folder(place: Place) -> Iterator[Cause]:
    moment = place.finding.moment
    for alloc in place.finding_allocs:
        job, placed = moment.job_of(alloc), place.first_seen(alloc)
        for successor in moment.allocs_of(alloc.job) if alloc.ended and job and alloc.group in job.sticky_disks else ():
            is_later = successor.previous == alloc.id or (
                not successor.previous and place.first_seen(successor) > placed
            )
            if is_later and (successor.node, successor.group) == (alloc.node, alloc.group):
                evidence = [
                    f"{place.who(successor)} took over the ephemeral disk of {place.who(alloc)} on {place.node}",
                    "the whole folder of the earlier allocation went with that",
                ]
                yield Cause(place.first_seen(successor), evidence, is_the_finding=True)
