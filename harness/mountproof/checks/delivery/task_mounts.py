"""Holds the mounts that a task has in its own mount table to its `volume_mount` blocks."""

from collections.abc import Iterator

from mountproof.checks.base import Violation
from mountproof.history.moment import Use
from mountproof.history.state import State
from mountproof.history.views import TaskMount
from mountproof.scenario import rules


class TaskMounts:
    """Each mount is judged when its task is first seen. What happens to it later is for other checks to say."""

    def __init__(self) -> None:
        self.judged: set[str] = set()

    def violations(self, state: State) -> Iterator[Violation]:
        for use in state.now.uses:
            for name, task in state.now.processes.get(use.alloc.id, {}).items():
                for destination, asked in use.request.mounts.get(name, {}).items():
                    instance = f"{use.alloc.id} {task.pid} {task.started} {destination}"
                    if task.mounts is None or use.mount is None or instance in self.judged:
                        continue
                    self.judged.add(instance)
                    if fault := _fault(use, asked, task.mounts.get(destination), state):
                        message = f"{use.job} asked for {use.volume} at {destination}, and {fault}"
                        yield Violation(rules.TASK_MOUNT, use.volume, message, node=use.alloc.node, instance=instance)


def _fault(use: Use, asked: TaskMount, found: TaskMount | None, state: State) -> str | None:
    assert use.mount is not None
    read_only = asked.read_only or use.request.read_only
    if found is None:
        return "nothing is mounted there"
    if found.source.removesuffix("//deleted") != use.mount.source.removesuffix("//deleted"):
        return f"has {found.source} there, which is not what was published for it"
    if read_only and not found.read_only:
        return "can write there, though it asked for that to be read-only"
    # A mount flag or the plugin itself may have made the published mount read-only.
    if found.read_only and not read_only and not state.storage.is_read_only(use.mount):
        return "can't write there, though it did not ask for that to be read-only"
    if found.propagation != asked.propagation:
        return f"its propagation is {found.propagation}, where it should be {asked.propagation}"
    return None
