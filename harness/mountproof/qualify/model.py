"""The format of `qualification.json`, which holds what `qualify` was asked and what it answered."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from mountproof.checks.recognition import Resemblance
from mountproof.diff.runs import Changes
from mountproof.errors import BadInput
from mountproof.plan.model import Stored
from mountproof.plan.workload import Workload
from mountproof.results.case import Bug
from mountproof.results.stored import read_json, write_json
from mountproof.scenario.ranges import Order
from mountproof.scenario.rules import Harm

FORMAT = 1
NAME = "qualification.json"
SWEEP_OF = "the sweep of "

Change = Literal["new-failure", "brings", "undecided", "fixes", "stays", "not-seen"]
"""What an upgrade does to a bug. The reports show the changes in this order."""

Obstacle = Literal["damage", "fails-on-both", "never-ran", "no-job"]
"""Why a scenario can't qualify the candidate, although the candidate may be no worse than the origin."""

Section = Change | Obstacle

Method = Literal["in-place", "drain"]
"""How a client is upgraded."""

Status = Literal["seen", "could-reach", "does-not-apply"]
"""What a bug means for the user's own workload."""


class Binary(Stored):
    label: str
    """A unique name, which is the version. If two binaries have one version, the start of the hash is added."""
    version: str
    sha256: str
    source: str
    spec: str


class PlannedUpgrade(Stored):
    """A step that moves one node to another build."""

    step: int
    node: str
    in_use: tuple[str, ...]
    """The jobs that should be running at that step, and their volumes."""


class PlannedCase(Stored):
    """A case that the answer rests on. Its result may be missing."""

    dir: str
    scenario: str
    builds: tuple[str, ...]
    """The label of the case's only build, or the labels of an origin and the candidate."""
    order: Order | None = None
    sometimes: tuple[Bug, ...] = ()
    """The known bugs that may or may not show on these versions."""
    mounts: bool = True
    """Whether a job in the scenario uses a volume."""
    method: Method | None = None
    """This is None unless the planner upgrades the scenario's clients."""
    own: bool = False
    """Whether the scenario is the user's own. The keys below are filled in only if it is."""
    jobs: tuple[str, ...] = ()
    """The jobs that the scenario declares."""
    must_run: tuple[str, ...] = ()
    """The jobs that the steps expect to run."""
    upgrades: tuple[PlannedUpgrade, ...] = ()


class Waiver(Stored):
    id: str
    """A bug's ID, or the name of a scenario whose findings no known bug explains."""
    reason: str = ""


class Decisions(Stored):
    waivers: tuple[Waiver, ...] = ()
    block_on: Harm | None = None
    """The mildest harm that still keeps the candidate from qualifying. With None, any harm does."""


class Question(Stored):
    """The builds that a qualification compares, and the cases that it runs on them."""

    candidate: Binary
    origins: tuple[Binary, ...]
    cases: tuple[PlannedCase, ...]
    profile: str | None = None
    plugins: tuple[str | None, ...] = (None,)
    """The command of each CSI driver that the cases run. None stands for the fake plugin."""
    untried: tuple[str, ...] = ()
    """The minor releases within the supported skew that would have been origins, and of which no build could be had."""
    swept: tuple[PlannedCase, ...] = ()
    """The cases of the sweeps, which are known only once their reference runs have ended."""
    alternatives: tuple[PlannedCase, ...] = ()
    """The user's upgrade scenarios with the other method. They bear on the procedure, and not on the verdict."""
    decisions: Decisions = Decisions()
    not_chosen: tuple[str, ...] = ()
    """The catalogue's scenarios that the names or tags on the command line left out."""
    workloads: tuple[Workload, ...] = ()
    """What the site's jobs, and those of each of the user's scenarios, do with their volumes."""
    import_changes: tuple[str, ...] = ()
    """The lines of the site's `changes.txt`."""

    @property
    def folders(self) -> set[str]:
        return {case.dir for case in (*self.cases, *self.swept, *self.alternatives)}


class Item(Stored):
    """One known bug, or the findings of one scenario that no known bug explains."""

    change: Change
    bug: str | None
    url: str | None
    symptoms: tuple[str, ...]
    harm: Harm | None
    rules: tuple[str, ...]
    origins: tuple[str, ...]
    """The labels of the origins from which the upgrade has this effect."""
    scenarios: tuple[str, ...]
    cases: tuple[str, ...]
    """The folders of the cases that show the item. The best one to read comes first."""
    measured: bool = True
    """This is false if the scenario did not run to its end on the origin."""
    lasting: bool = True
    """This is false if the item shows only in the cases that upgrade from one build to the other."""
    notes: tuple[str, ...] = ()
    obstacle: Obstacle | None = None
    resembles: tuple[Resemblance, ...] = ()
    """The bugs of the catalogue that may account for findings which no known bug explains."""
    trigger: str | None = None
    workaround: str | None = None
    recovery: str | None = None
    """What `--recover` found in the item's cases, or else what the catalogue says of its bug."""
    while_mixed: bool = False
    """Whether it showed during an upgrade in the supported order, and not on the candidate alone."""
    cut_short: bool = False
    """Whether a finding that no known bug explains ended a case before its last step."""
    waived_by: tuple[str, ...] = ()
    is_tolerated: bool = False
    """Whether its harm is milder than that of `--block-on`."""

    @property
    def section(self) -> Section:
        return self.obstacle or self.change

    @property
    def objects(self) -> bool:
        """Whether the item keeps the candidate from qualifying, unless a decision says otherwise."""
        return self.section in ("new-failure", "brings", "damage", "fails-on-both", "never-ran")

    @property
    def blocks(self) -> bool:
        return self.objects and not self.waived_by and not self.is_tolerated

    @property
    def name(self) -> str:
        return self.bug or self.scenarios[0].removeprefix(SWEEP_OF)


class Orders(Stored):
    """How the two upgrade orders compare, from one origin."""

    origin: str
    compared: int
    """The number of scenarios that ran to their end in both orders."""
    unfinished: int
    only: dict[Order, tuple[str, ...]]
    """The bugs and broken rules that showed in only one of the orders."""
    safer: Order | None


class Gap(Stored):
    """A case that was skipped or did not run to its end."""

    dir: str
    verdict: Literal["skip", "unsupported", "error", "missing", "left-out"]
    reason: str


class Trouble(Stored):
    """One bug, or one broken rule that fits no bug."""

    name: str
    bug: Bug | None
    harm: Harm
    message: str
    cases: tuple[str, ...]


class Trial(Stored):
    """What one way of upgrading did to the workloads."""

    method: Method
    order: Order
    cases: tuple[str, ...]
    finished: bool
    troubles: tuple[Trouble, ...]


class Procedure(Stored):
    origin: str
    workloads: tuple[str, ...]
    """The scenarios that ran with both methods."""
    trials: tuple[Trial, ...]
    recommended: Method | None
    """The safer method with the servers first, or None if a case of either did not finish."""


class Proof(Stored):
    """Two cases on the same builds, of which one shows a bug and the other applies its workaround."""

    bug: str
    without: str
    applied: str
    holds: bool


class Exposure(Stored):
    bug: Bug
    status: Status
    jobs: tuple[str, ...]
    volumes: tuple[str, ...]
    needs: str
    """What a job must have for the bug to reach it. This is empty for a bug that reaches no job."""
    cases: tuple[str, ...]
    """The cases of the user's own scenarios that show it."""
    on: tuple[str, ...]
    """The labels of the builds for which the catalogue lists it."""


class Uncovered(Stored):
    scenarios: dict[str, str] = {}
    """Each scenario of which no case ran on the candidate, with the reason."""
    rules: tuple[str, ...] = ()
    """The rules that had nothing to judge on the candidate."""


class Qualification(Stored):
    format: int = FORMAT
    question: Question
    exit_status: int
    items: tuple[Item, ...]
    orders: tuple[Orders, ...]
    gaps: tuple[Gap, ...]
    changes: tuple[Changes, ...] = ()
    """For each origin, what the candidate does differently. It has no bearing on the exit status."""
    procedures: tuple[Procedure, ...] = ()
    proofs: tuple[Proof, ...] = ()
    exposures: tuple[Exposure, ...] = ()
    uncovered: Uncovered = Uncovered()
    shard: str | None = None
    """As `I/N`, if the answer is about the scenarios of one shard only."""

    def having(self, section: Section) -> list[Item]:
        return [item for item in self.items if item.section == section]


def write_qualification(folder: Path, qualification: Qualification) -> None:
    write_json(folder / NAME, qualification)


def read_qualification(folder: Path) -> Qualification | None:
    """Read the folder's qualification, or return None if `qualify` did not make these results."""
    path = folder / NAME
    try:
        return read_json(path, Qualification, newest=FORMAT) if path.exists() else None
    except ValidationError as error:
        raise BadInput(f"{path}: this is not a qualification: {error.errors()[0]['msg']}") from None
