"""A restart or upgrade of an agent leaves running tasks and their mounts as they were."""

from collections.abc import Iterator
from dataclasses import dataclass

from mountproof.checks.base import Check, Violation
from mountproof.history.records import Record, StepBegan
from mountproof.history.state import State
from mountproof.history.views import Alloc, MountView, Task
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.steps import nodes
from mountproof.scenario.steps.base import Action


@dataclass(frozen=True)
class Watched:
    alloc: Alloc
    task: Task
    mounts: frozenset[MountView]
    cause: str
    may_be_lost: bool
    """The scenario chose how long the agent was away, so the servers may rightly have marked the allocation lost."""


class Continuity(Check):
    """Damage can show late, so an allocation stays watched until a step has a right to end it."""

    def __init__(self) -> None:
        self._watched: dict[str, Watched] = {}
        self._ending: set[str] = set()
        """The allocations that a step with `wait: false` may still be ending."""

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan) and record.by_hand:
            self._watched = {}
        if not isinstance(record, StepBegan) or record.planned is None:
            return
        step, now = record.planned.step, state.now
        if step.restarts_agent:
            for alloc in now.allocs.values():
                if alloc.job in now.jobs and alloc.wanted and alloc.id in now.tasks and alloc.id not in self._ending:
                    away = not state.intent.reachable(alloc.node) or isinstance(step, nodes.Start)
                    mounts = _mounts_of(alloc, state)
                    self._watched[alloc.id] = Watched(alloc, now.tasks[alloc.id], mounts, step.describe(), away)
            return
        ending = {alloc.id for alloc in now.allocs.values() if step.may_end(alloc.job, alloc.node)}
        self._watched = {key: each for key, each in self._watched.items() if key not in ending}
        if not step.waits:
            self._ending |= ending
        elif isinstance(step, Action):
            self._ending = set()

    def violations(self, state: State) -> Iterator[Violation]:
        present = {node: set(host.mounts) for node, host in state.now.hosts.items()}
        for key, was in self._watched.items():
            if was.may_be_lost and not state.now.allocs[key].wanted:
                continue
            job, node, task = short_name(was.alloc.job), was.alloc.node, state.now.tasks.get(key)
            # Nomad can fail an allocation as it restores it, and leave the process running with no owner.
            failed = state.now.allocs[key].status == "failed"
            if failed or task is None or (task.pid, task.started) != (was.task.pid, was.task.started):
                message = f"the task of {job} on {node} did not live through `{was.cause}`"
                if failed and state.now.allocs[key].problem:
                    message += f": {state.now.allocs[key].problem}"
                yield Violation(rules.TASK_ENDED, was.alloc.job, message, node=node, instance=f"{key} {was.task.pid}")
            elif changed := sorted(mount.path for mount in was.mounts - present[node]):
                message = f"a mount of {job} on {node} is gone or was made again since `{was.cause}`: {changed[0]}"
                yield Violation(rules.MOUNT_CHANGED, was.alloc.job, message, node=node, instance=key, path=changed[0])


def _mounts_of(alloc: Alloc, state: State) -> frozenset[MountView]:
    """The allocation's publish mounts, and the staging mount behind each, unless two staging mounts could be it."""
    host = state.now.hosts[alloc.node]
    own = [mount for mount in host.mounts if mount.alloc == alloc.id]
    staging = [[mount for mount in host.mounts if mount.alloc is None and mount.source == each.source] for each in own]
    return frozenset(own + [mounts[0] for mounts in staging if len(mounts) == 1])
