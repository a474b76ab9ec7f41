"""What is stored of a site's own files: where they are, and what stands in the way of an upgrade in them."""

from pathlib import Path
from typing import Literal

from mountproof.plan.model import Stored

FileKind = Literal["job", "json job", "agent"]


class SiteFile(Stored):
    """A file that `qualify` has both releases validate. It may hold secrets, so the site has no copy of it."""

    path: str
    """This is relative to the site's folder."""
    kind: FileKind


class Objection(Stored):
    """A setting of the site's that a release refuses, ignores or has removed."""

    name: str
    """What waives it. This is the setting's key, or the name of the job or file that is refused."""
    place: str
    """The file and the line, or the job if it was read from a cluster."""
    text: str
    since: str | None = None
    """The release that removed the setting, if Nomad's upgrade notes say so."""


class NotImported(Stored):
    """A file of a site that `import` could not read."""

    name: str
    """The name of the job in it, or else of the file."""
    reason: str

    @classmethod
    def of_file(cls, path: Path, reason: str, job: str | None = None) -> "NotImported":
        return cls(name=job or path.name.partition(".")[0], reason=reason)
