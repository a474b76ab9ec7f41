"""Bugs by which a job is placed where it can't claim its volume, or is not placed though it could be."""

from collections.abc import Iterator
from itertools import pairwise

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.views import Alloc
from mountproof.scenario.fields import short_name, split_name
from mountproof.scenario.vocabulary import ATTACH, DETACH


def _waiting_for_a_claim(place: Place) -> Iterator[tuple[Alloc, list[Alloc]]]:
    """Each allocation of the finding that was placed and never claimed the volume, with those that hold a claim."""
    moment = place.finding.moment
    holders = [moment.allocs[each.id] for each in place.allocs_anywhere if each.id in place.claims(moment)]
    for alloc in (moment.allocs[each.id] for each in place.allocs if each.id in place.finding.violation.allocs):
        if holders and alloc not in holders and alloc.status == "pending" and not place.has_mounted(alloc):
            yield alloc, holders


@recognises("13380")
def _own_claims_are_not_counted(place: Place) -> Iterator[Cause]:
    for alloc, holders in _waiting_for_a_claim(place):
        twins = [each for each in holders if each.wanted and (each.job, each.index) == (alloc.job, alloc.index)]
        if twins and place.is_exclusive and not place.request_of(alloc).read_only:
            evidence = [
                f"{place.who(*twins)} was running, and held the only write claim on {place.name}",
                f"the scheduler placed a canary of the same job on {place.node}, which can't claim the volume",
            ]
            yield Cause(place.first_seen(alloc), evidence, is_the_finding=True)


@recognises("second-reader-placed")
def _read_claims_are_not_counted(place: Place) -> Iterator[Cause]:
    for alloc, holders in _waiting_for_a_claim(place):
        readers = [each for each in holders if each.wanted and place.request_of(each).read_only]
        if readers and place.access_of(alloc) == "single-node-reader-only":
            evidence = [
                f"{place.who(*readers)} held the only read claim on {place.name}",
                f"the scheduler placed {place.who(alloc)} on {place.node}, where it can't claim the volume",
            ]
            yield Cause(place.first_seen(alloc), evidence, is_the_finding=True)


@recognises("13416")
def _lost_allocation_wakes_no_watcher(place: Place) -> Iterator[Cause]:
    for alloc in place.allocs:
        lost = place.first_seen(alloc, lambda each: each.status == "lost")
        node = place.finding.moment.nomad.nodes.get(place.node)
        is_untouched = not any(each.began > lost for each in place.calls_anywhere(ATTACH, DETACH))
        is_collected = place.steps("gc", after=lost) or place.logged("error releasing", after=lost)
        if lost <= place.finding.time and node and node.status == "down" and is_untouched and not is_collected:
            evidence = [
                f"{place.node} was lost while {place.who(alloc)} had a claim on {place.name}",
                "nothing has written to the volume since, and the leader has made no try to release that claim",
            ]
            yield Cause(lost, evidence, harmed=frozenset({alloc.id}))


def _blocked_since(place: Place, words: str) -> Iterator[tuple[str, float]]:
    """The finding's job, if it has been blocked for this reason without a break, and since when."""
    job, since = place.finding.violation.subject, None
    for time, moment in place.past.changes(0, place.finding.time):
        since = (since or time) if words in moment.nomad.blocked.get(job, "") else None
    if since and not place.finding.violation.allocs:
        yield job, since


@recognises("25245")
def _new_volume_wakes_no_job(place: Place) -> Iterator[Cause]:
    for job, since in _blocked_since(place, f"missing CSI Volume {split_name(place.volume)[1]}"):
        if (
            place.volume not in place.past.before(since).nomad.volumes
            and place.volume in place.finding.moment.nomad.volumes
        ):
            evidence = [
                f"{short_name(job)} was blocked because {place.name} did not exist",
                "the volume was then made, and the job was not evaluated again",
            ]
            yield Cause(place.finding.time, evidence, is_the_finding=True)


@recognises("writer-stays-blocked")
def _free_claim_wakes_no_job(place: Place) -> Iterator[Cause]:
    for job, since in _blocked_since(place, f"{split_name(place.volume)[1]} has exhausted its available writer claims"):
        was_claimed = any(place.claims(each.moment) for each in place.past.changes(place.observed_before(since), since))
        if was_claimed and not place.claims(place.finding.moment):
            evidence = [
                f"{short_name(job)} was blocked because another allocation had the write claim on {place.name}",
                "that claim was then freed, and the job was not evaluated again",
            ]
            yield Cause(place.finding.time, evidence, is_the_finding=True)


@recognises("27499")
def _eligible_node_wakes_no_system_job(place: Place) -> Iterator[Cause]:
    for before, after in pairwise(place.past.changes(0, place.finding.time)):
        old, new = (each.moment.nomad.nodes.get(place.node) for each in (before, after))
        plugins = place.node_plugins()
        is_unplaced = all(
            each.id in before.moment.allocs and not before.moment.allocs[each.id].wanted for each in plugins
        )
        if old and new and new.eligible and not old.eligible and plugins and is_unplaced:
            evidence = [
                f"a drain stopped the plugin on {place.node}, and the client was then made eligible again",
                "no allocation of the plugin's system job has been placed there since",
            ]
            yield Cause(after.time, evidence, is_the_finding=True)
