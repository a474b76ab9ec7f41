"""What was found of a site, in its files or through its API, before anything is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mountproof.plan.site_files import FileKind, NotImported, Objection

Json = dict[str, Any]


class Item(NamedTuple):
    """A job or a volume in the shape that Nomad's API gives it."""

    origin: str
    spec: Json
    may_have_secrets: bool = False


class AgentFile(NamedTuple):
    origin: str
    text: str
    roles: tuple[str, ...]
    is_inferred: bool = False
    """The text is no file of the site's, and says what the API showed of the cluster."""


@dataclass
class Found:
    jobs: list[Item] = field(default_factory=list)
    volumes: list[Item] = field(default_factory=list)
    agents: list[AgentFile] = field(default_factory=list)
    host_volumes: list[Item] = field(default_factory=list)
    """The dynamic ones. A static one is known only by the jobs that ask for it."""
    plugins: dict[str, Json] = field(default_factory=dict)
    """What a running cluster says of each of its plugins, by ID."""
    passed_over: list[str] = field(default_factory=list)
    """Each names something that has no bearing on a rehearsal, and says why."""
    unseen: list[str] = field(default_factory=list)
    """What the token was not allowed to read."""
    not_imported: list[NotImported] = field(default_factory=list)
    sources: dict[Path, FileKind] = field(default_factory=dict)
    """The files of the jobs, with or without a CSI volume, and of the agents."""
    variable_files: Sequence[Path] = ()
    removals: list[Objection] = field(default_factory=list)

    @property
    def errors(self) -> list[str]:
        return [each.reason for each in self.not_imported]


def listed(spec: Json, key: str) -> list[Json]:
    """Nomad writes an empty list as null."""
    return spec.get(key) or []
