"""What the files of a run have in common: each is written whole, and is read only in a format that we know."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from mountproof.errors import BadInput
from mountproof.plan.model import Stored
from mountproof.writing import writing

D = TypeVar("D", bound=Stored)


class _Format(Stored):
    format: int


def write_atomically(path: Path, text: str | Iterable[str]) -> None:
    """A full disk or a kill leaves the file as it was."""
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
    """Raises pydantic's `ValidationError` if the file holds something else."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: can't be read: {error.strerror}") from None
    if (number := _Format.model_validate_json(data).format) > newest:
        raise BadInput(f"{path}: this file is in format {number}, and this mountproof reads up to {newest}; upgrade it")
    return kind.model_validate_json(data)
