"""This process's mount table."""

import os
import re
import select
from pathlib import Path
from typing import NamedTuple

_ESCAPE = re.compile(r"\\([0-7]{3})")


class Mount(NamedTuple):
    root: str
    point: str
    filesystem: str
    options: list[str]
    """The filesystem's own, not the mount's."""


class WatchedTable:
    """The table as text. Writing it out is dear for the kernel, which can say whether a mount has come or gone."""

    def __init__(self) -> None:
        self._file = Path("/proc/self/mountinfo").open("rb", buffering=0)  # noqa: SIM115 (close() closes it)
        self._changes = select.poll()
        self._changes.register(self._file, select.POLLPRI)
        self._text: bytes | None = None

    def read(self) -> bytes:
        if self._changes.poll(0) or self._text is None:
            self._file.seek(0)
            self._text = self._file.readall()
        return self._text

    def close(self) -> None:
        self._file.close()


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
