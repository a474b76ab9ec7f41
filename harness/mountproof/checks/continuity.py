"""A restart or upgrade of an agent leaves running tasks and their mounts as they were."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mountproof.checks.base import Check, Violation
from mountproof.history.records import HostSeen, Record, StepBegan
from mountproof.history.state import State
from mountproof.history.views import Alloc, MountView, Task
from mountproof.scenario import alloc_layout, rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps import nodes
from mountproof.scenario.steps.base import Action, Step


@dataclass(frozen=True)
class Watched:
    alloc: Alloc
    tasks: Mapping[str, Task]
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
        self._may_be_stopped: set[str] = set()
        """The allocations that the servers may stop at any time, in a deployment or drain that a request began."""

    def note(self, record: Record, state: State) -> None:
        if not isinstance(record, StepBegan):
            return
        if record.by_hand:
            self._watched = {}
        elif record.after:
            self._watch(record.after, state)
        elif record.planned and record.planned.step.restarts_agent:
            self._watch(f"`{record.planned.step.describe()}`", state)
        elif record.planned:
            self._let_end(record.planned.step, state)

    def _watch(self, cause: str, state: State) -> None:
        now = state.now
        for alloc in now.allocs.unended.values():
            if now.job_of(alloc) and alloc.wanted and alloc.id in now.tasks and alloc.id not in self._ending:
                away = not state.intent.reachable(alloc.node) or isinstance(state.step, nodes.Start)
                tasks, mounts = now.processes[alloc.id], _mounts_of(alloc, state)
                self._watched[alloc.id] = Watched(alloc, tasks, mounts, cause, away)

    def _let_end(self, step: Step, state: State) -> None:
        ending = state.now.allocs.where(step.may_end)
        self._watched = {key: each for key, each in self._watched.items() if key not in ending}
        if not step.waits:
            self._ending |= ending
        elif isinstance(step, Action):
            self._ending = set()
        if not step.waits or not isinstance(step, Action):
            self._may_be_stopped |= ending

    def violations(self, state: State) -> Iterator[Violation]:
        now = state.now
        present = {node: {*host.mounts, *_of_allocations(host)} for node, host in now.hosts.items()}
        for key, was in self._watched.items():
            alloc = now.allocs[key]
            was_stopped = key in self._may_be_stopped and alloc.desired == "stop" and alloc.status != "lost"
            if was_stopped or (state.is_audit and not alloc.wanted) or (was.may_be_lost and not alloc.wanted):
                continue
            name, node = now.describe(alloc), alloc.node
            if (ended := _ended_task(was, alloc, state)) is not None:
                task = f"the task {ended}" if len(was.tasks) > 1 or len(alloc.tasks) > 1 else "the task"
                message = f"{task} of {name} on {node} did not live through {was.cause}"
                if alloc.status == "failed" and alloc.problem:
                    message += f": {alloc.problem}"
                instance = f"{key} {was.tasks[ended].pid}"
                yield Violation(rules.TASK_ENDED, alloc.job, message, node=node, instance=instance, allocs=(key,))
            elif key in now.tasks and (changed := _changed_mount(was, present[node], state)):
                message = f"a mount of {name} on {node} is gone or was made again since {was.cause}: {changed}"
                path = None if changed.startswith("/") else changed
                yield Violation(
                    rules.MOUNT_CHANGED, alloc.job, message, node=node, instance=key, allocs=(key,), path=path
                )

    def judged(self, state: State) -> Iterator[Rule]:
        if self._watched:
            yield rules.TASK_ENDED
        if any(each.mounts for each in self._watched.values()):
            yield rules.MOUNT_CHANGED


def _ended_task(was: Watched, alloc: Alloc, state: State) -> str | None:
    """The name of a task that has ended when it should not have."""
    job = state.now.job_of(alloc)
    assert job is not None
    ephemeral = {task.name for task in job.tasks_of(alloc.group) if job.is_batch or task.is_ephemeral}
    for name, before in was.tasks.items():
        process = state.now.processes.get(alloc.id, {}).get(name)
        if before.same_as(process):
            continue
        if name not in ephemeral:
            return name
        # Such a task may run to its end, but not be stopped, fail or start over. Nomad's word on that comes later.
        told, told_before = alloc.tasks.get(name), was.alloc.tasks.get(name)
        went_wrong = told and told_before and (told.failed or told.restarts > told_before.restarts)
        if went_wrong or alloc.status == "lost" or (alloc.desired != "run" and not alloc.ended):
            return name
    # Nomad can fail an allocation as it restores it, and leave the process running with no owner.
    return next(iter(was.tasks)) if alloc.status == "failed" else None


def _changed_mount(was: Watched, present: set[MountView], state: State) -> str | None:
    """The path of a mount that has changed on the client or, failing that, in a task's own table."""
    if gone := sorted(was.mounts - present, key=lambda mount: (mount.path.startswith(alloc_layout.TOP), mount.path)):
        return gone[0].path
    for name, before in was.tasks.items():
        task = state.now.processes[was.alloc.id].get(name)
        for destination, mount in (before.mounts or {}).items() if task and before.same_as(task) else ():
            has = task.mounts.get(destination) if task and task.mounts is not None else mount
            if has is None or (has.source, has.read_only) != (mount.source, mount.read_only):
                return destination
    return None


def _of_allocations(host: HostSeen) -> tuple[MountView, ...]:
    return host.alloc_dir.mounts if host.alloc_dir else ()


def _mounts_of(alloc: Alloc, state: State) -> frozenset[MountView]:
    """The allocation's own mounts, its publish mounts, and the staging mount behind each unless two could be it."""
    host = state.now.hosts[alloc.node]
    own = [mount for mount in host.mounts if mount.alloc == alloc.id]
    staging = [[mount for mount in host.mounts if mount.alloc is None and mount.source == each.source] for each in own]
    own += [mount for mount in _of_allocations(host) if alloc_layout.alloc_of(mount.path) == alloc.id]
    return frozenset(own + [mounts[0] for mounts in staging if len(mounts) == 1])
