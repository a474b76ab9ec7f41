"""Writes the marks of tasks whose volumes are block devices.

Nomad mounts the device in a task and does not add it to the task's device cgroup, so only a privileged task can open
it. The harness writes through the task's own root instead, which leads to the very device that the task was given.
"""

from mountproof.runner.live_cluster import LiveCluster

# The marks are lines at the start of the device, each with an allocation and a volume. A NUL follows the last.
_APPEND = """test -b "$0" && { IFS= read -rd '' old < "$0"; printf '%s%s\\n\\0' "$old" "$1" > "$0"; }"""


class BlockMarks:
    def __init__(self, cluster: LiveCluster) -> None:
        self._cluster = cluster
        self._written: set[tuple[str, str]] = set()

    def write_new(self) -> None:
        for use in self._cluster.state.now.uses:
            request, key = use.request, (use.alloc.id, use.volume)
            if use.reader and request.marked and request.attachment == "block-device" and key not in self._written:
                path = f"/proc/{use.reader.pid}/root{request.destination}"
                host = self._cluster.agents[use.alloc.node].host
                if host.run(["sh", "-c", _APPEND, path, f"{use.alloc.id} {use.volume}"]).status == 0:
                    self._written.add(key)
