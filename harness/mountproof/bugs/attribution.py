"""Puts a finding down to the bug whose cause the history shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from mountproof.bugs import recognisers  # noqa: F401
from mountproof.bugs.catalogue import entries_of
from mountproof.bugs.cause import IN_AUDITS, RECOGNISERS, Cause
from mountproof.bugs.place import Place
from mountproof.checks.finding import Finding
from mountproof.history.calls import Call
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.ranges import Running
from mountproof.scenario.steps.expectations import ExpectCalls
from mountproof.scenario.vocabulary import PUBLISH, UNSTAGE

_ABOUT_WHAT_IS_MOUNTED = (rules.UNPUBLISH_BEFORE_UNSTAGE, rules.UNSTAGE_BEFORE_DETACH)


@dataclass(frozen=True)
class Recognition:
    bug: str
    evidence: tuple[str, ...]
    time: float
    """When the bug struck."""
    running: tuple[Running, Running]
    """The versions when it struck, and when the finding showed. An upgrade may come between the two."""

    def is_within(self, entry: KnownBug) -> bool:
        return any(entry.holds(each, any) for each in self.running)

    @property
    def is_regression(self) -> bool:
        return not any(map(self.is_within, entries_of(self.bug)))


def has_recogniser(bug: str) -> bool:
    return bug in RECOGNISERS


def recognise(finding: Finding, state: State) -> list[Recognition]:
    """The bugs that accept the finding. Two should do so only if they have one cause. The first is named.

    A finding that is one bug itself does not also follow from another, and one that follows from several strikes is put
    down to the first.
    """
    itself: dict[str, Recognition] = {}
    following: list[Recognition] = []
    known = IN_AUDITS if state.is_audit else RECOGNISERS
    suspects = [bug for bug in known if any(entry.covers(finding.rule) for entry in entries_of(bug))]
    for place, bug in product(_places(finding, state) if suspects else (), suspects):
        for cause in known[bug](place):
            if cause.time <= finding.time:
                if _is_itself(cause, place):
                    itself[bug] = _recognition(bug, cause, place)
                elif _follows(cause, place):
                    following.append(_recognition(bug, cause, place))
    return (
        sorted(itself.values(), key=lambda each: each.is_regression)
        or sorted(following, key=lambda each: each.time)[:1]
    )


def _recognition(bug: str, cause: Cause, place: Place) -> Recognition:
    builds = place.past.builds_at(cause.time)
    builds = {node: build for node, build in builds.items() if node == place.node or node in place.servers}
    then = place.state.plan.running(builds, place.finding.planned)
    return Recognition(bug, tuple(cause.evidence), cause.time, (then, place.finding.running))


def _places(finding: Finding, state: State) -> Iterator[Place]:
    """Each CSI volume and client that the finding may be about."""
    moment, violation, call = finding.moment, finding.violation, _call_of(finding, state)
    step = finding.cause.step if finding.cause else None
    allocs = [moment.allocs[key] for key in violation.allocs if key in moment.allocs]
    nodes = {alloc.node for alloc in allocs} or {call.node if call else violation.node or ""} & moment.hosts.keys()
    if any(violation.subject in dict(moment.requests_of(alloc, "host")) for alloc in allocs):
        volumes = set()  # No bug of CSI is behind what goes wrong with a host volume.
    elif violation.subject in moment.external_ids:
        volumes = {violation.subject}
    elif call:
        volumes = {moment.volume_named(call.volume)}
    elif finding.rule.id == rules.EXPECTED_CALLS.id and isinstance(step, ExpectCalls):
        volumes, nodes = {step.expect_calls.volume or ""} - {""} or set(moment.external_ids), set()
    else:
        volumes = {volume for alloc in allocs for volume, _ in moment.requests_of(alloc)}
        volumes = volumes or moment.volumes_of(violation.subject)
    if finding.rule.id == rules.EXPECTED_JOB.id:
        nodes = set()  # A job may wait for what happened to its volume on another client.
    for volume, node in product(sorted(volumes) or [""], sorted(nodes or moment.hosts)):
        yield Place(state, finding, volume, node)


def _call_of(finding: Finding, state: State) -> Call | None:
    return state.calls.get(finding.violation.call or "")


def _is_itself(cause: Cause, place: Place) -> bool:
    finding = place.finding
    step = finding.cause.step if finding.cause else None
    if finding.rule.id == rules.EXPECTED_CALLS.id and isinstance(step, ExpectCalls):
        expected = step.expect_calls
        fitting = [call for call in cause.calls if call.rpc == expected.rpc and expected.node in (None, call.node)]
        if cause.lost:
            return bool(fitting) and any(cause.lost in query for query in expected.request)
        return bool(fitting) and expected.count is not None and not expected.request
    is_about_others = bool(cause.harmed) and not cause.harmed.issuperset(finding.violation.allocs)
    return cause.is_the_finding or (
        any(call.id == finding.violation.call for call in cause.calls) and not is_about_others
    )


def _follows(cause: Cause, place: Place) -> bool:
    """What goes wrong with the things that a bug left broken is part of that bug, until they are mounted afresh."""
    call = _call_of(place.finding, place.state)
    until = call.began if call and place.finding.check == "protocol" else place.finding.time
    renewing = [each for each in place.calls(PUBLISH, UNSTAGE, after=cause.time, before=until) if each.code == "OK"]
    renewed = {each.staging_path for each in renewing} | {each.alloc for each in renewing if each not in cause.calls}
    things, broken = set(_things_of(place, call)), cause.harmed - renewed
    # What one task wrote is lost to another if either of the two has a broken mount.
    is_broken = bool(things & broken) if place.finding.rule.id == rules.DATA_LOST.id else things <= broken
    return bool(things) and cause.time <= until and is_broken


def _things_of(place: Place, call: Call | None) -> Sequence[str | None]:
    """The allocations, or else the staging paths, that the finding is about."""
    finding, violation = place.finding, place.finding.violation
    if call and finding.rule.id in (each.id for each in _ABOUT_WHAT_IS_MOUNTED):
        return [each.alloc for each in call.published] or [each.staging_path for each in call.staged]
    if call and finding.rule.id == rules.ONE_STAGING_PATH.id:
        return [each.staging_path for each in call.staged]
    if finding.rule.id == rules.MOUNT_LEAKED.id and not violation.allocs:
        mounts = finding.moment.hosts[place.node].mounts
        sources = {each.source for each in mounts if each.path == violation.path}
        # Nomad may not unstage a volume while it is published, so the leak is then that of the publish mount.
        if published := [each.alloc for each in mounts if each.alloc and each.source in sources]:
            return published
    if finding.rule.id == rules.DATA_FOREIGN.id:
        return [place.volume]  # What was written to the wrong volume stays there.
    if finding.rule.id == rules.EXPECTED_JOB.id:
        allocs = [finding.moment.allocs[key] for key in violation.allocs]
        is_waiting = all(not place.has_mounted(alloc) for alloc in allocs if not alloc.ended)
        holders = [each.id for each in place.stale_claims(finding.moment)]
        if holders and is_waiting and place.is_exclusive:
            # The first allocation waits for the other holders. If there is none, those that have not ended wait for it.
            others = [each for each in holders if each not in violation.allocs[:1]]
            return others or [*holders, *(each.id for each in allocs[1:] if each.ended)]
    return violation.allocs or ([violation.path] if violation.path else [])
