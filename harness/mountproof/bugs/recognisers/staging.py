"""Bugs by which a client unstages a volume that is still in use, or races with itself over staging it."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.calls import Call
from mountproof.history.moment import Moment
from mountproof.history.views import Alloc, MountSpec
from mountproof.scenario.vocabulary import PUBLISH, STAGE, UNPUBLISH, UNSTAGE

_IN_TRANSIT = 0.5
"""Seconds for which a call or its answer may be on its way between the client and the plugin."""
_PROMPT = 3.0
"""An unstage that comes later than this after the last unpublish is not the same unmount's."""

_Uncounted = Literal["restart", "redeploy", "options", "publishing", "racing"]
"""Why the client did not count a user of a staged volume. If users differ, the first reason here names the bug."""


class _Departure(NamedTuple):
    """A NodeUnstageVolume that came from the stop of some allocations."""

    unstage: Call
    leavers: list[Alloc]
    unpublished: float
    """When their first NodeUnpublishVolume ended. Only after that does the client count the volume's users."""
    staying: list[Call]
    """The calls that published the volume for others, from the path that is being unstaged."""


def _is_over(alloc: Alloc, moment: Moment) -> bool:
    """A client may unmount for a task that has died before the servers hear of its death."""
    return not alloc.wanted or (alloc.status == "running" and alloc.id not in moment.tasks)


def _departures(place: Place) -> Iterator[_Departure]:
    for unstage in place.calls(UNSTAGE):
        moment, since = place.past.after(unstage), unstage.began - _PROMPT * place.state.case.time_scale
        done = [each for each in place.calls(UNPUBLISH, before=unstage.began) if each.has_succeeded_by(unstage.began)]
        recent = place.allocs_of([each for each in done if (each.answered or math.inf) > since])
        if leavers := [each for each in recent if _is_over(moment.allocs.get(each.id, each), moment)]:
            # The client may unmount again for one allocation, when the leader asks it to.
            firsts = [min(each.ended or 0 for each in done if each.alloc == alloc.id) for alloc in leavers]
            unpublished = min(each for each in firsts if each > max(firsts) - _IN_TRANSIT)
            staying = [each for each in unstage.published if each.staging_path == unstage.staging_path]
            yield _Departure(unstage, leavers, unpublished, staying)


def _why_uncounted(place: Place, departure: _Departure, publish: Call) -> _Uncounted | None:
    """Why the client did not count this user, if a known bug says why."""
    users, until = place.allocs_of([publish]), departure.unstage.began
    if not users or place.setup_error(users[0]):
        return None
    if place.restarts(place.node, publish.began, until):
        return "restart" if publish.has_succeeded_by(departure.unpublished) else None
    if any(publish.began < place.first_seen(each) < until for each in place.node_plugins()):
        return "redeploy"
    if any(place.request_of(each).mount_options != MountSpec() for each in (*departure.leavers, *users)):
        return "options"
    if publish.began > departure.unpublished:
        return "racing"
    # A client that counted a user before it published would have known of this one.
    return "publishing" if departure.unpublished < (publish.answered or math.inf) + _IN_TRANSIT / 10 else None


def _reason_for(place: Place, departure: _Departure) -> _Uncounted | None:
    reasons = {_why_uncounted(place, departure, publish) for publish in departure.staying}
    return None if None in reasons else min(reasons, key=get_args(_Uncounted).index, default=None)


def _unstaged_under(place: Place, why: _Uncounted, circumstance: str) -> Iterator[Cause]:
    for each in _departures(place):
        if _reason_for(place, each) == why:
            users = place.allocs_of(each.staying)
            evidence = [
                circumstance.format(node=place.node, volume=place.name, users=place.who(*users)),
                f"NodeUnstageVolume followed the stop of {place.who(*each.leavers)}, while {place.who(*users)} still "
                "had the volume",
            ]
            # To cut across a publish that is under way takes a race too, and that is another bug's doing.
            is_race = why in ("publishing", "racing")
            harmed = frozenset(
                str(call.alloc) for call in each.staying if is_race or call.has_succeeded_by(each.unstage.began)
            )
            yield Cause(each.unstage.began, evidence, calls=[each.unstage], harmed=harmed)


@recognises("25813")
def _restored_user_is_not_counted(place: Place) -> Iterator[Cause]:
    return _unstaged_under(place, "restart", "{node} restarted while {users} used {volume}")


@recognises("unstage-after-redeploy")
def _new_plugin_counts_no_user(place: Place) -> Iterator[Cause]:
    return _unstaged_under(place, "redeploy", "the plugin on {node} was replaced while {users} used {volume}")


@recognises("unstage-with-mount-options")
def _users_are_counted_apart(place: Place) -> Iterator[Cause]:
    return _unstaged_under(place, "options", "allocations shared {volume} on {node}, with `mount_options` in a job")


@recognises("20424")
def _publishing_user_is_not_counted(place: Place) -> Iterator[Cause]:
    return _unstaged_under(place, "publishing", "{volume} was being published for {users} on {node}")


@recognises("26832")
def _calls_are_not_serialized(place: Place) -> Iterator[Cause]:
    calls = place.calls(STAGE, UNSTAGE)
    for call in calls:
        other = place.overlapped_by(call, [each for each in calls if STAGE in (each.rpc, call.rpc)])
        moment = place.past.after(call)
        if other and len(users := [each for each in place.allocs if each.id in moment.allocs]) > 1:
            evidence = [
                f"{place.who(*users[-2:])} were starting or stopping with {place.name} on {place.node}",
                f"{call.rpc} began while the other's {other.rpc} was open",
            ]
            yield Cause(call.began, evidence, calls=[call])
    yield from _unstaged_under(place, "racing", "{users} began to mount {volume} on {node} during another's unmount")
    for each in _departures(place):
        end = each.unstage.answered or math.inf
        is_for_another_reason = _reason_for(place, each) in ("restart", "redeploy", "options")
        cut = [call for call in each.staying if is_for_another_reason and not call.has_succeeded_by(each.unstage.began)]
        for publish in (*cut, *place.calls(PUBLISH, after=each.unstage.began, before=end + _IN_TRANSIT)):
            is_restaged = place.calls(STAGE, after=end, before=publish.began)
            if not is_restaged and not place.restarts(place.node, each.unpublished, publish.began):
                users = place.allocs_of([publish])
                evidence = [
                    f"{place.who(*users)} started on {place.node} while {place.name} was being unstaged for "
                    f"{place.who(*each.leavers)}",
                    "its NodePublishVolume and that NodeUnstageVolume did not wait for each other",
                ]
                yield Cause(publish.began, evidence, calls=[publish], harmed=frozenset(user.id for user in users))
