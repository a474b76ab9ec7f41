"""Bugs by which a client loses track of a mount when it restarts, is drained, or returns."""

from collections.abc import Iterator
from itertools import pairwise

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.records import AgentChanged
from mountproof.history.views import Alloc
from mountproof.scenario.steps.nodes import Drain
from mountproof.scenario.vocabulary import ATTACH, PUBLISH, STAGE, SYSTEM_JOB_TYPES, UNPUBLISH, UNSTAGE


def _failed_restores(place: Place, words: str) -> Iterator[tuple[Alloc, AgentChanged, bool]]:
    """Each allocation that a restarted client failed with these words, that restart, and whether its task had run."""
    for alloc in place.allocs:
        if words in place.setup_error(alloc):
            failed = min(place.first_seen(alloc, lambda each: each.ended), place.finding.time)
            for start in place.restarts(place.node, place.first_seen(alloc), failed)[-1:]:
                yield alloc, start, alloc.id in place.past.before(place.stop_before(start).time).tasks


@recognises("13028")
def _restored_allocation_claims_again(place: Place) -> Iterator[Cause]:
    for alloc, start, had_run in _failed_restores(place, "could not claim volume"):
        if had_run and place.stop_before(start).event != "rebooted":
            evidence = [
                f"{place.node} restarted while {place.who(alloc)} ran with {place.name} mounted",
                "the restored allocation claimed the volume again, and failed when that claim did",
            ]
            yield Cause(start.time, evidence, harmed=place.things_of(alloc))


@recognises("16809")
def _allocation_is_restored_before_the_plugin(place: Place) -> Iterator[Cause]:
    for alloc, start, _ in _failed_restores(place, "csi-node not found"):
        if place.calls(PUBLISH, before=start.time, alloc=alloc):
            evidence = [
                f"{place.node} restarted while {place.who(alloc)} ran with {place.name} mounted",
                "the allocation was restored before the plugin, and failed for lack of it",
            ]
            yield Cause(start.time, evidence, harmed=place.things_of(alloc))


@recognises("mount-abandoned")
def _restored_allocation_forgets_its_mount(place: Place) -> Iterator[Cause]:
    for alloc, start, had_run in _failed_restores(place, "node plugin"):
        placed = place.observed_before(place.first_seen(alloc))
        if not had_run and (calls := place.calls(ATTACH, STAGE, PUBLISH, after=placed, before=start.time)):
            evidence = [
                f"{place.node} restarted after {calls[-1].rpc} of {place.name}, before the task of "
                f"{place.who(alloc)} ran",
                "the restored allocation claimed the volume again before the node plugin was back, and failed",
            ]
            yield Cause(start.time, evidence, harmed=place.things_of(alloc))


@recognises("unmount-abandoned")
def _restored_allocation_does_not_finish_unmounting(place: Place) -> Iterator[Cause]:
    for alloc in place.allocs:
        for start in place.restarts(place.node, place.stopped_at(alloc))[:1]:
            since = place.observed_before(place.stopped_at(alloc))
            calls = place.calls(PUBLISH, after=since, before=start.time, alloc=alloc)
            calls += place.calls(UNPUBLISH, UNSTAGE, after=since, before=start.time)
            # The client was in the middle of it, and had not got stuck in some other way long before.
            last_seen = place.observed_before(place.stop_before(start).time)
            busy = [each for each in calls if (each.answered or start.time) >= last_seen or each.has_failed]
            was_running = alloc.id in place.past.before(place.stop_before(start).time).tasks
            is_claimed = alloc.id in place.claims(place.finding.moment)
            if (busy or was_running) and is_claimed and place.claim_state(alloc, start.time) != "detaching":
                when = f"during {busy[-1].rpc} of {place.name}" if busy else "while the task was shutting down"
                evidence = [
                    f"{place.node} restarted {when}, after {place.who(alloc)} had been told to stop",
                    f"the restarted client did not go on to unmount {place.name}, or release its claim",
                ]
                yield Cause(start.time, evidence, harmed=place.things_of(alloc))


def _mounted_when_the_plugin_was_stopped(place: Place) -> Iterator[tuple[Alloc, float, bool]]:
    """Each allocation as it was then, the time, and whether the client was seen draining just before."""
    for before, after in pairwise(place.past.changes(0, place.finding.time)):
        stopped = [
            plugin
            for plugin in place.node_plugins()
            if plugin.id in before.moment.allocs.unended and before.moment.allocs[plugin.id].desired == "run"
            if after.moment.allocs[plugin.id].desired == "stop" and after.moment.allocs[plugin.id].status != "lost"
        ]
        for alloc in place.allocs if stopped else ():
            is_mounted = any(mount.alloc == alloc.id for _, mount in before.moment.mounts())
            is_mounted |= place.claim_state(alloc, before.time) == "unpublishing"
            if is_mounted and (then := after.moment.allocs.get(alloc.id)):
                yield then, after.time, _was_draining(place, after.time)


def _was_draining(place: Place, time: float) -> bool:
    """Nodes and allocations are not read at one instant, so a drain may be seen to end one observation early."""
    last = place.observed_before(time)
    nodes = (place.past.before(each).nomad.nodes.get(place.node) for each in (last, place.observed_before(last)))
    return any(node and node.draining for node in nodes)


def _is_of_a_system_job(place: Place, alloc: Alloc) -> bool:
    job = place.finding.moment.job_of(alloc)
    return bool(job and job.type in SYSTEM_JOB_TYPES)


def _was_cut_short(place: Place, time: float) -> bool:
    """Whether the client's latest drain was forced, or had reached its deadline by that time."""
    for began, step in reversed(place.steps(Drain.key, before=time)):
        if step.may_end("", place.node):
            deadline = step.drain_deadline
            return deadline is not None and began + deadline <= time
    return False


@recognises("22192")
def _deadline_stops_the_plugin_with_the_rest(place: Place) -> Iterator[Cause]:
    for alloc, time, _ in _mounted_when_the_plugin_was_stopped(place):
        if _was_cut_short(place, time) and not alloc.ended and not _is_of_a_system_job(place, alloc):
            evidence = [
                f"the drain of {place.node} was forced or reached its deadline, and stopped the plugin",
                f"{place.who(alloc)} was still running with {place.name} mounted",
            ]
            yield Cause(time, evidence, harmed=place.things_of(alloc))


def _drained_with_the_plugin(place: Place, *, task_runs: bool) -> Iterator[Cause]:
    for alloc, time, was_draining in _mounted_when_the_plugin_was_stopped(place):
        is_forced = task_runs and _was_cut_short(place, time)
        if was_draining and alloc.ended != task_runs and not _is_of_a_system_job(place, alloc) and not is_forced:
            state = "had ended" if alloc.ended else "was still running"
            evidence = [
                f"the drain of {place.node} stopped the plugin when {place.who(alloc)} {state}",
                f"{place.name} had not been unmounted by then",
            ]
            yield Cause(time, evidence, harmed=place.things_of(alloc))


@recognises("14348")
def _drain_stops_the_plugin_first(place: Place) -> Iterator[Cause]:
    return _drained_with_the_plugin(place, task_runs=True)


@recognises("drain-outruns-unmount")
def _drain_does_not_wait_for_the_unmount(place: Place) -> Iterator[Cause]:
    return _drained_with_the_plugin(place, task_runs=False)


@recognises("drain-of-system-job")
def _drain_stops_all_system_jobs_at_once(place: Place) -> Iterator[Cause]:
    """With nothing to migrate, a drain may be over before it is ever seen."""
    for alloc, time, was_draining in _mounted_when_the_plugin_was_stopped(place):
        step = next((step for began, step in reversed(place.past.steps) if began < time), None)
        is_drained = was_draining or (isinstance(step, Drain) and step.node == place.node)
        # Allocations are not all read at one instant, so the second stop may be seen one observation later.
        is_together = place.observed_before(min(place.stopped_at(alloc), place.finding.time)) <= time
        if is_drained and is_together and _is_of_a_system_job(place, alloc):
            evidence = [
                f"the drain of {place.node} stopped the plugin together with the system job {place.who(alloc)}",
                f"{place.name} had not been unmounted by then",
            ]
            yield Cause(time, evidence, harmed=place.things_of(alloc))


@recognises("return-outruns-unmount")
def _returning_client_destroys_the_plugin_too(place: Place) -> Iterator[Cause]:
    for before, after in pairwise(place.past.changes(0, place.finding.time)):
        if place.node in before.moment.nomad.nodes or place.node not in after.moment.nomad.nodes:
            continue
        listed = before.moment.allocs.listed
        mounted = {mount.alloc for node, mount in before.moment.mounts() if node == place.node}
        plugins = [each for each in place.node_plugins() if each.id in before.moment.allocs]
        if not plugins:
            continue
        # The servers tell a client that they don't know that it has no allocation, even if they still want one there.
        plugin = plugins[-1]
        was_wanted = before.moment.allocs[plugin.id].wanted
        if plugin.id in listed and not (was_wanted and plugin.desired == "run" and plugin.status == "complete"):
            continue
        for alloc in place.allocs:
            gave_up = place.logged("could not be unmounted", alloc.id, after=before.time, by=[place.node])
            if gave_up and alloc.id in mounted and alloc.id not in listed:
                evidence = [
                    f"{place.node} returned after the servers had forgotten it and {place.who(alloc)}",
                    f"it destroyed the plugin's allocation too, and gave up unmounting {place.name}",
                ]
                yield Cause(before.time, evidence, harmed=place.things_of(alloc))
