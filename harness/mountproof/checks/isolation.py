"""Each allocation's mount is backed by the volume it asked for, and no two volumes share a path."""

from collections.abc import Iterator
from itertools import pairwise

from mountproof.checks.problem import Check, Problem
from mountproof.history.state import State


class Isolation(Check):
    name = "isolation"

    def problems(self, state: State) -> Iterator[Problem]:
        now = state.now
        for use in now.uses:
            wanted = now.external_ids.get(use.volume)
            if use.mount and wanted and use.mount.backing != wanted:
                message = f"{use.job} asked for {use.volume} and got {now.behind(use.mount)}"
                yield Problem(
                    "wrong-volume", use.volume, message, node=use.alloc.node, instance=use.alloc.id, path=use.mount.path
                )
        for node, host in now.hosts.items():
            for lower, upper in pairwise(host.mounts):
                if lower.path == upper.path and lower.source != upper.source:
                    message = f"{now.behind(upper)} is mounted over {now.behind(lower)} on {node}"
                    yield Problem("shared-path", now.behind(lower), message, node=node, instance=node, path=upper.path)
        owners: dict[str, str] = {}
        for name, volume in sorted(now.nomad.volumes.items()):
            owner = owners.setdefault(volume.external_id, name)
            if owner != name:
                message = f"{name} and {owner} are one backing volume, {volume.external_id}"
                yield Problem("shared-backing", name, message)
