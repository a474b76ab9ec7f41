"""What is stored of a site beside its scenarios: where its files are, and what stands in the way of an upgrade."""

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


LocalKind = Literal["host volume", "bind mount", "sticky disk"]


class LocalData(Stored):
    """Something that a job keeps on its client, and that does not follow it when the client is drained."""

    job: str
    kind: LocalKind


class SiteFacts(Stored):
    """What the answer needs to know of a site beyond its scenarios."""

    stands_for: dict[str, tuple[str, ...]] = {}
    """By the name of each scenario that `import` wrote, all the jobs that have the shapes of its own.

    A scenario that only pairs jobs whose shapes others have stands for none."""
    local_data: tuple[LocalData, ...] | None = None
    """This is None if an earlier release imported the site."""
    assumed: tuple[str, ...] = ()
    """The plugins whose capabilities `import` could only assume."""
