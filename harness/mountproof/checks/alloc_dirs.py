"""A running task has its own folders, and an allocation's folders last until it is collected, and no longer."""

from collections.abc import Iterator

from mountproof.checks.base import Check, Violation
from mountproof.history.records import AllocDir, HostSeen, Record, StepBegan
from mountproof.history.state import State
from mountproof.history.views import Alloc, Task
from mountproof.scenario import alloc_layout, rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps.requests import Request


class AllocDirs(Check):
    """A task's tmpfs stays mounted until collection. That is Nomad's design, so it is no finding."""

    def __init__(self) -> None:
        self._had: dict[str, set[str]] = {}
        """The folders that each client had when it was last seen."""
        self._gone: dict[str, bool] = {}
        """The folders that went and have not come back, each with whether it was wiped and so not Nomad's doing."""
        self._may_collect = False
        """Whether a client may have been asked to collect allocations that the servers still list."""
        self._is_by_hand = False

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan):
            step, self._is_by_hand = state.step, record.by_hand
            texts = [step.describe()] if isinstance(step, Request) else []
            texts += state.scenario.cluster.config.texts("client") if state.number == 0 else []
            self._may_collect |= record.by_hand or any("/gc" in text or "gc_" in text for text in texts)
        elif isinstance(record, HostSeen) and record.alloc_dir:
            # A client that takes over a disk unpacks it into a passing folder, which has the old allocation's name.
            allocs, step = state.now.allocs, state.step
            others = {
                key
                for key in map(alloc_layout.alloc_of, record.alloc_dir.folders)
                if key in allocs and allocs[key].node != record.node
            }
            has = {each for each in record.alloc_dir.folders if alloc_layout.alloc_of(each) not in others}
            is_wiped = self._is_by_hand or bool(step and "allocations" in step.wiped_on(record.node))
            for folder in self._had.get(record.node, set()) - has:
                alloc = state.now.allocs.get(alloc_layout.alloc_of(folder))
                if alloc and not (is_wiped and state.before.allocs.get(alloc.id, alloc).ended):
                    self._gone[folder] = is_wiped
            self._gone = {folder: each for folder, each in self._gone.items() if folder not in has}
            self._had[record.node] = has

    def violations(self, state: State) -> Iterator[Violation]:
        now = state.now
        listed = now.allocs.listed
        for node, host in now.hosts.items():
            if host.alloc_dir and state.intent.reachable(node):
                for task in (each for each in host.tasks if each.own and each.alloc in now.allocs):
                    yield from _of_task(task, now.allocs[task.alloc], host.alloc_dir, state)
                if len(listed) < len(now.allocs) and state.intent.has_quorum(state.scenario):
                    yield from _left_behind(node, host.alloc_dir, state)
        for folder, was_wiped in sorted(self._gone.items()):
            alloc = now.allocs[alloc_layout.alloc_of(folder)]
            if alloc.id not in listed or state.written_off(alloc.node) or not state.intent.has_quorum(state.scenario):
                continue
            if was_wiped and any(task.driver_failed for task in alloc.tasks.values()):
                fault = f"was wiped, and {alloc.node} tried to start the task without it"
            elif was_wiped and alloc.wanted:
                fault = f"was wiped, and {alloc.node} has neither made it again nor given the allocation up"
            elif not was_wiped and alloc.id not in state.given_up and not (alloc.ended and self._may_collect):
                fault = f"is gone from {alloc.node}, and the allocation has not been collected"
            else:
                continue
            message = f"the folder {folder} of {now.describe(alloc)} {fault}"
            yield _violation(rules.FOLDER_GONE, alloc, message, folder)

    def judged(self, state: State) -> Iterator[Rule]:
        now = state.now
        if any(task.own for task in now.tasks.values()):
            yield from (rules.SECRETS_ON_DISK, rules.FOLDER_NOT_MOUNTED, rules.FOLDER_GONE)
        if self._had and len(now.allocs) > len(now.nomad.allocs):
            yield rules.FOLDER_LEFT


def _violation(rule: Rule, alloc: Alloc, message: str, path: str) -> Violation:
    return Violation(rule, alloc.job, message, node=alloc.node, instance=alloc.id, allocs=(alloc.id,), path=path)


def _of_task(task: Task, alloc: Alloc, on_host: AllocDir, state: State) -> Iterator[Violation]:
    folder = alloc_layout.task_folder(alloc.id, task.name)
    if folder not in on_host.folders:
        return  # Whoever took the folder away is to blame.
    who = f"{state.now.describe(alloc)} is running on {alloc.node}"
    for name, has in task.own.items():
        path = alloc_layout.own_folder(alloc.id, task.name, name)
        if name != "secrets":
            if has.source != on_host.source + path.removeprefix(alloc_layout.TOP):
                message = f"{who}, and its `{name}` folder is not the one that its allocation has"
                yield _violation(rules.FOLDER_NOT_MOUNTED, alloc, message, folder)
        elif has.filesystem != "tmpfs" or not has.source.endswith(":/"):
            yield _violation(rules.SECRETS_ON_DISK, alloc, f"{who}, and its `secrets` folder is on the disk", folder)
        elif not any((mount.path, mount.source) == (path, has.source) for mount in on_host.mounts):
            message = f"{who}, and its `secrets` folder is not the tmpfs into which the client writes"
            yield _violation(rules.SECRETS_ON_DISK, alloc, message, folder)


def _left_behind(node: str, on_host: AllocDir, state: State) -> Iterator[Violation]:
    for path in (*on_host.folders, *(mount.path for mount in on_host.mounts)):
        key = alloc_layout.alloc_of(path)
        if key not in state.now.allocs.listed and key not in state.given_up and (alloc := state.now.allocs.get(key)):
            message = f"{state.now.describe(alloc)} has been collected, and {node} still has {path}"
            yield _violation(rules.FOLDER_LEFT, alloc, message, path)
