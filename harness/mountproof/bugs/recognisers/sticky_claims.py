"""Bugs by which a group loses its claim on a sticky host volume, or is placed as if it had none."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.moment import Moment
from mountproof.history.views import Alloc
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.request_effects import RELEASE

_ASKED = "a token with no right in the claim's namespace asked for the claim to be deleted"


def _has_claim(place: Place, alloc: Alloc, moment: Moment) -> bool:
    volumes = moment.dynamic_volumes(place.finding.violation.subject, alloc.node)
    return any((alloc.job, alloc.group) in each.sticky for each in volumes)


def _losses(place: Place) -> Iterator[tuple[Alloc, float]]:
    """The allocation whose claim the finding is about, and when that claim was first seen to be gone."""
    known = [each for each in place.past.changes(0, place.finding.time) if each.moment.nomad.host_volumes is not None]
    for alloc in (each for each in place.finding_allocs if each.id == place.finding.violation.allocs[-1]):
        for before, after in pairwise(known):
            is_later = after.time >= place.first_seen(alloc)
            if is_later and _has_claim(place, alloc, before.moment) and not _has_claim(place, alloc, after.moment):
                yield alloc, after.time


@recognises("sticky-claim-not-saved")
def _snapshot_has_no_claims(place: Place) -> Iterator[Cause]:
    for alloc, lost in _losses(place):
        leader = place.past.before(lost).nomad.leader
        restored = place.state.scenario.cluster.restore == "snapshot" or place.steps("save_snapshot", before=lost)
        starts = place.restarts(leader or "", place.observed_before(place.first_seen(alloc)), lost)
        # The leader may have started long before it was elected, but no request came between.
        step = next(step for time, step in reversed(place.past.steps) if time < lost)
        if restored and starts and step.names == "node":
            evidence = [
                f"{leader} started from a snapshot that was taken while {short_name(alloc.job)} had its claim",
                "it has listed no such claim since it became the leader",
            ]
            yield Cause(starts[-1].time, evidence, is_the_finding=True)


@recognises("28205")
def _claim_is_deleted_by_its_id_alone(place: Place) -> Iterator[Cause]:
    requests = place.steps(RELEASE)
    if place.breaks(rules.EXPECTED_API):
        cause = place.finding.cause
        if requests and cause and requests[-1][1] == cause.step and "and is 200" in place.finding.violation.message:
            claims = (place.past.before(requests[-1][0]).nomad.host_volumes or {}).values()
            jobs = [job for each in claims for job, _ in each.sticky]
            if jobs and not any(map(cause.step.may_release, jobs)):
                yield Cause(requests[-1][0], [_ASKED, "the request was accepted"], is_the_finding=True)
    for alloc, lost in _losses(place):
        time, step = next(each for each in reversed(place.past.steps) if each[0] < lost)
        if (time, step) in requests and not step.may_release(alloc.job):
            yield Cause(time, [_ASKED, f"the claim of {short_name(alloc.job)} was gone at once"], is_the_finding=True)


class _Move(NamedTuple):
    """A placement away from the volume on which the servers still had the group's claim."""

    new: Alloc
    old: Alloc
    time: float
    then: Moment

    def cause(self, place: Place, circumstance: str) -> Cause:
        evidence = [circumstance, f"the claim still stood, and {place.who(self.new)} was placed on {self.new.node}"]
        return Cause(self.time, evidence, is_the_finding=True)


def _moves(place: Place) -> Iterator[_Move]:
    moment, keys = place.finding.moment, place.finding.violation.allocs
    new, old = moment.allocs[keys[0]], moment.allocs[keys[-1]]
    if new.node == place.node and _has_claim(place, old, moment):
        yield _Move(new, old, place.finding.time, moment)


@recognises("sticky-claim-used-up")
def _feasible_node_uses_the_claim_up(place: Place) -> Iterator[Cause]:
    for move in _moves(place):
        home = move.then.nomad.nodes[move.old.node]
        if home.eligible and home.status == "ready" and move.old in move.then.nomad.allocs:
            yield move.cause(place, f"{move.old.node} was eligible, so the scheduler could find the claim met there")


@recognises("sticky-claim-collected")
def _claim_counts_only_with_its_allocation(place: Place) -> Iterator[Cause]:
    for move in _moves(place):
        if move.old not in move.then.nomad.allocs:
            yield move.cause(place, f"{place.who(move.old)}, which had made the claim, had been collected")


@recognises("27613")
def _stopping_allocation_meets_the_claim(place: Place) -> Iterator[Cause]:
    for move in _moves(place):
        if not place.past.before(place.observed_before(move.time)).allocs.get(move.old.id, move.old).ended:
            yield move.cause(place, f"{place.who(move.old)} had been told to stop, and had not yet ended")
