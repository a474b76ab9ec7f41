"""Holds the mounts that a task has in its own mount table to its `volume_mount` blocks."""

from collections.abc import Iterator

from mountproof.checks.base import Violation
from mountproof.history.moment import Moment, Use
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
                        node, path = use.alloc.node, use.mount.path
                        yield Violation(
                            rules.TASK_MOUNT,
                            use.volume,
                            message,
                            node=node,
                            instance=instance,
                            allocs=(use.alloc.id,),
                            path=path,
                        )


def _fault(use: Use, asked: TaskMount, found: TaskMount | None, state: State) -> str | None:
    assert use.mount is not None
    read_only = asked.read_only or use.request.read_only
    if found is None:
        return "nothing is mounted there"
    if found.source.removesuffix("//deleted") != use.mount.source.removesuffix("//deleted"):
        return f"has {found.source} there, which is not {'what was published for it' if use.is_csi else 'that folder'}"
    if read_only and not found.read_only:
        return "can write there, though it asked for that to be read-only"
    # A mount flag or the plugin itself may have made the published mount read-only.
    if found.read_only and not read_only and not state.storage.is_read_only(use.mount):
        return "can't write there, though it did not ask for that to be read-only"
    if found.propagation != asked.propagation:
        return f"its propagation is {found.propagation}, where it should be {asked.propagation}"
    if inner := lacking_mounts(use, found, state.now):
        return f"lacks what {use.alloc.node} has mounted at {inner[0]} inside it"
    return None


def lacking_mounts(use: Use, found: TaskMount, now: Moment) -> list[str]:
    """What the client has mounted inside a host volume, and the task does not."""
    folder = None if use.is_csi else now.host_folder(use.alloc.node, use.volume)
    return [each for each in folder.below if each not in found.below] if folder else []
