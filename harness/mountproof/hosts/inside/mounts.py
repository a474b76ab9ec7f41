"""This process's mount table."""

import os
import re
from pathlib import Path
from typing import NamedTuple

_ESCAPE = re.compile(r"\\([0-7]{3})")


class Mount(NamedTuple):
    root: str
    point: str
    filesystem: str
    options: list[str]
    """The filesystem's own, not the mount's."""


def mount_table() -> list[Mount]:
    return parse_table(Path("/proc/self/mountinfo").read_bytes())


def parse_table(mountinfo: bytes) -> list[Mount]:
    table = []
    for line in os.fsdecode(mountinfo).split("\n")[:-1]:
        fields = line.split(" ")
        filesystem = fields[fields.index("-", 6) + 1]
        table.append(Mount(_unescape(fields[3]), _unescape(fields[4]), filesystem, fields[-1].split(",")))
    return table


def _unescape(field: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 8)), field)
