"""Measures the memory of a process and its descendants at one moment."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Memory:
    ours: float = 0.0
    """The proportional set size of our processes in MB, which counts a shared page once."""
    nomad: float = 0.0
    """The memory of Nomad's processes in MB, without the binary that they all share."""
    nodes: int = 0


def descendants(root: int) -> list[tuple[int, str]]:
    """Return the ID and name of each descendant, with every parent before its children."""
    children = defaultdict(list)
    for folder in Path("/proc").iterdir():
        if folder.name.isdigit():
            with suppress(OSError, IndexError):  # It ended meanwhile.
                name, _, fields = (folder / "stat").read_text(errors="replace").rpartition(")")
                children[int(fields.split()[1])].append((int(folder.name), name.partition("(")[2]))
    found = list(children[root])
    for pid, _ in found:
        found += children[pid]
    return found


def memory_below(root: int) -> Memory:
    processes = descendants(root)
    return Memory(
        ours=sum(_megabytes(pid, "smaps_rollup", "Pss") for pid, name in processes if name != "nomad"),
        nomad=sum(_megabytes(pid, "status", "RssAnon") for pid, name in processes if name == "nomad"),
        nodes=sum(name in ("init", "tini") for _, name in processes),
    )


def _megabytes(pid: int, file: str, field: str) -> float:
    try:
        return int(re.findall(rf"\n{field}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text())[0]) * 1024 / 1e6
    except (OSError, IndexError):
        return 0.0
