"""Estimates how many clusters a Linux machine can run at once."""

import os
import re
from contextlib import suppress
from pathlib import Path

from mountproof.hosts.inside.cgroups import own_cgroups

_CLUSTERS_A_CORE = 4.5
"""A cluster mostly waits on Nomad's timers. So many are safe even while something else keeps the cores busy."""

_MOST_A_CORE = 14
"""While the cores have time to spare, up to so many are let in."""
_SPARE = 0.12
"""The share of the cores that must have been idle for one more cluster to be let in."""

_MOST_CLUSTERS = 64
"""One Python process watches all the clusters, and it can use only about one core."""

_CLUSTER_MEMORY = 600 * 2**20


def clusters_that_fit(cores: float, memory: float) -> int:
    return max(1, int(min(cores * _CLUSTERS_A_CORE, memory / _CLUSTER_MEMORY, _MOST_CLUSTERS)))


def local_capacity() -> int:
    """Return how many clusters fit in the cores and the free memory, within the limits of our cgroups."""
    return clusters_that_fit(*_cores_and_memory())


class Headroom:
    """Says whether this machine has room for more clusters than `local_capacity`, by what has really been free."""

    def __init__(self) -> None:
        self._cpus = {f"cpu{each}" for each in os.sched_getaffinity(0)}
        self._ticks = self._idle_and_all()

    def __call__(self, running: int) -> bool:
        (idle_before, all_before), self._ticks = self._ticks, self._idle_and_all()
        idle, elapsed = self._ticks[0] - idle_before, self._ticks[1] - all_before
        if idle <= _SPARE * elapsed or running >= min(len(self._cpus) * _MOST_A_CORE, _MOST_CLUSTERS):
            return False
        cores, memory = _cores_and_memory()
        # Under a cgroup's quota, the cores look idle while we are throttled.
        return cores >= len(self._cpus) and memory > 4 * _CLUSTER_MEMORY

    def _idle_and_all(self) -> tuple[int, int]:
        lines = (line.split() for line in Path("/proc/stat").read_text().splitlines())
        rows = [list(map(int, line[1:9])) for line in lines if line[0] in self._cpus]
        return sum(row[3] for row in rows), sum(map(sum, rows))


def _cores_and_memory() -> tuple[float, float]:
    cores: float = len(os.sched_getaffinity(0))
    memory = int(re.findall(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[0]) * 1024
    for cgroup in own_cgroups():
        for folder in (Path(cgroup.folder), *Path(cgroup.folder).parents):
            for limit in _numbers(folder, "memory.max", "memory.limit_in_bytes"):
                memory = min(memory, limit - _in_use(folder))
            if len(share := _numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")) == 2:
                cores = min(cores, share[0] / share[1])
    return cores, memory


def _in_use(folder: Path) -> int:
    """Return the memory that a cgroup's processes hold, without the page cache, which the kernel can reclaim."""
    with suppress(OSError, IndexError):
        return int(re.findall(r"^(?:anon|total_rss) (\d+)", (folder / "memory.stat").read_text(), re.MULTILINE)[0])
    return 0


def _numbers(folder: Path, *names: str) -> list[int]:
    """Read the numbers in those of the files that exist.

    `max` and `-1` mean that there is no limit, and are left out.
    """
    found = []
    for name in names:
        with suppress(OSError):
            found += [int(word) for word in (folder / name).read_text().split() if word.isdigit()]
    return found
