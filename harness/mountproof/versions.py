"""Nomad's version numbers, and their order."""

import re
from functools import lru_cache

from packaging.version import Version

__all__ = ["Version", "parse_version"]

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
