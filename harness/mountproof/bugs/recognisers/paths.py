"""Bugs by which a call names the wrong staging path."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from mountproof.bugs.catalogue import release_has
from mountproof.bugs.cause import IN_AUDITS, Cause, recognises
from mountproof.bugs.place import Place
from mountproof.history.calls import Call
from mountproof.scenario.csi_layout import STAGING, split_folder, without_namespace
from mountproof.scenario.fields import short_name, split_name
from mountproof.scenario.vocabulary import NODE_EXPAND, PUBLISH, STAGE, UNSTAGE
from mountproof.versions import parse_version


@recognises("18741")
def _path_lacks_the_namespace(place: Place) -> Iterator[Cause]:
    identifier = split_name(place.volume)[1]
    for name in place.finding.moment.external_ids:
        if name != place.volume and split_name(name)[1] == identifier:
            both = (place, replace(place, volume=name))
            for first, second in (both, both[::-1]):
                for call in second.calls(STAGE, PUBLISH):
                    owners = [each for each in first.calls(STAGE, before=call.began) if each is call.path_owner]
                    if owners and call.staging_path == without_namespace(call.staging_path):
                        evidence = [
                            f"{short_name(first.volume)} was staged on {place.node} at {call.staging_path}, which "
                            "has no namespace",
                            f"{call.rpc} of {short_name(second.volume)} named the same path",
                        ]
                        calls = [each for side in both for each in side.calls(STAGE, PUBLISH, UNSTAGE)]
                        calls = [each for each in calls if each.staging_path == call.staging_path]
                        harmed = {each.alloc for each in calls if each.alloc} | {place.volume}
                        yield Cause(call.began, evidence, calls=calls, harmed=frozenset(harmed))


@recognises("18741", IN_AUDITS)
def _namesakes_have_one_staging_path(place: Place) -> Iterator[Cause]:
    moment, sharing = place.finding.moment, defaultdict[str, dict[str, str]](dict)
    mounts = moment.hosts[place.node].mounts if place.node in moment.hosts else ()
    for mount in (each for each in mounts if each.volume_id == split_name(place.volume)[1]):
        if alloc := moment.allocs.get(mount.alloc or ""):
            path = f"{split_folder(mount.path)[0]}{STAGING}/{mount.volume_id}/{posixpath.basename(mount.path)}"
            sharing[path][f"{split_name(alloc.job)[0]}/{mount.volume_id}"] = moment.describe(alloc)
    for path, users in sharing.items():
        is_staged = any(f"{each.path}/".startswith(f"{path}/") for each in mounts)
        if len(users) > 1 and place.volume in users and is_staged:
            evidence = [
                f"{place.node} has a volume staged at {path}, which has no namespace",
                f"that is the path for {' and for '.join(f'{name} of {job}' for name, job in users.items())}",
            ]
            yield Cause(place.finding.time, evidence, is_the_finding=True)


def _second_paths(place: Place) -> Iterator[tuple[Call, Call]]:
    """Each call that stages the volume while it is staged at one other path, with the call that staged it there."""
    for call in place.calls(STAGE):
        if len(call.staged) == 1 and call.staged[0].staging_path != call.staging_path:
            yield call, call.staged[0]


@recognises("staged-per-usage")
def _readers_and_writers_stage_apart(place: Place) -> Iterator[Cause]:
    for call, first in _second_paths(place):
        users = place.allocs_of(call.published)
        moment = place.past.after(call)
        usages = {
            (request.read_only, request.access, request.attachment)
            for request in (place.request_of(each) for each in place.allocs if each.id in moment.allocs)
        }
        if users and len(usages) > 1 and posixpath.dirname(call.staging_path) == posixpath.dirname(first.staging_path):
            evidence = [
                f"{place.name} was staged for {place.who(*users)} on {place.node} at {first.staging_path}",
                f"an allocation that uses it in another way had it staged at {call.staging_path}",
            ]
            yield Cause(call.began, evidence, calls=[call])


def _staged_anew_after_upgrade(place: Place, *, in_use: bool) -> Iterator[Cause]:
    for call, first in _second_paths(place):
        old, new = (place.version_of(place.node, each.began) for each in (first, call))
        users = [each for each in place.allocs_of(call.published) if each.id in place.past.before(call.began).tasks]
        if old != new and without_namespace(call.staging_path) == first.staging_path and bool(users) == in_use:
            whose = f"for {place.who(*users)}" if users else "and no task used it"
            evidence = [
                f"{place.name} was staged at {first.staging_path} {whose}, when {place.node} went from {old} to {new}",
                f"the new client staged it again at {call.staging_path}",
            ]
            yield Cause(call.began, evidence, calls=[call], harmed=frozenset({first.staging_path}))


@recognises("staged-twice-across-upgrade")
def _new_client_overlooks_the_old_path(place: Place) -> Iterator[Cause]:
    return _staged_anew_after_upgrade(place, in_use=True)


@recognises("staging-left-across-upgrade")
def _new_client_leaves_the_old_path(place: Place) -> Iterator[Cause]:
    return _staged_anew_after_upgrade(place, in_use=False)


def _naming_the_old_path(place: Place, rpc: str) -> Iterator[tuple[Call, Call]]:
    """Each such call that leaves out the namespace with which the volume is staged, and the call that staged it."""
    for call in place.calls(rpc):
        for stage in call.staged if len(call.staged) == 1 else ():
            if stage.staging_path != call.staging_path == without_namespace(stage.staging_path):
                yield call, stage


@recognises("staging-left-by-downgrade")
def _old_client_unstages_the_old_path(place: Place) -> Iterator[Cause]:
    for call, stage in _naming_the_old_path(place, UNSTAGE):
        new, old = (place.version_of(place.node, each.began) for each in (stage, call))
        if parse_version(old) < parse_version(new):
            evidence = [
                f"{place.name} was staged at {stage.staging_path} when {place.node} went back from {new} to {old}",
                f"NodeUnstageVolume then named {call.staging_path}",
            ]
            yield Cause(call.began, evidence, calls=[call], harmed=frozenset({stage.staging_path}))


def _expanded_without_namespace(place: Place, *, by_the_server: bool) -> Iterator[Cause]:
    """A server from before staging paths had a namespace sends none, so the client has none to drop."""
    for call, stage in _naming_the_old_path(place, NODE_EXPAND):
        old = [each for each in place.servers if release_has("18741", place.version_of(each, call.began))]
        if bool(old) == by_the_server:
            whose = f", by a request of {old[0]} on {place.version_of(old[0], call.began)}" if old else ""
            evidence = [
                f"{place.name} was staged on {place.node} at {stage.staging_path}",
                f"NodeExpandVolume named that path without its namespace{whose}",
            ]
            yield Cause(call.began, evidence, calls=[call])


@recognises("expand-with-old-server")
def _old_server_sends_no_namespace(place: Place) -> Iterator[Cause]:
    return _expanded_without_namespace(place, by_the_server=True)


@recognises("25253")
def _client_drops_the_namespace(place: Place) -> Iterator[Cause]:
    return _expanded_without_namespace(place, by_the_server=False)
