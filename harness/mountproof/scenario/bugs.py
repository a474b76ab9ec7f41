"""The catalogue's bugs. Each is defined once, in `bugs.toml` beside the catalogue's scenarios."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from mountproof.scenario.fields import Model, Word, suggest
from mountproof.scenario.rules import Harm
from mountproof.scenario.vocabulary import Capability

Trait = Literal[
    "any",
    "shared",
    "multi-node",
    "single-writer",
    "single-reader",
    "reader-and-writer",
    "several-volumes",
    "per-alloc",
    "system",
    "shutdown-delay",
    "canary",
    "mount-options",
    "namesake",
    "same-name",
    "secrets",
    "context",
    "topology",
    "task",
    "sticky-disk",
    "host-volume",
    "dynamic",
    "sticky",
    "only-writer",
    "several-host-volumes",
    "host-per-alloc",
    "host-to-task",
]
"""Something about a job or its volumes that a bug may need. `plan/workload.py` tells which traits a job has."""

Race = Literal[
    "start-during-unpublish",
    "start-during-unstage",
    "start-during-release",
    "stop-during-shutdown",
    "gc-during-shutdown",
]
"""Two things that `qualify/races.py` can make happen at once."""

Prose = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class BugPart(Model):
    """One way in which a bug shows."""

    symptom: Prose = ""
    checks: tuple[str, ...] = ()
    versions: dict[str, Any] = Field(default={})
    """The condition of a `known_bugs` entry. It may name other bugs, so it is validated where it is used."""
    subject: tuple[str, ...] = ()
    sometimes: bool = False


class CatalogueBug(BugPart):
    """A bug that has no `parts` is its own only part."""

    url: str | None = None
    related: tuple[str, ...] = ()
    """Links to upstream reports that may have the same cause."""
    harm: Harm
    """The worst harm among the rules that the bug breaks."""
    trigger: Prose
    workaround: Prose | None = None
    avoided_in: Word | None = None
    """The scenario that applies the workaround, and passes on releases that have the bug."""
    reaches: tuple[Trait, ...] = ()
    """The traits that a job must all have. A bug with none is about a command or a record, and reaches no job."""
    needs: tuple[Capability, ...] = ()
    """The capabilities that a job's plugin must all have."""
    forced_by: Race | None = None
    """The race in which `qualify --site` brings the bug on, for each job that it could reach."""
    avoided_by_drain: bool = False
    """The bug needs a client to restart under an allocation that has a volume."""
    by_server_restart: bool = False
    common: bool = False
    """Almost any scenario can show the bug, so it counts only in one that lists it."""
    kind: Literal["bug", "unsupported", "caveat", "by-design", "faulty-plugin"] = "bug"
    """What is not a `bug` follows something that Nomad forbids, is documented, is meant, or is the plugin's fault."""
    same_cause_as: Word | None = None
    cause: Prose = ""
    """Where in Nomad's source the bug lies."""
    fix: Prose = ""
    confirmed_in: str | None = None
    """The release in which `fix` was tried, and made the bug's scenarios pass."""
    says: tuple[str, ...] = ()
    """What Nomad prints or logs when the bug strikes, by which `mountproof bugs` finds it."""
    heals: Prose = ""
    """What `--recover` found, for a bug that leaves something stuck."""
    parts: dict[Word, BugPart] = Field(default={})

    @property
    def symptoms(self) -> str:
        return " ".join(part.symptom for part in self.parts.values() or [self])

    @property
    def confirmation(self) -> str:
        if self.confirmed_in:
            return f"A trial fix in {self.confirmed_in} has confirmed this."
        return "" if self.url else "This was only read from the source."

    @model_validator(mode="after")
    def _is_described_in_one_place(self) -> Self:
        if self.parts and self.model_fields_set & BugPart.model_fields.keys():
            raise ValueError("a bug with `parts` gives its symptom, checks and versions in each part")
        if not all(part.symptom and part.checks for part in self.parts.values() or [self]):
            raise ValueError("a bug, or each of its parts, needs a `symptom` and `checks`")
        return self


def catalogue_folder() -> Path:
    """The wheel carries the catalogue inside the package, and a checkout has it at the top."""
    package = Path(__file__).parent.parent
    shipped = package / "catalogue"
    return shipped if shipped.is_dir() else package.parent.parent / "scenarios"


def catalogue_file() -> Path:
    return catalogue_folder() / "bugs.toml"


@cache
def catalogue_bugs() -> dict[str, CatalogueBug]:
    """Every bug by its ID. The file is TOML so that nothing which collects YAML scenarios takes it for one."""
    tables = tomllib.loads(catalogue_file().read_text(encoding="utf-8"))
    return {name: CatalogueBug.model_validate(table) for name, table in tables.items()}


def bug_parts(reference: str) -> dict[str, BugPart]:
    """The parts that `ID` or `ID/PART` names, each by the reference that names it alone."""
    name, slash, part = reference.partition("/")
    bugs = catalogue_bugs()
    if name not in bugs:
        raise ValueError(f"the catalogue has no bug `{name}`; {suggest(name, bugs)}")
    bug = bugs[name]
    if not slash:
        return {f"{name}/{key}": each for key, each in bug.parts.items()} or {name: bug}
    if part not in bug.parts:
        raise ValueError(f"the bug {name} has no part `{part}`; {suggest(part, bug.parts)}")
    return {reference: bug.parts[part]}


def race_that_forces(bug: str | None) -> Race | None:
    known = catalogue_bugs().get(bug or "")
    return known.forced_by if known else None
