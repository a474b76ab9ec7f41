"""Bugs by which a claim is freed though its volume is mounted, or is kept though its allocation is over."""

import math
from collections.abc import Iterator
from itertools import pairwise

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.calls import Call
from mountproof.history.views import Alloc
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name, split_name
from mountproof.scenario.steps.nodes import CollectGarbage
from mountproof.scenario.vocabulary import ATTACH, DETACH, PUBLISH, STAGE, UNPUBLISH, UNSTAGE


def _detached_after_a_failed_unmount(place: Place) -> Iterator[tuple[Call, Call, Alloc, bool]]:
    """The detach, the call that had failed and its allocation, and whether the client had restarted in between."""
    for detach in (each for each in place.calls(DETACH) if each.staged or each.published):
        unmounts = place.calls(UNPUBLISH, UNSTAGE, before=detach.began)
        failed = [each for each in unmounts if each.has_failed and _undoes(each, detach)]
        unpublishes = [each for each in unmounts if each.rpc == UNPUBLISH and failed and each.began <= failed[-1].began]
        for alloc in place.allocs_of(unpublishes[-1:]):
            if {each.alloc for each in detach.published} <= {alloc.id}:
                first = place.calls(UNPUBLISH, alloc=alloc)[0].began
                since = min(first, place.first_seen(alloc, lambda each: each.ended))
                yield detach, failed[-1], alloc, bool(place.restarts(place.node, since, detach.began))


def _undoes(unmount: Call, detach: Call) -> bool:
    """Whether the call was to take away a mount that is still there at the detach."""
    if unmount.rpc == UNPUBLISH:
        return any(each.alloc == unmount.alloc for each in detach.published)
    return any(each.staging_path == unmount.staging_path and each.began < unmount.began for each in detach.staged)


@recognises("claim-freed-while-mounted")
def _client_releases_after_a_failed_unmount(place: Place) -> Iterator[Cause]:
    for detach, failed, alloc, has_restarted in _detached_after_a_failed_unmount(place):
        if not has_restarted:
            evidence = [
                f"{failed.rpc} of {place.name} failed with {failed.code} when {place.who(alloc)} stopped on "
                f"{place.node}",
                "ControllerUnpublishVolume followed all the same",
            ]
            mended = [each.began for each in place.calls(failed.rpc, after=detach.began) if each.code == "OK"]
            elsewhere = [
                each
                for each in place.calls_anywhere(PUBLISH)
                if each.node != place.node and detach.began < each.began < min(mended, default=math.inf)
            ]
            yield Cause(detach.began, evidence, calls=[detach, *elsewhere], harmed=frozenset({alloc.id}))


def _releases_without_unmount(place: Place, alloc: Alloc, stopped: float) -> Iterator[tuple[float, list[Call]]]:
    """When the servers went on to let go of the allocation's volume, with the detach if they sent one."""
    detaches = place.calls(DETACH, after=stopped)
    for detach in detaches:
        if (detach.staged or detach.published) and {each.alloc for each in detach.published} <= {alloc.id}:
            yield detach.began, [detach]
    for before, after in pairwise(place.past.changes(stopped, place.finding.time)):
        is_freed = alloc.id in place.claims(before.moment) and alloc.id not in place.claims(after.moment)
        if is_freed and not any(each.began < after.time for each in detaches):
            last = place.calls(UNPUBLISH, UNSTAGE, after=stopped, before=after.time)[-1:]
            if not any(each.code == "OK" and (each.answered or math.inf) < after.time for each in last):
                yield after.time, []


@recognises("retry-skips-unmount")
def _leader_tries_to_unmount_only_once(place: Place) -> Iterator[Cause]:
    """A restarted client does not unmount for an allocation that has ended, so any later try is the leader's."""
    for alloc in place.allocs:
        stopped = place.stopped_at(alloc)
        restarts = place.restarts(place.node, stopped)
        if not restarts or place.setup_error(alloc):
            continue
        restarted = restarts[0].time
        if place.claim_state(alloc, restarted) in ("none", "detaching"):
            continue
        for time, detaches in _releases_without_unmount(place, alloc, stopped):
            failed = [each for each in place.calls(UNPUBLISH, UNSTAGE, after=restarted, before=time) if each.has_failed]
            if restarted < time and (failed or _release_failed_at(place, after=stopped)):
                how = f"{failed[-1].rpc} failed with {failed[-1].code}" if failed else "it logged an error"
                evidence = [
                    f"{place.node} restarted before it had unmounted {place.name} for {place.who(alloc)}",
                    f"the leader tried to have it unmounted, and {how}",
                    f"its next try went straight to {DETACH if detaches else 'freeing the claim'}",
                ]
                yield Cause(time, evidence, calls=detaches, harmed=place.things_of(alloc))


def _release_failed_at(place: Place, after: float) -> float | None:
    return place.logged("error releasing volume claims", f"volume_id={split_name(place.volume)[1]}", after=after)


def _failed_claims(place: Place) -> Iterator[tuple[Alloc, Call, str]]:
    """Each allocation that failed to claim the volume, with the attach that was made for it, and the error."""
    for alloc in place.allocs:
        error, placed = place.setup_error(alloc), place.observed_before(place.first_seen(alloc))
        attaches = place.calls(ATTACH, after=placed, before=place.first_seen(alloc, lambda each: each.ended))
        if "could not claim volume" in error and attaches and not place.calls(PUBLISH, alloc=alloc):
            yield alloc, attaches[-1], error


@recognises("claim-cut-off")
def _claim_outlives_the_leader_that_wrote_it(place: Place) -> Iterator[Cause]:
    for alloc, attach, error in _failed_claims(place):
        for stop in place.leader_stops():
            was_open = attach.began < stop.time and (attach.answered or math.inf) > place.observed_before(stop.time)
            if was_open and "controller" not in error and not attach.has_failed:
                evidence = [
                    f"the leader, {stop.node}, stopped while it was attaching {place.name} for {place.who(alloc)}",
                    "the allocation failed on the broken connection, and kept the claim that the leader had written",
                ]
                yield Cause(stop.time, evidence, harmed=frozenset({alloc.id}))


@recognises("failed-attach-keeps-claim")
def _client_forgets_the_claim_of_a_failed_attach(place: Place) -> Iterator[Cause]:
    for alloc, attach, error in _failed_claims(place):
        if attach.has_failed and "controller attach" in error and not place.calls(DETACH, after=attach.began):
            evidence = [
                f"ControllerPublishVolume of {place.name} failed with {attach.code}, and {place.who(alloc)} failed "
                "with it",
                "no call to release its claim followed",
            ]
            yield Cause(attach.began, evidence, harmed=frozenset({alloc.id}))


def _claims_of_a_purged_node(place: Place) -> Iterator[tuple[Alloc, float]]:
    """Each allocation that still has its claim though its node is gone, with when the node was last listed."""
    for before, after in pairwise(place.past.changes(0, place.finding.time)):
        if place.node in before.moment.nomad.nodes and place.node not in after.moment.nomad.nodes:
            yield from ((each, before.time) for each in place.allocs if each.id in place.claims(after.moment))


@recognises("25349")
def _leader_needs_the_purged_node(place: Place) -> Iterator[Cause]:
    for alloc, purged in _claims_of_a_purged_node(place):
        time = _release_failed_at(place, after=purged)
        if time and not place.calls(DETACH, after=purged):
            evidence = [
                f"{place.node} was purged while {place.who(alloc)} had a claim on {place.name}",
                "the leader then failed to release that claim, before any call to the controller",
            ]
            yield Cause(time, evidence, harmed=frozenset({alloc.id}))


@recognises("claim-gc-refused")
def _server_refuses_its_own_collection(place: Place) -> Iterator[Cause]:
    finding, moment = place.finding, place.finding.moment
    if place.breaks(rules.EVALUATION_FAILED) and finding.violation.instance == "Permission denied":
        claims = [(name, moment.allocs.get(key)) for name, each in moment.nomad.volumes.items() for key in each.claims]
        stale = [short_name(name) for name, alloc in claims if not alloc or not alloc.wanted]
        if stale and place.steps(CollectGarbage.key) and not place.state.scenario.cluster.acl:
            evidence = [
                f"{stale[0]} had the claim of an allocation that was over, when garbage was collected",
                'the collection failed with "Permission denied", though ACLs are off',
            ]
            yield Cause(finding.time, evidence, is_the_finding=True)
    for alloc, purged in _claims_of_a_purged_node(place):
        if time := place.logged("Permission denied", "failed to process evaluation", after=purged):
            evidence = [
                f"{place.node} was purged while {place.who(alloc)} had a claim on {place.name}",
                'a server then refused its own collection of claims with "Permission denied"',
            ]
            yield Cause(time, evidence, harmed=frozenset({alloc.id}))


@recognises("stopping-task-collected")
def _pending_allocation_is_collected(place: Place) -> Iterator[Cause]:
    for before, after in pairwise(place.past.changes(0, place.finding.time)):
        for alloc in (each for each in before.moment.nomad.allocs if each.id not in after.moment.allocs.listed):
            is_ours = alloc.id in after.moment.tasks and any(each.id == alloc.id for each in place.allocs)
            is_collected = place.steps(CollectGarbage.key, after=place.first_seen(alloc), before=after.time)
            if is_ours and is_collected and (alloc.desired, alloc.status) == ("stop", "pending"):
                evidence = [
                    f"{place.who(alloc)} was told to stop, and read as pending while its task waited out a delay",
                    "a forced garbage collection then removed the allocation",
                ]
                yield Cause(after.time, evidence, harmed=frozenset({alloc.id}))


def _mounted_though_over(place: Place, *, was_lost: bool) -> Iterator[Cause]:
    for call in place.calls(PUBLISH):
        for alloc in place.allocs_of([call]):
            over = place.first_seen(alloc, lambda each: not each.wanted)
            is_lost = place.first_seen(alloc, lambda each: each.status == "lost") < call.began
            # It had no claim to use when it ended, since another allocation held the volume.
            blocked = [
                time
                for time, moment in place.past.changes(over, call.began)
                if over <= time < call.began and set(place.claims(moment)) - {alloc.id}
                if alloc.id not in place.claims(moment)
            ]
            if blocked and is_lost == was_lost:
                evidence = [
                    f"{place.who(alloc)} was {'lost' if is_lost else 'stopped'}, and another allocation had the "
                    f"claim on {place.name}",
                    f"when the volume was free, {place.node} claimed and mounted it for the allocation that was over",
                ]
                calls = place.calls(ATTACH, STAGE, after=blocked[-1], before=call.began)
                yield Cause(call.began, evidence, calls=[*calls, call])


@recognises("lost-allocation-claims-again")
def _client_goes_on_claiming_for_a_lost_allocation(place: Place) -> Iterator[Cause]:
    return _mounted_though_over(place, was_lost=True)


@recognises("stopped-allocation-claims")
def _client_goes_on_claiming_for_a_stopped_allocation(place: Place) -> Iterator[Cause]:
    return _mounted_though_over(place, was_lost=False)
