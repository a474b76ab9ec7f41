"""Says which jobs a finding harms, and what would mend it."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from mountproof.checks.base import Violation
from mountproof.history.moment import Moment
from mountproof.history.views import Alloc
from mountproof.results.audit import Mend
from mountproof.scenario import rules
from mountproof.scenario.fields import split_name


class Advice:
    def __init__(self, now: Moment) -> None:
        self._now = now
        self._users: dict[str, list[Alloc]] = defaultdict(list)
        for alloc in now.allocs.values():
            for volume, _ in (*now.requests_of(alloc), *now.requests_of(alloc, "host")):
                self._users[volume].append(alloc)

    def harmed(self, found: Violation) -> list[Alloc]:
        named = [self._now.allocs[key] for key in found.allocs if key in self._now.allocs]
        running = [each for each in self._users[found.subject] if not each.ended or each.id in self._now.tasks]
        if found.rule in (rules.TWO_NODES, rules.CLAIM_LEAKED):
            return list({each.id: each for each in (*named, *running)}.values())
        return named if found.allocs else [each for each in running if each.node == found.node]

    def mends(self, found: Violation, bug: str | None) -> Iterator[Mend]:
        now, rule, node = self._now, found.rule, found.node
        harmed, volume = self.harmed(found), split_name(found.subject)[1]
        if rule in (rules.MOUNT_LEAKED, rules.MOUNT_STACKED):
            yield self._unmount(found)
        elif rule is rules.CLAIM_LEAKED:
            yield _nomad("While no job is stopping, have the leader try again", "system", "gc")
            yield Mend(
                text="If it stays, read the leader's log, and restart the plugin, the client and the leader in turn"
            )
        elif rule is rules.TWO_NODES:
            yield from self._of_two_nodes(found, harmed)
        elif rule is rules.TASK_FORGOTTEN:
            yield self._kill(found.allocs[0], node)
        elif rule is rules.STICKY_CLAIM_LOST:
            yield Mend(text=f"Constrain the job to {node}, before its allocation is next replaced")
        elif rule in (rules.GHOST, rules.UNAVAILABLE, rules.FOLDER_LEFT):
            yield Mend(text=f"On {node}, restart the agent", command="systemctl restart nomad")
        elif rule is rules.DELETED_IN_USE:
            yield Mend(text="Copy what the task still has, and create the volume again")
        elif rule is rules.TWO_WRITERS:
            yield _stop(harmed[0])
        else:
            if bug == "18741" and node:
                # Stopping only one of them would unstage the shared path under the other.
                published = (each.alloc for each in now.hosts[node].mounts if each.volume_id == volume)
                harmed = [now.allocs[key] for key in published if key in now.allocs and key]
                yield Mend(text="Keep these jobs on different clients, or upgrade this one to 1.8 or later")
            yield from map(_stop, harmed)

    def _of_two_nodes(self, found: Violation, harmed: list[Alloc]) -> Iterator[Mend]:
        """The servers can't stop an allocation that they have given up."""
        given_up = [each for each in harmed if each.id in found.allocs]
        for alloc in given_up:
            yield Mend(text=f"Bring back the agent of {alloc.node}, which then stops {alloc.id[:8]} and unmounts it")
            yield from [self._kill(alloc.id, alloc.node)] * (alloc.id in self._now.tasks)
        yield from map(_stop, () if given_up else harmed[:-1])

    def _unmount(self, found: Violation) -> Mend:
        path = f"{self._now.hosts[found.node or ''].folder}/{found.path}"
        return Mend(text=f"On {found.node}, unmount it, and delete nothing", command=shlex.join(["umount", path]))

    def _kill(self, alloc: str, node: str | None) -> Mend:
        pids = [str(each.pid) for each in self._now.processes.get(alloc, {}).values()]
        return Mend(text=f"On {node}, end its tasks", command=shlex.join(["kill", *pids]))


def _nomad(text: str, *arguments: str) -> Mend:
    return Mend(text=text, command=shlex.join(["nomad", *arguments]))


def _stop(alloc: Alloc) -> Mend:
    namespace, job = split_name(alloc.job)
    return _nomad(f"Replace the allocation of {job}", "alloc", "stop", "-detach", f"-namespace={namespace}", alloc.id)
