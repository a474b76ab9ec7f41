"""Bugs by which a client unstages a volume that is still in use, or races with itself over staging it."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from mountproof.bugs.cause import Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.calls import Call
from mountproof.history.views import Alloc, MountSpec
from mountproof.scenario.vocabulary import PUBLISH, STAGE, UNPUBLISH, UNSTAGE

_IN_TRANSIT = 0.5
"""Seconds for which a call or its answer may be on its way between the client and the plugin."""

_Uncounted = Literal["restart", "redeploy", "options"]


class _Departure(NamedTuple):
    """A NodeUnstageVolume that came from the stop of an allocation."""

    unstage: Call
    leaver: Alloc
    unpublished: float
    """When that allocation's first NodeUnpublishVolume ended, after which the client counts the volume's users."""
    staying: list[Call]
    """The calls that published the volume for others, from the path that is being unstaged."""


def _departures(place: Place) -> Iterator[_Departure]:
    for unstage in place.calls(UNSTAGE):
        done = [each for each in place.calls(UNPUBLISH, before=unstage.began) if each.has_succeeded_by(unstage.began)]
        for leaver in place.allocs_of(sorted(done, key=lambda each: each.ended or 0)[-1:]):
            own = [each.answered or each.ended or 0 for each in done if each.alloc == leaver.id]
            is_prompt = unstage.began - max(own) < 2 * _IN_TRANSIT * place.state.case.time_scale
            if is_prompt and not place.past.after(unstage).allocs.get(leaver.id, leaver).wanted:
                staying = [each for each in unstage.published if each.staging_path == unstage.staging_path]
                yield _Departure(unstage, leaver, min(own), staying)


def _why_uncounted(place: Place, departure: _Departure, publish: Call) -> _Uncounted | None:
    """Why the client did not count a user that had the volume mounted, if a known bug says why."""
    since, until = publish.ended or math.inf, departure.unstage.began
    users = place.allocs_of([publish])
    if not users or since > departure.unpublished or place.setup_error(users[0]):
        return None
    if place.restarts(place.node, since, until):
        return "restart"
    if any(each.node == place.node and since < place.first_seen(each) < until for each in place.node_plugins()):
        return "redeploy"
    has_options = any(place.request_of(each).mount_options != MountSpec() for each in (departure.leaver, *users))
    return "options" if has_options else None


def _unstaged_under(place: Place, why: _Uncounted, first_line: str) -> Iterator[Cause]:
    for each in _departures(place):
        reasons = [_why_uncounted(place, each, publish) for publish in each.staying]
        if reasons and all(reasons) and reasons[0] == why:
            users = place.allocs_of(each.staying)
            evidence = [
                first_line.format(
                    node=place.node, who=place.who(each.leaver, *users), volume=place.name, users=place.who(*users)
                ),
                f"NodeUnstageVolume followed the stop of {place.who(each.leaver)}, while {place.who(*users)} still "
                "had the volume",
            ]
            yield Cause(each.unstage.began, evidence, calls=[each.unstage], harmed=frozenset(user.id for user in users))


@recognises("25813")
def _restored_user_is_not_counted(place: Place) -> Iterator[Cause]:
    return _unstaged_under(place, "restart", "{node} restarted while {users} used {volume}")


@recognises("unstage-after-redeploy")
def _new_plugin_counts_no_user(place: Place) -> Iterator[Cause]:
    return _unstaged_under(place, "redeploy", "the plugin on {node} was replaced while {users} used {volume}")


@recognises("unstage-with-mount-options")
def _users_are_counted_apart(place: Place) -> Iterator[Cause]:
    return _unstaged_under(place, "options", "{who} shared {volume} on {node}, with `mount_options` in the job")


@recognises("20424")
def _publishing_user_is_not_counted(place: Place) -> Iterator[Cause]:
    """The publish began before the other's unpublish ended, so a client that counted it first would have known."""
    for each in _departures(place):
        in_flight = [
            call
            for call in each.staying
            if call.began < each.unpublished < (call.answered or math.inf) + _IN_TRANSIT / 10
            if not place.restarts(place.node, call.began, each.unstage.began)
        ]
        users = place.allocs_of(in_flight)
        has_options = any(place.request_of(user).mount_options != MountSpec() for user in (each.leaver, *users))
        if users and len(in_flight) == len(each.staying) and not has_options:
            evidence = [
                f"{place.who(each.leaver)} stopped on {place.node} while {place.name} was being published for "
                f"{place.who(*users)}",
                "NodeUnstageVolume followed, though that NodePublishVolume had begun first",
            ]
            yield Cause(each.unstage.began, evidence, calls=[each.unstage], harmed=frozenset(user.id for user in users))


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
    for each in _departures(place):
        end = each.unstage.answered or math.inf
        for publish in place.calls(PUBLISH, after=each.unpublished, before=end + _IN_TRANSIT):
            is_restaged = place.calls(STAGE, after=end, before=publish.began)
            is_restarted = place.restarts(place.node, each.unpublished, max(publish.began, each.unstage.began))
            if not is_restaged and not is_restarted and all(user.began > each.unpublished for user in each.staying):
                users = place.allocs_of([publish])
                evidence = [
                    f"{place.who(*users)} started on {place.node} while {place.name} was being unstaged for "
                    f"{place.who(each.leaver)}",
                    "its NodePublishVolume did not wait for that NodeUnstageVolume, and no NodeStageVolume came "
                    "between them",
                ]
                time = min(publish.began, each.unstage.began)
                yield Cause(time, evidence, calls=[each.unstage, publish], harmed=frozenset(user.id for user in users))
