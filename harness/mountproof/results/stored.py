"""Writes the files of a run atomically, and reads them only if this release knows their format."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from mountproof.errors import BadInput, writing
from mountproof.plan.model import Stored

D = TypeVar("D", bound=Stored)


class _Format(Stored):
    format: int


def write_atomically(path: Path, text: str | Iterable[str]) -> None:
    """Replace the file in one step, so that a full disk or a kill leaves its old content."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path), partial.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines([text] if isinstance(text, str) else text)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, data: Stored) -> None:
    write_atomically(path, data.model_dump_json(indent=2) + "\n")


def read_json(path: Path, kind: type[D], *, newest: int) -> D:
    """Read a file whose format is at most `newest`. Raise pydantic's `ValidationError` if it is not a `kind`."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: can't be read: {error.strerror}") from None
    if (number := _Format.model_validate_json(data).format) > newest:
        raise BadInput(f"{path}: this file is in format {number}, and this mountproof reads up to {newest}; upgrade it")
    return kind.model_validate_json(data)
