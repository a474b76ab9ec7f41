"""Each allocation's mount is backed by the volume it asked for, and no two volumes share a path."""

from collections.abc import Iterator
from itertools import pairwise

from mountproof.checks.base import Check, Violation
from mountproof.history.moment import Moment, Use
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule


class Isolation(Check):
    def violations(self, state: State) -> Iterator[Violation]:
        now = state.now
        for use, got in (*state.storage.wrong_volumes(now), *_wrong_host_volumes(now)):
            message = f"{use.job} asked for {use.volume} and got {got}"
            path = use.mount.path if use.mount else None
            yield Violation(
                rules.WRONG_VOLUME,
                use.volume,
                message,
                node=use.alloc.node,
                instance=use.alloc.id,
                allocs=(use.alloc.id,),
                path=path,
            )
        for node, host in now.hosts.items():
            for lower, upper in pairwise(host.mounts):
                if lower.path == upper.path and lower.source != upper.source:
                    message = f"{now.behind(upper)} is mounted over {now.behind(lower)} on {node}"
                    yield Violation(
                        rules.SHARED_PATH,
                        now.behind(lower),
                        message,
                        node=node,
                        instance=node,
                        path=upper.path,
                        allocs=(upper.alloc,) if upper.alloc else (),
                    )
        owners: dict[str, str] = {}
        for name, volume in sorted(now.nomad.volumes.items()):
            owner = owners.setdefault(volume.external_id, name)
            if state.scenario.storage_owner(owner) != state.scenario.storage_owner(name):
                message = f"{name} and {owner} are one backing volume, {volume.external_id}"
                yield Violation(rules.SHARED_BACKING, name, message)

    def judged(self, state: State) -> Iterator[Rule]:
        if any(use.mount for use in state.now.uses):
            yield rules.WRONG_VOLUME
        if any(len({mount.source for mount in host.mounts}) > 1 for host in state.now.hosts.values()):
            yield rules.SHARED_PATH
        if len(state.now.nomad.volumes) > 1:
            yield rules.SHARED_BACKING


def _wrong_host_volumes(now: Moment) -> Iterator[tuple[Use, str]]:
    """A dynamic volume belongs to one namespace, though its client knows it by its name alone."""
    for use in now.uses:
        if use.is_csi or not use.reader or not use.mount:
            continue
        listed = (now.nomad.host_volumes or {}).get(use.dynamic)
        has = (use.reader.mounts or {}).get(use.request.destination or "")
        if listed and listed.name != use.volume:
            yield use, listed.name
        elif has and has.source != use.mount.source:
            yield from (
                (use, now.behind(each)) for each in now.host_mounts(use.alloc.node) if each.source == has.source
            )
