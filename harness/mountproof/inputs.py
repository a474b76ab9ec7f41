"""The one rule for every output path: nothing is written over, or removed, that the command was given to read."""

import os
from collections.abc import Callable
from pathlib import Path

from mountproof.errors import BadInput

_READ: dict[Path, Path] = {}
"""Each file that was read, by its real path, as the user named it."""


def note_input(path: Path) -> None:
    _READ[Path(os.path.realpath(path))] = path


def forget_inputs() -> None:
    _READ.clear()


def protect_inputs(out: Path, is_written: Callable[[str], bool]) -> None:
    """Raise `BadInput` if an input is at stake. `is_written` is asked about each one's path within `out`."""
    root = Path(os.path.realpath(out))
    for real, given in list(_READ.items()):
        if real.is_relative_to(root) and is_written(real.relative_to(root).as_posix()):
            raise BadInput(f"{out}: writing here would replace {given}, which is being read; name another place")
