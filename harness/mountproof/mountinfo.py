"""Parses the kernel's mount table, which proc_pid_mountinfo(5) describes.

This module also runs inside hosts, so it imports only the standard library.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

OWN_MOUNTINFO = "/proc/self/mountinfo"

_ESCAPE = re.compile(r"\\([0-3][0-7]{2})")


class MountInfo(NamedTuple):
    """One line of the table. The kernel adds `//deleted` to a path that has been removed, and that is kept."""

    id: int
    device: str
    root: str
    """The folder of the filesystem that is mounted."""
    point: str
    options: list[str]
    propagation: list[str]
    """Tags such as `shared:1` and `master:2`. A private mount has none."""
    filesystem: str
    filesystem_options: list[str]
    parent: int
    origin: str
    """What was mounted, in the filesystem's own words. It may hold a password."""


def parse_mountinfo(table: str) -> list[MountInfo]:
    """Return the mounts in the kernel's order. A line that is not a mount is skipped."""
    mounts = []
    # Only a space and a newline separate fields. The kernel does not escape all other white space in a path.
    for line in table.split("\n"):
        mount_part, _, filesystem_part = line.partition(" - ")
        fields, filesystem = mount_part.split(" "), filesystem_part.split(" ")
        if len(fields) >= 6 and len(filesystem) >= 3 and fields[0].isdecimal():
            mounts.append(
                MountInfo(
                    id=int(fields[0]),
                    device=fields[2],
                    root=_unescape(fields[3]),
                    point=_unescape(fields[4]),
                    options=fields[5].split(","),
                    propagation=fields[6:],
                    filesystem=filesystem[0],
                    filesystem_options=filesystem[-1].split(","),
                    parent=int(fields[1]) if fields[1].isdecimal() else 0,
                    origin=filesystem[1],
                )
            )
    return mounts


def own_mounts() -> list[MountInfo]:
    """Return the mounts that this process sees."""
    return parse_mountinfo(os.fsdecode(Path(OWN_MOUNTINFO).read_bytes()))


def _unescape(field: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 8)), field)
