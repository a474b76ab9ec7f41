"""Reads a machine's mount tables, here or over SSH. Only `/proc` is read, so a hung filesystem can't hold that up."""

import subprocess
import threading
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from mountproof.errors import HarnessError
from mountproof.hosts.ssh.connection import Connection
from mountproof.hosts.ssh.program import Program
from mountproof.hosts.ssh.route import Hop

TIMEOUT = 60.0

# The first mount's ID tells one view of the mounts from another. A task has its own folder at `/` or at `/local`.
# A process's environment would name its allocation too, but it holds secrets, and reading it waits for a hung mount.
SCRIPT = """
read -r name < /proc/sys/kernel/hostname && echo "host $name" && cat /proc/self/mountinfo || exit
tasks=' ' others=' '
for each in /proc/[0-9]*; do
    { read -r view rest < "$each/mountinfo" && read -r stat < "$each/stat"; } 2>/dev/null || continue
    case $others in *" $view "*) continue; esac
    case $tasks in *" $view "*) ;; *)
        table=$(cat "$each/mountinfo" 2>/dev/null) || continue
        if ! printf '%s\\n' "$table" | grep -qE '/[0-9a-f-]{36}/[^ ]+ /(local)? '; then
            others="$others$view "
            continue
        fi
        tasks="$tasks$view "
        printf 'table %s\\n%s\\n' "$view" "$table"
    esac
    printf 'process %s %s %s\\n' "$view" "${each#/proc/}" "${stat##*) }"
done
echo end
"""
_START_TIME = 19
"""Where the start time stands among the fields that follow a process's name in its `stat` file."""


class TaskTable(NamedTuple):
    started: int
    pid: int
    """The oldest process that has this table."""
    table: str


@dataclass(frozen=True)
class Tables:
    hostname: str
    own: str
    tasks: list[TaskTable] = field(default_factory=list)


def read_here() -> Tables:
    try:
        done = subprocess.run(["sh", "-c", SCRIPT], capture_output=True, timeout=TIMEOUT, cwd="/")
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HarnessError(f"`sh` did not read this machine's mounts: {type(error).__name__}") from None
    if tables := parse_tables(done.stdout):
        return tables
    raise HarnessError(f"this machine's mounts can't be read: {done.stderr.decode(errors='replace').strip()}")


def read_over_ssh(hop: Hop, *, sudo: bool) -> Tables:
    with closing(Connection(hop)) as connection:
        connection.open()
        program, deadline = (
            Program(connection, ["sh", "-c", SCRIPT], sudo=sudo),
            threading.Timer(TIMEOUT, connection.close),
        )
        deadline.start()
        try:
            output = b"".join(iter(lambda: program.recv(1 << 16), b""))
        finally:
            was_late = deadline.finished.is_set()
            deadline.cancel()
        if tables := parse_tables(output):
            return tables
        raise HarnessError(
            f"{hop} had not listed its mounts after {TIMEOUT:g} s" if was_late else program.exit_reason()
        )


def parse_tables(output: bytes) -> Tables | None:
    """Return None for output that was cut off, in which a mount would seem to be missing."""
    if not output.startswith(b"host ") or not output.endswith(b"\nend\n"):
        return None
    first, *lines = output.decode(errors="replace").split("\n")
    tables: dict[str, list[str]] = {"": []}
    processes: dict[str, list[tuple[int, int]]] = {}
    table = tables[""]
    for line in lines:
        kind, _, rest = line.partition(" ")
        if kind.isdecimal():
            table.append(line)
        elif kind == "table":
            table = tables[rest] = []
        elif kind == "process":
            view, pid, *stat = rest.split(" ")
            if len(stat) > _START_TIME and stat[_START_TIME].isdecimal():
                processes.setdefault(view, []).append((int(stat[_START_TIME]), int(pid)))
    tasks = [TaskTable(*min(each), "\n".join(tables[view])) for view, each in processes.items()]
    return Tables(first.removeprefix("host "), "\n".join(tables[""]), tasks)
