"""`qualification.json`: what was asked, and the answer."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from mountproof.errors import BadInput
from mountproof.plan.model import Stored
from mountproof.report.results import Bug
from mountproof.report.stored import read_json, write_json
from mountproof.scenario.ranges import Order
from mountproof.scenario.rules import Harm

FORMAT = 1
NAME = "qualification.json"

Change = Literal["new-failure", "brings", "undecided", "fixes", "stays", "not-seen"]
"""In the order in which they are shown."""


class Binary(Stored):
    label: str
    """Unique: the version, with the start of the hash where two binaries have one version."""
    version: str
    sha256: str
    source: str
    spec: str


class PlannedCase(Stored):
    """A case that the answer rests on. Its result may be missing."""

    dir: str
    scenario: str
    builds: tuple[str, ...]
    """The label of the one build throughout, or those of an origin and the candidate."""
    order: Order | None = None
    sometimes: tuple[Bug, ...] = ()
    """The entries that may or may not show on these versions."""
    mounts: bool = True
    """A job in it uses a volume."""


class Question(Stored):
    candidate: Binary
    origins: tuple[Binary, ...]
    cases: tuple[PlannedCase, ...]
    profile: str | None = None
    plugins: tuple[str | None, ...] = (None,)
    """The command of each driver that the cases run. None stands for the fake plugin."""


class Item(Stored):
    """A known bug, or one scenario's findings that no entry explains."""

    change: Change
    bug: str | None
    url: str | None
    symptoms: tuple[str, ...]
    harm: Harm | None
    rules: tuple[str, ...]
    origins: tuple[str, ...]
    """Those from which the upgrade has this effect."""
    scenarios: tuple[str, ...]
    cases: tuple[str, ...]
    """The folders that show it, the most telling first."""
    measured: bool = True
    """False if the origin could not be tried."""
    lasting: bool = True
    """False if only the cases that cross from one build to the other show it."""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.bug or self.scenarios[0]


class Orders(Stored):
    """How the two orders compare, from one origin."""

    origin: str
    compared: int
    """The scenarios that ran to the end in both orders."""
    unfinished: int
    only: dict[Order, tuple[str, ...]]
    """What shows in one order alone."""
    safer: Order | None


class Gap(Stored):
    """A case that proves less than it should."""

    dir: str
    verdict: Literal["skip", "unsupported", "error", "missing"]
    reason: str


class Qualification(Stored):
    format: int = FORMAT
    question: Question
    exit_status: int
    items: tuple[Item, ...]
    orders: tuple[Orders, ...]
    gaps: tuple[Gap, ...]

    def having(self, change: Change) -> list[Item]:
        return [item for item in self.items if item.change == change]


def write_qualification(folder: Path, qualification: Qualification) -> None:
    write_json(folder / NAME, qualification)


def read_qualification(folder: Path) -> Qualification | None:
    """None if these results are not those of a qualification."""
    path = folder / NAME
    try:
        return read_json(path, Qualification, newest=FORMAT) if path.exists() else None
    except ValidationError as error:
        raise BadInput(f"{path}: this is not a qualification: {error.errors()[0]['msg']}") from None
