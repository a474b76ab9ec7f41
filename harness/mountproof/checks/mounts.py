"""Each running allocation has its mounts, and no mount is left without one."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from mountproof.checks.base import Check, Violation
from mountproof.history.moment import Use
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule


class Mounts(Check):
    def violations(self, state: State) -> Iterator[Violation]:
        yield from _of_allocations(state)
        yield from _leaks(state)
        for node, host in state.now.hosts.items():
            for lower, upper in pairwise(host.mounts):
                if (lower.path, lower.source) == (upper.path, upper.source):
                    volume = state.now.behind(upper)
                    message = f"{volume} is mounted twice at one path on {node}"
                    yield Violation(
                        rules.MOUNT_STACKED, volume, message, node=node, instance=upper.path, path=upper.path
                    )

    def judged(self, state: State) -> Iterator[Rule]:
        for use in state.now.uses:
            if use.task:
                yield rules.MOUNT_MISSING
                if use.reader:
                    yield rules.MOUNT_DEAD
            if use.task and use.is_csi:
                yield rules.MOUNT_STACKED
                if _has_staging_mount(use, state):
                    yield rules.STAGING_MISSING
                if use.request.read_only:
                    yield rules.MOUNT_WRITABLE
        if state.has_released:
            yield rules.MOUNT_LEAKED

    def gaps(self, state: State) -> Iterator[str]:
        for node, host in state.now.hosts.items():
            if host.mounts and not state.intent.reachable(node):
                yield f"{node} was still killed or cut off at the end, so what it has mounted was not judged"


def _has_staging_mount(use: Use, state: State) -> bool:
    return "staging" in state.scenario.plugin.capabilities and state.storage.mounts_when_staging(use, state.now)


def _of_allocations(state: State) -> Iterator[Violation]:
    storage, origin = state.storage, state.storage.origin
    staged = {(node, origin(mount)) for node, mount in state.now.mounts() if mount.alloc is None}
    for use in state.now.uses:
        node, instance = use.alloc.node, use.alloc.id
        if use.mount is None:
            is_seen = node in state.now.hosts and state.intent.reachable(node)
            if use.task or (use.alloc.wanted and use.alloc.status == "running" and is_seen):
                lack = "is not mounted for it" if use.is_csi else "has no folder there any more"
                message = f"{use.job} is running on {node}, and {use.volume} {lack}"
                # Nomad's status of an allocation can be out of date, and the kernel's list of processes can't.
                missing = Violation(
                    rules.MOUNT_MISSING, use.volume, message, node=node, instance=instance, allocs=(instance,)
                )
                yield missing if use.task else missing.with_grace(rules.CLEANUP)
        elif use.task:
            of_its_mount = partial(Violation, node=node, instance=instance, allocs=(instance,), path=use.mount.path)
            if cause := use.reader and use.reader.dead.get(use.request.destination or ""):
                message = f"{use.job} is running on {node}, and its mount of {use.volume} is dead: {cause}"
                yield of_its_mount(rules.MOUNT_DEAD, use.volume, message)
            if not use.is_csi:  # Only the task's own mount of a host volume can be read-only.
                continue
            if _has_staging_mount(use, state) and (node, origin(use.mount)) not in staged:
                message = f"{use.job} is running on {node}, and {use.volume} is not staged under it"
                yield of_its_mount(rules.STAGING_MISSING, use.volume, message)
            if use.request.read_only and not storage.is_read_only(use.mount):
                message = f"{use.job} asked for {use.volume} read-only, and can write to it"
                yield of_its_mount(rules.MOUNT_WRITABLE, use.volume, message)


def _leaks(state: State) -> Iterator[Violation]:
    now, origin = state.now, state.storage.origin
    live = {alloc.id for alloc in now.allocs.unended.values() if state.may_run(alloc)} | set(now.tasks)
    needed = {(use.alloc.node, use.storage) for use in now.csi_uses if use.alloc.id in live}
    published = {(node, mount.source, origin(mount)) for node, mount in now.mounts() if mount.alloc in live}
    for node, mount in now.mounts():
        if not state.intent.reachable(node):
            continue
        volume = now.behind(mount)
        if mount.alloc is None:
            if (node, mount.source, origin(mount)) in published or (mount.backing and (node, mount.backing) in needed):
                continue
            message = f"{volume} is still staged on {node}, and no allocation there uses it"
        elif mount.alloc in live:
            continue
        else:
            message = f"{volume} is still published on {node} for the allocation {mount.alloc[:8]}, which has ended"
        yield Violation(
            rules.MOUNT_LEAKED,
            volume,
            message,
            node=node,
            instance=f"{node} {mount.path} {mount.id}",
            path=mount.path,
            allocs=(mount.alloc,) if mount.alloc else (),
        )
