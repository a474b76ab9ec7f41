"""Divides CPU time between Nomad and our own processes. perf samples a command and everything that it starts, so even a
short-lived process is counted.
"""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

OURS = ("harness", "helpers", "plugin", "other")
_PERIOD = 10**6
"""One sample stands for this many nanoseconds of CPU time."""

# These are Nomad, the programs with which it starts a task, and what its fingerprinters run. The rest counts as ours.
_NOMAD = re.compile(r"nomad|runc:.*|exe|\d+|getent|lsb_release|getopt|cut|tr|df|uname|ip|dockerd|containerd.*|runc")
_LINE = re.compile(r"\s*(?P<name>.*?)\s+(?P<pid>-?\d+)(?:\s+PERF_RECORD_(?P<event>.*?))?\s*")
_FORK = re.compile(r"FORK\((\d+):(\d+)\)")


def sampled(argv: Sequence[str], data: Path) -> list[str]:
    return ["perf", "record", "-q", "-B", "-N", "-e", "task-clock", "-c", str(_PERIOD), "-o", str(data), "--", *argv]


def read_samples(data: Path) -> dict[str, float]:
    script = ["perf", "script", "-i", str(data), "-F", "comm,pid", "--show-task-events"]
    listing = subprocess.run(script, capture_output=True, text=True, errors="replace", check=True)
    return seconds_by_owner(listing.stdout.splitlines())


def seconds_by_owner(lines: Iterable[str]) -> dict[str, float]:
    """Sum up the output of `perf script`. Each line is a sample or an event, with a thread's name and a process ID."""
    samples: Counter[str] = Counter()
    started_by_nomad: dict[int, bool] = {}
    for line in lines:
        if not (match := _LINE.fullmatch(line)):
            continue
        name, pid = match["name"], int(match["pid"])
        if match["event"] is None:
            samples[_owner(name, started_by_nomad.get(pid))] += 1
        elif (fork := _FORK.match(match["event"])) and fork[1] == fork[2]:
            started_by_nomad[int(fork[1])] = bool(_NOMAD.fullmatch(name))
    return {owner: samples[owner] * _PERIOD / 1e9 for owner in ("nomad", *OURS)}


def _owner(name: str, started_by_nomad: bool | None) -> str:
    if started_by_nomad is None:
        return "harness"  # The one process that perf did not see forked.
    if _NOMAD.fullmatch(name):
        return "nomad"
    if not started_by_nomad and name not in ("plugin", "event_engine"):
        return "helpers"
    return "other" if name in ("sh", "sleep", "cat", "ls") else "plugin"


def machine_seconds() -> float:
    """Return how long the machine's cores have been busy in all, which shows what else ran and what sampling missed."""
    user, nice, system, _, _, interrupts, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + interrupts + soft) / 100
