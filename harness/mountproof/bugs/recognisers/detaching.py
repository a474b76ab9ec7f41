"""Bugs by which the servers attach, detach or unmount a volume at the wrong time, or not at all."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.calls import Call
from mountproof.history.views import Alloc
from mountproof.scenario import rules
from mountproof.scenario.steps.nodes import CollectGarbage
from mountproof.scenario.vocabulary import ATTACH, DETACH, PUBLISH, STAGE, UNPUBLISH, UNSTAGE

_QUEUED = 1.0
"""A call to the controller that begins within this many seconds of the end of the last one had waited for it."""


def _told_to_stop(alloc: Alloc) -> bool:
    return alloc.desired != "run"


@recognises("15415")
def _controller_calls_are_not_serialized(place: Place) -> Iterator[Cause]:
    calls = place.calls_anywhere(ATTACH, DETACH)
    for call in place.calls(ATTACH, DETACH):
        other = place.overlapped_by(call, [each for each in calls if ATTACH in (each.rpc, call.rpc)])
        users = [each for each in place.allocs_anywhere if each.id in place.past.after(call).allocs]
        if other and len(users) > 1:
            evidence = [
                f"{place.who(*users[-2:])} claimed or released {place.name} at the same time",
                f"{call.rpc} began while the other's {other.rpc} was open",
            ]
            yield Cause(call.began, evidence, calls=[call])


def _detached_for_another(place: Place, *, task_runs: bool) -> Iterator[Cause]:
    """One allocation has unmounted, and the servers detach because the others that have not were told to stop too."""
    for detach in place.calls(DETACH):
        since = max((each.began for each in place.calls(PUBLISH, before=detach.began)), default=math.inf)
        unmounts = place.calls(UNPUBLISH, UNSTAGE, after=since, before=detach.began)
        unpublished = place.allocs_of([each for each in unmounts if each.has_succeeded_by(detach.began)])
        mounted, moment = place.allocs_of(detach.published), place.past.after(detach)
        if not mounted and detach.staged and place.calls(UNSTAGE, after=since, before=detach.began + _QUEUED):
            # The last one to unpublish is the one that unstages.
            mounted = place.allocs_of([each for each in unmounts if each.rpc == UNPUBLISH][-1:])
        gone = [each for each in unpublished if each not in mounted]
        is_undisturbed = not any(each.has_failed for each in unmounts) and not place.restarts(
            place.node, min((each.began for each in unmounts), default=math.inf), detach.began
        )
        stopping = [each for each in mounted if _is_stopping(place, each, detach)]
        is_running = any(each.id in moment.tasks for each in stopping)
        if gone and stopping and stopping == mounted and is_undisturbed and is_running == task_runs:
            state = "was still shutting down" if task_runs else "had yet to unmount it"
            evidence = [
                f"{place.who(*gone, *stopping)} shared {place.name} on {place.node}, and were all told to stop",
                f"ControllerUnpublishVolume followed the unmount of {place.who(*gone)}, while {place.who(*stopping)} "
                f"{state}",
            ]
            yield Cause(detach.began, evidence, calls=[detach], harmed=frozenset(each.id for each in stopping))


def _is_stopping(place: Place, alloc: Alloc, detach: Call) -> bool:
    """Whether it has been told to stop, and its client is seeing to that."""
    told = place.first_seen(alloc, _told_to_stop)
    is_told = _told_to_stop(place.past.after(detach).allocs.get(alloc.id, alloc)) and not place.setup_error(alloc)
    has_claim = place.claim_state(alloc, detach.began) != "none"
    return is_told and has_claim and not place.restarts(place.node, told, detach.began)


@recognises("detach-during-shutdown")
def _stopping_task_does_not_hold_the_detach(place: Place) -> Iterator[Cause]:
    return _detached_for_another(place, task_runs=True)


@recognises("detach-before-unstage")
def _unmounting_allocation_does_not_hold_the_detach(place: Place) -> Iterator[Cause]:
    return _detached_for_another(place, task_runs=False)


@recognises("24130")
def _claim_of_a_stopping_task_is_released(place: Place) -> Iterator[Cause]:
    for call in place.calls(UNPUBLISH):
        moment = place.past.after(call)
        for alloc in place.allocs_of([call]):
            then = moment.allocs.get(alloc.id, alloc)
            if alloc.id in moment.tasks and _told_to_stop(then) and then.status != "lost":
                told = place.observed_before(min(place.first_seen(alloc, _told_to_stop), call.began))
                if why := _why_claims_were_read(place, alloc, told, call):
                    evidence = [
                        f"{place.who(alloc)} was told to stop, and its task on {place.node} was still shutting down",
                        f"{why}, and NodeUnpublishVolume followed while the task ran",
                    ]
                    yield Cause(call.began, evidence, calls=[call], harmed=frozenset({alloc.id}))


def _why_claims_were_read(place: Place, alloc: Alloc, told: float, call: Call) -> str:
    """The leader looks at a volume's claims when it is elected, collects garbage, or sees the volume change."""
    if place.steps(CollectGarbage.key, after=told, before=call.began):
        return "the servers collected garbage"
    if any(place.restarts(server, told, call.began) for server in place.servers):
        return "a server restarted"
    # A client writes its claim just before it makes its calls, and releases it once they have been answered.
    others = [
        each
        for each in place.calls_anywhere()
        if each.alloc != alloc.id and any(told < time < call.began for time in (each.began, each.answered or math.inf))
    ]
    newcomers = [each for each in place.allocs_anywhere if each.id not in place.past.before(told).allocs]
    if others or any(each.id in place.past.after(call).allocs for each in newcomers):
        return f"another request changed {place.name}"
    return ""


def _had_queued(place: Place, call: Call) -> bool:
    """The leader sends a plugin's controller one call at a time, whatever their volumes."""
    earliest = call.began - _QUEUED * place.state.case.time_scale
    calls = (each for calls in place.past.calls.values() for each in calls if each.rpc in (ATTACH, DETACH))
    return any(each.began < call.began and (each.answered or math.inf) > earliest for each in calls)


@recognises("late-detach")
def _claims_are_not_read_again_for_the_detach(place: Place) -> Iterator[Cause]:
    yield from _queued_detach_follows_the_next_attach(place)
    yield from _leaders_unmount_outlasts_the_next_attach(place)


def _late(place: Place, detach: Call, new: Sequence[Alloc], evidence: Sequence[str]) -> Cause:
    until = min((each.began for each in place.calls(ATTACH, after=detach.began)), default=math.inf)
    mounts = place.calls(STAGE, PUBLISH, after=detach.ended or math.inf, before=until)
    return Cause(detach.began, evidence, calls=[detach, *mounts], harmed=frozenset(each.id for each in new))


def _leaders_unmount_outlasts_the_next_attach(place: Place) -> Iterator[Cause]:
    """A client unpublishes once for an allocation, so a second call is the leader's."""
    for detach, old in product(place.calls(DETACH), place.allocs):
        unpublishes = place.calls(UNPUBLISH, before=detach.began, alloc=old)
        if len(unpublishes) < 2 or not all(each.has_succeeded_by(detach.began) for each in unpublishes):
            continue
        first, leaders, moment = unpublishes[0], unpublishes[-1], place.past.after(detach)
        unmounted = max(
            each.answered or math.inf
            for each in (leaders, *place.calls(UNSTAGE, after=first.began, before=detach.began))
        )
        attaches = [each for each in place.calls(ATTACH, after=first.began, before=unmounted) if each.code == "OK"]
        new = [each for each in place.allocs if each.id in moment.allocs and moment.allocs[each.id].wanted]
        new = [each for each in new if not place.calls(PUBLISH, before=first.began, alloc=each)]
        if not attaches or not new or not 0 <= detach.began - unmounted < _QUEUED * place.state.case.time_scale:
            continue
        # The client may keep the leader's call waiting. Then only a change to another volume shows that it had begun.
        others = (each for calls in place.past.calls.values() for each in calls if each.volume != detach.volume)
        had_begun = leaders.began < attaches[0].began or any(
            first.began < each.began < attaches[0].began for each in others
        )
        if had_begun and not place.restarts(place.node, first.began, detach.began):
            evidence = [
                f"the leader was having {place.name} unmounted for {place.who(old)} when {place.who(*new)} claimed "
                f"it on {place.node}",
                "it went on to ControllerUnpublishVolume, after the attach for the new claim",
            ]
            yield _late(place, detach, new, evidence)


def _queued_detach_follows_the_next_attach(place: Place) -> Iterator[Cause]:
    for detach in place.calls(DETACH):
        attaches = [each for each in place.calls(ATTACH, before=detach.began) if each.code == "OK"]
        moment = place.past.after(detach)
        new = [each for each in place.allocs if each.id in moment.allocs and moment.allocs[each.id].wanted]
        if not attaches or not new:
            continue
        attach, placed = attaches[-1], min(place.observed_before(place.first_seen(each)) for each in new)
        # The detach is for an allocation that had unmounted, and whose claim was there when the new one was placed.
        old = place.allocs_of([each for each in place.calls(UNPUBLISH) if each.has_succeeded_by(detach.began)])
        old = [each for each in old if each not in new and each.id in place.claims(place.past.before(placed))]
        left = min((place.stopped_at(each) for each in old), default=math.inf)
        is_new = not any(each.began < left for alloc in new for each in place.calls(PUBLISH, alloc=alloc))
        # Whether the old allocation's own mounts were still there has nothing to do with the new one.
        is_about_the_old = place.finding.rule is rules.UNSTAGE_BEFORE_DETACH and any(
            each.began < attach.began for each in (detach.published or detach.staged)
        )
        if old and is_new and placed < attach.began and not is_about_the_old and _had_queued(place, detach):
            evidence = [
                f"{place.who(*new)} claimed {place.name} on {place.node} while the claim of {place.who(*old)} was "
                "being released",
                "a ControllerUnpublishVolume that had been queued for the old claim came after the attach for the "
                "new one",
            ]
            yield _late(place, detach, new, evidence)


@recognises("claim-skips-attach")
def _no_controller_means_no_attach(place: Place) -> Iterator[Cause]:
    for call in place.calls(STAGE, PUBLISH):
        restarted = max((each.time for each in place.restarts(place.node, before=call.began)), default=0.0)
        moment = place.past.after(call)
        for alloc in place.allocs:
            is_mounting = (
                call.alloc in (None, alloc.id) and alloc.id in moment.allocs and not moment.allocs[alloc.id].ended
            )
            if not is_mounting or call.request.get("publish_context"):
                continue
            since = max(restarted, place.observed_before(place.first_seen(alloc)))
            if not place.calls(ATTACH, after=since, before=call.began) and place.lacked_controller(since, call.began):
                evidence = [
                    f"{place.who(alloc)} claimed {place.name} while the servers knew of no healthy controller",
                    f"{call.rpc} followed on {place.node}, with no ControllerPublishVolume for that claim",
                ]
                yield Cause(call.began, evidence, calls=[call])


@recognises("claim-skips-detach")
def _no_controller_means_no_detach(place: Place) -> Iterator[Cause]:
    attaches = [each for each in place.calls(ATTACH) if each.code == "OK"]
    if not attaches or place.calls(DETACH, after=attaches[-1].began):
        return
    local = {alloc.id: alloc for alloc in place.allocs}
    for before, after in pairwise(place.past.changes(attaches[-1].began, place.finding.time)):
        had, has = (local.keys() & place.claims(each.moment) for each in (before, after))
        views = (before.moment.nomad, after.moment.nomad)
        if had and not has and any(not any(each.healthy for each in view.controllers.values()) for view in views):
            evidence = [
                f"the claim of {place.who(*map(local.__getitem__, had))} on {place.name} was freed while the servers "
                "knew of no healthy controller",
                f"no ControllerUnpublishVolume came for {place.node}",
            ]
            yield Cause(after.time, evidence, calls=attaches[-1:])
