"""A history on disk: one JSON record a line, written as it happens."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, TextIO

from pydantic import Field, TypeAdapter, ValidationError

from mountproof.errors import BadInput
from mountproof.history.cuts import CutDetector
from mountproof.history.differences import Changed, Differences
from mountproof.history.records import FORMAT, CaseBegan, CaseEnded, Record

NAME = "history.jsonl"


def append(file: TextIO, record: Record | Changed) -> None:
    # Defaults are written too, so that a later release can change them and still read this file as it was meant.
    file.write(record.model_dump_json() + "\n")


@cache
def _reader() -> TypeAdapter[Record | Changed]:
    return TypeAdapter(Annotated[Record | Changed, Field(discriminator="kind")])


def read_history(path: Path) -> Iterator[Record]:
    """The records of a whole case, from `CaseBegan` to `CaseEnded`."""
    record = None
    number = 0
    cuts, differences = None, Differences()
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    stored = _parse(line, path, number, first=record is None)
                    try:
                        record = differences.restored(stored)
                    except (LookupError, TypeError, ValueError, AttributeError):
                        cause = "this change does not fit the records before it"
                        raise BadInput(f"{path}:{number}: the history is not whole up to here: {cause}") from None
                    if isinstance(record, CaseBegan):
                        cuts = CutDetector(record)
                    elif cuts and (cut := cuts.take(record, number)):
                        raise BadInput(f"{path}:{cut[0]}: the history is not whole up to here: {cut[1]}")
                    yield record
    except OSError as error:
        raise BadInput(f"{path}: can't be read: {error.strerror}") from None
    if not isinstance(record, CaseEnded):
        raise BadInput(f"{path}:{max(number, 1)}: the history is cut off here, before the end of its case")


def _parse(line: str, path: Path, number: int, *, first: bool) -> Record | Changed:
    try:
        record = _reader().validate_json(line)
    except ValidationError:
        pass
    else:
        if (first and record.format <= FORMAT) if isinstance(record, CaseBegan) else not first:
            return record
    return _parse_with_care(line, f"{path}:{number}", first=first)


def _parse_with_care(line: str, where: str, *, first: bool) -> Record | Changed:
    """This is slower, and says what is wrong with the line."""
    try:
        data = json.loads(line)
    except (ValueError, RecursionError):
        cause = "this line is not JSON" if line.endswith("\n") else "the history is cut off in the middle of this line"
        raise BadInput(f"{where}: {cause}") from None
    number = data.get("format") if first and isinstance(data, dict) else None
    if isinstance(number, int) and number > FORMAT:
        raise BadInput(
            f"{where}: this history is in format {number}, and this mountproof reads up to {FORMAT}; upgrade it"
        )
    try:
        record = _reader().validate_python(data)
    except ValidationError as error:
        detail = error.errors()[0]
        raise BadInput(f"{where}: not a history record: {'.'.join(map(str, detail['loc']))}: {detail['msg']}") from None
    if first != isinstance(record, CaseBegan):
        raise BadInput(f"{where}: a history has one `case` record, on its first line")
    return record
