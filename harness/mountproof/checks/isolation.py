"""Each allocation's mount is backed by the volume it asked for, and no two volumes share a path."""

from collections.abc import Iterator
from itertools import pairwise

from mountproof.checks.base import Check, Violation
from mountproof.checks.data import marks_in
from mountproof.history.state import Moment, State, Use
from mountproof.scenario import rules


class Isolation(Check):
    def __init__(self) -> None:
        self._ranks: dict[str, int] = {}
        """The allocations, in the order in which their files were first read."""

    def violations(self, state: State) -> Iterator[Violation]:
        now = state.now
        for use, got in self._as_read(now) if state.scenario.plugin.command else _as_mounted(now):
            message = f"{use.job} asked for {use.volume} and got {got}"
            path = use.mount.path if use.mount else None
            yield Violation(
                rules.WRONG_VOLUME, use.volume, message, node=use.alloc.node, instance=use.alloc.id, path=path
            )
        for node, host in now.hosts.items():
            for lower, upper in pairwise(host.mounts):
                if lower.path == upper.path and lower.source != upper.source:
                    message = f"{now.behind(upper)} is mounted over {now.behind(lower)} on {node}"
                    yield Violation(
                        rules.SHARED_PATH, now.behind(lower), message, node=node, instance=node, path=upper.path
                    )
        owners: dict[str, str] = {}
        for name, volume in sorted(now.nomad.volumes.items()):
            owner = owners.setdefault(volume.external_id, name)
            if owner != name:
                message = f"{name} and {owner} are one backing volume, {volume.external_id}"
                yield Violation(rules.SHARED_BACKING, name, message)

    def _as_read(self, now: Moment) -> Iterator[tuple[Use, str]]:
        """A real driver's mounts don't show whose storage they are. It is the volume's that was first written there."""
        read = [(use, marks_in(use)) for use in now.uses]
        writers = {alloc for _, marks in read for alloc in marks}
        for alloc in now.allocs:
            if alloc in writers:
                self._ranks.setdefault(alloc, len(self._ranks))
        for use, marks in read:
            # A file that no allocation of this case wrote was there before them all.
            first = min(marks, key=lambda alloc: self._ranks.get(alloc, -1), default=None)
            if first and marks[first] != use.volume:
                yield use, marks[first]


def _as_mounted(now: Moment) -> Iterator[tuple[Use, str]]:
    for use in now.uses:
        wanted = now.external_ids.get(use.volume)
        if use.mount and wanted and use.mount.backing != wanted:
            yield use, now.behind(use.mount)
