"""Each running allocation has its mounts, and no mount is left without one."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from mountproof.checks.base import Check, Violation
from mountproof.history.records import PluginEvent, Record
from mountproof.history.state import State
from mountproof.history.views import MountView
from mountproof.scenario import rules
from mountproof.scenario.vocabulary import UNPUBLISH, UNSTAGE


class Mounts(Check):
    def __init__(self) -> None:
        self._seen_staging = False
        self._refusals: dict[tuple[str, str | None], str] = {}
        """By node and volume, the error with which a real driver last answered a call to unmount."""

    def note(self, record: Record, state: State) -> None:
        if state.driver and isinstance(record, PluginEvent) and record.event == "end" and not record.injected:
            call = state.calls.get(record.call)
            if call and call.rpc in (UNPUBLISH, UNSTAGE) and record.code != "OK":
                text = f"{call.rpc} with {record.code}: {' '.join(record.message.split())[:200]}"
                self._refusals[call.node, call.volume] = f"; the driver failed {text}"
            elif call and call.rpc == UNSTAGE:
                self._refusals.pop((call.node, call.volume), None)

    def violations(self, state: State) -> Iterator[Violation]:
        plugin = state.scenario.plugin
        # A real driver may stage a volume without mounting anything, so it is held to what it has been seen to do.
        self._seen_staging = self._seen_staging or any(mount.alloc is None for _, mount in state.now.mounts())
        stages = "staging" in plugin.capabilities and (self._seen_staging or not plugin.command)
        yield from _of_allocations(state, stages=stages)
        yield from _leaks(state, self._refusals)
        for node, host in state.now.hosts.items():
            for lower, upper in pairwise(host.mounts):
                if (lower.path, lower.source) == (upper.path, upper.source):
                    volume = state.now.behind(upper)
                    message = f"{volume} is mounted twice at one path on {node}"
                    yield Violation(
                        rules.MOUNT_STACKED, volume, message, node=node, instance=upper.path, path=upper.path
                    )


def _of_allocations(state: State, *, stages: bool) -> Iterator[Violation]:
    def origin(mount: MountView) -> str | None:
        # A real driver may publish only a folder of what it staged.
        return mount.backing if state.scenario.plugin.command else mount.source

    staged = {(node, origin(mount)) for node, mount in state.now.mounts() if mount.alloc is None}
    for use in state.now.uses:
        node, instance = use.alloc.node, use.alloc.id
        if use.mount is None:
            if use.task or (use.alloc.wanted and use.alloc.status == "running" and state.intent.reachable(node)):
                message = f"{use.job} is running on {node}, and {use.volume} is not mounted for it"
                # Nomad's word that it runs can be out of date. The kernel's can't.
                missing = Violation(rules.MOUNT_MISSING, use.volume, message, node=node, instance=instance)
                yield missing if use.task else missing.with_grace(rules.CLEANUP)
        elif use.task:
            if stages and (node, origin(use.mount)) not in staged:
                message = f"{use.job} is running on {node}, and {use.volume} is not staged under it"
                yield Violation(
                    rules.STAGING_MISSING, use.volume, message, node=node, instance=instance, path=use.mount.path
                )
            if use.request.read_only and not use.mount.read_only and not _told_read_only(use.mount, state):
                message = f"{use.job} asked for {use.volume} read-only, and can write to it"
                yield Violation(
                    rules.MOUNT_WRITABLE, use.volume, message, node=node, instance=instance, path=use.mount.path
                )


def _told_read_only(mount: MountView, state: State) -> bool:
    """`mount --bind -o ro` remounts, which the host's table does not show. So for a real driver, the call counts."""
    return bool(state.scenario.plugin.command) and any(
        call.request.get("readonly") and str(call.request.get("target_path")).endswith(f"/{mount.path}")
        for call in state.calls.values()
    )


def _leaks(state: State, refusals: Mapping[tuple[str, str | None], str]) -> Iterator[Violation]:
    now = state.now
    live = {alloc.id for alloc in now.allocs.values() if alloc.wanted} | set(now.tasks)
    needed = {(use.alloc.node, now.external_ids.get(use.volume)) for use in now.uses if use.alloc.id in live}
    published = {(node, mount.source) for node, mount in now.mounts() if mount.alloc in live}
    for node, mount in now.mounts():
        if not state.intent.reachable(node):
            continue
        volume = now.behind(mount)
        if mount.alloc is None:
            if (node, mount.source) in published or (mount.backing and (node, mount.backing) in needed):
                continue
            message = f"{volume} is still staged on {node}, and no allocation there uses it"
        elif mount.alloc in live:
            continue
        else:
            message = f"{volume} is still published on {node} for the allocation {mount.alloc[:8]}, which has ended"
        message += refusals.get((node, mount.backing), "")
        yield Violation(
            rules.MOUNT_LEAKED, volume, message, node=node, instance=f"{node} {mount.path} {mount.id}", path=mount.path
        )
