"""The format of `qualification.json`, which holds what `qualify` was asked and what it answered."""

from pathlib import Path
from typing import Literal, get_args

from pydantic import AliasChoices, Field, ValidationError, computed_field

from mountproof.diff.runs import Changes
from mountproof.errors import BadInput
from mountproof.plan.model import Stored
from mountproof.plan.site_files import NotImported, Objection, SiteFacts
from mountproof.plan.workload import Workload
from mountproof.results.case import Bug
from mountproof.results.folder import QUALIFICATION
from mountproof.results.stored import read_json, write_json
from mountproof.scenario.bugs import Race
from mountproof.scenario.ranges import Order
from mountproof.scenario.rules import Harm
from mountproof.scenario.vocabulary import Method

FORMAT = 1
SWEEP_OF = "the sweep of "
NO_RESTART = "no-restart"
SUPPORTED_ORDER: Order = "server-first"

Change = Literal["new-failure", "brings", "undecided", "fixes", "stays", "not-seen"]
"""What an upgrade does to a bug. The reports show the changes in this order."""

ScenarioProblem = Literal["damage", "fails-on-both", "never-ran", "no-job"]
"""Why a scenario can't qualify the candidate, although the candidate may be no worse than the origin."""

Section = Change | ScenarioProblem

Listed = Literal["due", "sometimes"] | None
"""What is expected of a bug on some builds: that it shows, or that it may or may not."""

Excuse = Literal["reaches-none", "advised-against", "met-already"]
"""Why something leaves a site no worse off for upgrading as we advise."""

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
    listed_for: dict[str, tuple[str, ...]] = {}
    """At a point of a sweep, the labels of the builds for which the scenario lists each of its known bugs."""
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
    by_runbook: bool = False
    """Whether its upgrade runs the commands of `runbook.md`."""
    restarts_no_agent: bool = False

    @property
    def race(self) -> Race | None:
        """The race that the case forces on a job of the site's."""
        return next((each for each in get_args(Race) if self.scenario.endswith(f"+{each}")), None)

    @property
    def base(self) -> str:
        """The name of the scenario that this one is another form of, or else its own."""
        name, _, ending = self.scenario.rpartition("+")
        return name if name and (self.race or ending in (NO_RESTART, *get_args(Method))) else self.scenario

    @property
    def is_of_the_users_jobs(self) -> bool:
        return self.own or self.race is not None


class Waiver(Stored):
    id: str
    """A bug's ID, a scenario with findings that it does not list, or a job or a setting of the site."""
    reason: str = ""


class Decisions(Stored):
    waivers: tuple[Waiver, ...] = ()
    block_on: Harm | None = None
    """The mildest harm that still keeps the candidate from qualifying. With None, any harm does."""
    fail_on: tuple[str, ...] = ()
    """What `--fail-on` and `--strict` ask of every case."""
    method: Method | None = None
    """How the user's own scenarios are upgraded. With None, each says so itself."""

    def waives(self, name: str) -> bool:
        return any(each.id == name for each in self.waivers)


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
    """The user's upgrade scenarios with the other method and, for a site, with no upgrade at all."""
    site: SiteFacts | None = None
    """If set, the question is whether this site is worse off for upgrading as we advise."""
    decisions: Decisions = Decisions()
    not_chosen: tuple[str, ...] = ()
    """The catalogue's scenarios that the names or tags on the command line left out."""
    workloads: tuple[Workload, ...] = ()
    """What the site's jobs, and those of each of the user's scenarios, do with their volumes."""
    import_changes: tuple[str, ...] = ()
    """The lines of the site's `changes.txt`."""
    not_imported: tuple[NotImported, ...] = ()
    objections: tuple[Objection, ...] = ()
    """The site's settings that the candidate refuses, ignores or has removed."""
    not_validated: tuple[str, ...] = ()

    @property
    def every_case(self) -> tuple[PlannedCase, ...]:
        return *self.cases, *self.swept, *self.alternatives

    @property
    def folders(self) -> set[str]:
        return {case.dir for case in self.every_case}

    @property
    def is_about_csi(self) -> bool:
        """This is false only for a site that has no CSI volume."""
        return not self.site or any(use.is_csi for workload in self.workloads for use in workload.uses)

    def jobs_of(self, scenario: str) -> tuple[str, ...]:
        """The user's jobs that one of their scenarios stands for."""
        alike = self.site.stands_for.get(scenario) if self.site else None
        return alike or next((case.jobs for case in self.cases if case.scenario == scenario), ())


class Cell(Stored):
    """Whether a row's bug showed on the origin, across the upgrade, or on the candidate."""

    state: Literal["seen", "not-seen", "not-tried"]
    cases: tuple[str, ...] = ()
    """The folders of the cases that show it or, if it was not seen, of those that would have."""
    listed: Listed = None
    why: str = ""
    """Why it counts as not tried."""
    has_error: bool = False

    @property
    def is_seen(self) -> bool:
        return self.state == "seen"

    @property
    def has_it(self) -> bool:
        """A bug that shows only sometimes is neither brought nor fixed by luck."""
        return self.is_seen or self.listed == "sometimes"


class Row(Stored):
    """One bug, or one finding that no known bug explains, in one scenario and from one origin."""

    scenario: str
    upgrade_from: str
    """The label of the origin."""
    bug: Bug | None = None
    origin: Cell
    upgrade: Cell
    candidate: Cell
    message: str = ""
    harm: Harm | None = None
    rules: tuple[str, ...] = ()
    entries: tuple[str, ...] = ()
    """The scenario's `known_bugs` entries that explain its findings."""
    is_unlisted: bool = False
    """Whether it has a finding that no entry explains."""
    is_regression: bool = False
    damage: tuple[str, ...] = ()
    """The cases in which it harmed a job of the user's that ran through the upgrade."""
    accepts_damage: bool = False
    """Whether the scenario lists the catalogue's bug that did that damage."""
    idle: Literal["never-ran", "no-job"] | None = None
    """Set if the row is about jobs of the user's that did not run."""
    note: str = ""
    cut_short: bool = False
    """Whether a case ended before its last step, with a finding that no entry explains."""
    while_mixed: bool = False
    """Whether it showed with both versions running, in the supported order."""
    point: str | None = None
    """In a sweep, the order and the moment of the upgrade that showed it."""
    controls: str | None = None
    excuse: Excuse | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def section(self) -> Section:
        change = self.idle or self._change
        is_accepted = self.accepts_damage and change != "fixes"
        return "damage" if self.damage and change not in ("new-failure", "brings") and not is_accepted else change

    @property
    def _change(self) -> Section:
        origin, candidate = self.origin, self.candidate
        is_gone = origin.has_it and not candidate.has_it
        if not (origin.is_seen or self.upgrade.is_seen or candidate.is_seen):
            return "not-seen"
        if self.is_regression and not (is_gone and origin.is_seen):
            return "new-failure"
        if is_gone:
            return "fixes" if candidate.state == "not-seen" else "undecided"
        if origin.has_it:
            return "stays" if self.bug or self.point else "fails-on-both"
        return "new-failure" if self.bug is None else "undecided" if origin.has_error else "brings"

    @property
    def is_measured(self) -> bool:
        return self.origin.state != "not-tried"

    @property
    def cases(self) -> tuple[str, ...]:
        """The folders of the cases behind the row. The best one to read comes first."""
        if self.section == "damage":
            return self.damage
        if self.section == "not-seen":
            return self.candidate.cases if self.candidate.listed else self.upgrade.cases
        cells = (self.candidate, self.upgrade, self.origin)
        ordered = cells[::-1] if self.section == "fixes" else cells
        return tuple(dict.fromkeys(case for cell in ordered if cell.is_seen for case in cell.cases))


class Item(Stored):
    """The rows of one section that are about one bug, or about the unexplained findings of one scenario."""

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
    obstacle: ScenarioProblem | None = None
    trigger: str | None = None
    workaround: str | None = None
    recovery: str | None = None
    """What `--recover` found in the item's cases, or else what the catalogue says of its bug."""
    while_mixed: bool = False
    """Whether it showed during an upgrade in the supported order, and not on the candidate alone."""
    cut_short: bool = False
    """Whether a finding that no known bug explains ended a case before its last step."""
    blocks: bool = False
    excuse: Excuse | None = None
    waived_by: tuple[str, ...] = ()
    is_tolerated: bool = False
    """Whether its harm is milder than that of `--block-on`."""

    @property
    def section(self) -> Section:
        return self.obstacle or self.change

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
    verdict: Literal["skip", "unsupported", "error", "missing", "left-out", "ended-early"]
    """With `ended-early`, a case that is not the user's own met a bug that made its later steps pointless."""
    reason: str


class TrialFinding(Stored):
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
    findings: tuple[TrialFinding, ...] = Field(validation_alias=AliasChoices("findings", "troubles"))
    """The worst comes first. Earlier releases stored these as `troubles`."""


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
    """The cases with the user's own jobs that show it or, if it does not apply, that forced it in vain."""
    on: tuple[str, ...]
    """The labels of the builds for which the catalogue lists it."""


class Uncovered(Stored):
    scenarios: dict[str, str] = {}
    """Each scenario of which no case ran on the candidate, with the reason."""
    rules: tuple[str, ...] = ()
    """The rules that had nothing to judge on the candidate."""


class Reason(Stored):
    """One reason why the candidate does not qualify."""

    text: str
    cases: tuple[str, ...] = ()


class Qualification(Stored):
    format: int = FORMAT
    question: Question
    exit_status: int
    method: Method = "in-place"
    """How the answer and the runbook say to upgrade each client."""
    go_if: Method | None = None
    """The method that the user has not chosen, if the candidate would qualify with it."""
    reasons: tuple[Reason, ...] = ()
    rows: tuple[Row, ...] = ()
    """The reasons and the rows are absent from the files of earlier releases, until they are judged again."""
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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> str:
        return {0: "QUALIFIED", 1: "NOT QUALIFIED"}.get(self.exit_status, "INCONCLUSIVE")

    @property
    def unused_waivers(self) -> list[Waiver]:
        used = {name for item in self.items for name in item.waived_by}
        used |= {each.name for each in self.question.not_imported}
        used |= {each.name for each in self.question.objections}
        return [each for each in self.question.decisions.waivers if each.id not in used]

    def having(self, section: Section) -> list[Item]:
        return [item for item in self.items if item.section == section]


def write_qualification(folder: Path, qualification: Qualification) -> None:
    write_json(folder / QUALIFICATION, qualification)


def read_qualification(folder: Path) -> Qualification | None:
    """Read the folder's qualification, or return None if `qualify` did not make these results."""
    path = folder / QUALIFICATION
    try:
        return read_json(path, Qualification, newest=FORMAT) if path.exists() else None
    except ValidationError as error:
        raise BadInput(f"{path}: this is not a qualification: {error.errors()[0]['msg']}") from None
