"""The interface of a source of Nomad releases."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from mountproof.errors import HarnessError
from mountproof.versions import parse_version

Progress = Callable[[str, int, int | None], None]
"""A callback that takes a label, the bytes done, and the total if it is known."""


class Unreachable(HarnessError):
    """A source gave no usable answer, so its releases are not known."""


@dataclass(frozen=True)
class Archive:
    """A release as its source publishes it."""

    url: str
    sha256: str
    size: int | None = None


class Source(Protocol):
    """One place to download from, for one architecture."""

    def versions(self) -> list[str]:
        """List the releases that the source has, in any order."""

    def find(self, version: str) -> Archive | None:
        """Return the archive of a release, or None if the source doesn't have it."""

    def unpack(self, archive: Path, binary: Path) -> None:
        """Take Nomad out of a downloaded archive. The archive's folder is free to use as scratch space."""


def is_release(text: str) -> bool:
    """Tell whether the text is a whole version as Nomad writes it. Such text is safe in a path and in a URL."""
    if not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?", text):
        return False
    try:
        parse_version(text)
    except ValueError:
        return False
    return True
