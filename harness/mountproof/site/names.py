"""Gives a site's namespaces, jobs and volumes names that a scenario can use."""

import re
import zlib

from mountproof.scenario.fields import DEFAULT_NAMESPACE
from mountproof.site.found import Json

_LONGEST = 60


def namespace_of(spec: Json) -> str:
    return re.sub(r"[^A-Za-z0-9-]+", "-", spec.get("Namespace") or DEFAULT_NAMESPACE)[:_LONGEST]


def plain_id(identifier: str) -> str:
    """The ID itself, if a scenario allows it."""
    if re.fullmatch(rf"[A-Za-z0-9][A-Za-z0-9._-]{{0,{_LONGEST}}}", identifier):
        return identifier
    words = re.sub(r"[^A-Za-z0-9._-]+", "-", identifier).strip("._-")[: _LONGEST - 10]
    return f"{words or 'unnamed'}-{zlib.crc32(identifier.encode(errors='replace')) % 0x10000:04x}"


def plain_volume_id(identifier: str) -> str:
    base, index = re.fullmatch(r"(?s)(.*?)(\[\d{1,3}\])?", identifier).groups("")  # type: ignore[union-attr]
    return plain_id(base) + index


def unused(name: str, taken: set[str]) -> str:
    """The name, with a number if it is taken. Case does not count, since these become the names of files."""
    candidate, number = name, 1
    while candidate.lower() in taken:
        number += 1
        candidate = f"{name}-{number}"
    taken.add(candidate.lower())
    return candidate
