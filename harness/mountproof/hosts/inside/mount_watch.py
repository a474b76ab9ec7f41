"""Reads the mount table of this process again only when it has changed."""

import select
from pathlib import Path

from mountproof.mountinfo import OWN_MOUNTINFO


class WatchedTable:
    """Writing out the table is expensive for the kernel, but it can say cheaply whether a mount has come or gone."""

    def __init__(self) -> None:
        self._file = Path(OWN_MOUNTINFO).open("rb", buffering=0)  # noqa: SIM115 (close() closes it)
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
