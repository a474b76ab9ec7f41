"""Reads the file in which someone accepts a qualification's findings, and says why."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, get_args

from pydantic import AfterValidator, Field

from mountproof.qualify.model import Decisions, Waiver
from mountproof.scenario.document import Document
from mountproof.scenario.fields import Model, OneOrMany, Text
from mountproof.scenario.rules import Harm
from mountproof.scenario.setup import FORMAT, Format
from mountproof.scenario.vocabulary import Method


def _said(text: str) -> str:
    if not text.strip():
        raise ValueError("this can't be empty")
    return " ".join(text.split())


class _Entry(Model):
    id: Annotated[Text, AfterValidator(_said)]
    reason: Annotated[Text, AfterValidator(_said)]


class _File(Model):
    format: Format = FORMAT
    waivers: Annotated[tuple[_Entry, ...], OneOrMany] = Field(default=())


def decisions_from(
    accepted: Sequence[str], files: Sequence[Path], block_on: Sequence[str], method: Method | None = None
) -> Decisions | None:
    """Combine the flags, or return None if none is given. Of several harms, the mildest counts."""
    if not (accepted or files or block_on or method):
        return None
    waivers = {name: Waiver(id=name) for name in accepted}
    for entry in (entry for path in files for entry in Document.read(path).validate(_File).waivers):
        waivers[entry.id] = Waiver(id=entry.id, reason=entry.reason)
    mildest = next((harm for harm in reversed(get_args(Harm)) if harm in block_on), None)
    return Decisions(waivers=tuple(waivers.values()), block_on=mildest, method=method)
