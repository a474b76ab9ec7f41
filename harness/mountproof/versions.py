"""Nomad's version numbers, and their order."""

import re
from functools import lru_cache

from packaging.version import Version

__all__ = ["Version", "earlier_minors", "edition", "minors_apart", "parse_version"]

_LAST_MINOR = {0: 12, 1: 11}
"""The last minor release of each major release that has ended."""

_FORM = re.compile(
    r"v?(?P<release>\d{1,6}(?:\.\d{1,6}){0,2})(?P<pre>[-.]?(?:alpha|beta|rc|a|b)[-.]?\d{0,6})?(?:-dev)?(?:\+[\w.-]+)?",
    re.ASCII,
)


@lru_cache(maxsize=1024)
def parse_version(text: str) -> Version:
    """`X-dev` counts as X, a beta or release candidate as just below X, and `+ent` is ignored."""
    match = _FORM.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a Nomad version such as 1.9.7, 1.8.0-beta.1 or 1.8.0-dev")
    return Version(match["release"] + (match["pre"] or ""))


def edition(version: str) -> str:
    """Return what tells a build from the community release, such as `ent`, or nothing for a community build.

    Nomad adds `fips1403` when it runs in FIPS mode, which any edition can do.
    """
    return ".".join(word for word in version.partition("+")[2].split(".") if word != "fips1403")


def earlier_minors(version: Version, count: int) -> list[tuple[int, int]]:
    """Return the major and minor numbers of up to `count` minor releases before this one, the oldest first.

    The list stops short at a major release whose last minor is not known.
    """
    major, minor = version.major, version.minor
    found: list[tuple[int, int]] = []
    while len(found) < count and (minor or major - 1 in _LAST_MINOR):
        major, minor = (major, minor - 1) if minor else (major - 1, _LAST_MINOR[major - 1])
        found.insert(0, (major, minor))
    return found


def minors_apart(one: Version, other: Version) -> int:
    """Count the minor releases from one version to the other.

    A major release whose last minor is not known is taken to have ended as early as it could.
    """
    older, newer = sorted((one, other))
    count, minor = 0, older.minor
    for major in range(older.major, newer.major):
        count += max(_LAST_MINOR.get(major, 0) - minor, 0) + 1
        minor = 0
    return count + newer.minor - minor
