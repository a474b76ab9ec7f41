"""Says which allocations an upgrade would put at risk, as they are placed now."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from mountproof.audit.servers import Client
from mountproof.bugs.catalogue import entries_of
from mountproof.history.moment import Moment
from mountproof.history.views import Alloc
from mountproof.plan.matrix import version_warnings
from mountproof.plan.workload import Use, VolumeFacts, Workload, needs_of
from mountproof.results.audit import Risk, Upgrade
from mountproof.results.case import Bug
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.ranges import Running
from mountproof.scenario.rules import SERIOUS
from mountproof.versions import parse_version


def upgrade_to(release: str, now: Moment, servers: Sequence[str], clients: Collection[Client]) -> Upgrade:
    placed: dict[str, list[Alloc]] = defaultdict(list)
    for alloc in now.allocs.unended.values():
        placed[alloc.node] += [alloc] if alloc.wanted else []
    up = [each for each in clients if each.node.status != "down"]
    due = {each.name: each.version for each in up if parse_version(each.version) != parse_version(release)}
    old_servers = [each for each in servers if parse_version(each) != parse_version(release)]
    of_servers = [bug for each in old_servers for bug in _bugs("by_server_restart", each, release)]
    risks = [
        risk
        for each in up
        if (bugs := {*of_servers, *(_bugs("avoided_by_drain", each.version, release) if each.name in due else ())})
        for risk in _risks(sorted(bugs), placed[each.name], now)
    ]
    drain = {each.node for each in risks if each.avoided_by_drain}
    versions = sorted({*servers, *(each.version for each in up)}, key=parse_version)
    return Upgrade(
        to=release,
        risks=tuple(risks),
        drain=tuple(sorted(drain)),
        in_place=tuple(sorted(due.keys() - drain)),
        bugs=tuple(map(Bug.named, dict.fromkeys(each.bug for each in risks))),
        warnings=tuple(warning for each in versions for warning in version_warnings(each, release)),
    )


@cache
def _bugs(kind: str, old: str, new: str) -> list[str]:
    """The bugs of that kind which harm data or a running task. The old agent stops and the new one starts."""
    running = Running((old, new), (old, new), (old, new), "server-first")
    return [
        name
        for name, bug in catalogue_bugs().items()
        if getattr(bug, kind) and bug.harm in SERIOUS and any(each.holds(running, any) for each in entries_of(name))
    ]


def _risks(bugs: Sequence[str], allocs: Sequence[Alloc], now: Moment) -> Iterator[Risk]:
    """One client's allocations are a workload of their own, so a volume is shared only if it is shared there."""
    uses = [
        Use(
            job=alloc.id,
            volume=volume,
            access=request.access or "",
            read_only=request.read_only,
            is_csi=request.type == "csi",
            traits=("host-volume", "sticky") if request.sticky else (),
        )
        for alloc in allocs
        for volume, request in (*now.requests_of(alloc), *now.requests_of(alloc, "host"))
    ]
    listed = {each.volume: now.nomad.volumes[each.volume] for each in uses if each.volume in now.nomad.volumes}
    facts = {name: VolumeFacts(lacks=("staging",) if each.stages is False else ()) for name, each in listed.items()}
    for use, traits in Workload(uses=tuple(uses), volumes=facts).with_traits():
        alloc = now.allocs[use.job]
        for bug in (each for each in bugs if traits.issuperset(needs_of(each))):
            is_avoided = catalogue_bugs()[bug].avoided_by_drain
            yield Risk(
                bug=bug, node=alloc.node, job=alloc.job, alloc=alloc.id, volume=use.volume, avoided_by_drain=is_avoided
            )
