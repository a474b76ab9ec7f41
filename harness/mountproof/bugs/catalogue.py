"""Which versions have each bug of the catalogue."""

from functools import cache

from mountproof.scenario.bugs import bug_parts, catalogue_bugs
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.ranges import Running, in_range
from mountproof.versions import parse_version


@cache
def entries_of(bug: str) -> tuple[KnownBug, ...]:
    """The `known_bugs` entry that the catalogue gives for each part of the bug."""
    return tuple(KnownBug.model_validate({"id": part}) for part in bug_parts(bug)) if bug in catalogue_bugs() else ()


def holds_alone(entry: KnownBug, version: str) -> bool:
    """Whether the entry holds for some cluster that has only ever run this version."""
    alone = (Running((version,), (version,), (version, version), entry.order, version, acl) for acl in (False, True))
    return any(map(entry.holds, alone))


def release_has(bug: str | None, version: str) -> bool:
    return any(holds_alone(entry, version) for entry in entries_of(bug or ""))


def release_meets(bug: str, version: str) -> bool:
    """Whether the release has the bug, or an upgrade from it may bring the bug on."""
    parse_version(version)
    ends = (entry.from_ for entry in entries_of(bug) if entry.from_)
    return release_has(bug, version) or any(in_range(version, wanted) for wanted in ends)
