"""Measures the time and memory of commands that start no cluster."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import click

# Linux counts a parent's memory towards the peak of the child that it starts, so a small process starts the command.
_TIMER = """
import os, sys, time
began = time.monotonic()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    memory: float
    """The peak resident memory, in MB."""


def costs(commands: Mapping[str, Sequence[str]], rounds: int) -> dict[str, Cost]:
    """Return the median cost of each command.

    The commands take turns, so that they meet the same noise, and the first round only warms the caches.
    """
    measured = [{name: _once(argv) for name, argv in commands.items()} for _ in range(rounds + 1)][1:]
    return {name: Cost(*map(median, zip(*(each[name] for each in measured), strict=True))) for name in commands}


def cost(argv: Sequence[str]) -> Cost:
    return Cost(*_once(argv))


def _once(argv: Sequence[str]) -> list[float]:
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    done = subprocess.run([sys.executable, "-IS", "-c", _TIMER, *argv], capture_output=True, text=True, env=env)
    if done.returncode:
        raise click.ClickException(f"`{' '.join(argv)}` failed: {done.stderr}")
    return list(map(float, done.stdout.split()))
