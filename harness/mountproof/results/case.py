"""The result of one case, as `results.json` holds it."""

import re
from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, computed_field, model_validator

from mountproof.checks.coverage import Coverage, coverage_of
from mountproof.checks.judge import Judge
from mountproof.history.views import BuildInfo
from mountproof.plan.model import Plan, Point, Stored
from mountproof.results.identity import identity_of
from mountproof.results.verdict import NamedFinding, Verdict, conclude
from mountproof.scenario.bugs import bug_parts, catalogue_bugs
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.ranges import Order
from mountproof.scenario.rules import RULES, Harm, Level, rule_id

ENDED_EARLY = "it ended"
"""How the reason of a case begins when its remaining steps were dropped on purpose, and not because of an error."""
SCENARIO_FILE = "scenario.yaml"
"""The file in a case's folder that holds its scenario, with any profile applied."""

WORST_FIRST: tuple[Verdict, ...] = ("fail", "error", "unexpected-pass", "unsupported", "known-bug", "pass", "skip")
"""The reports list verdicts in this order, so that what needs attention comes first."""

FOLLOW_UPS = "further-runs"
"""The folder, inside a case's own, that has a folder for each `FollowUp`."""

FollowUp = Literal["old", "new", "again", "old-again", "new-again", "recovery"]
"""A further run of a case: on the old build alone, on the new build alone, the repeat of any, or with remedies."""

Needs = Literal["old", "new", "restart", "change", "chance"]
"""What a sweep's finding needs: the old build, the new build, any restart, the change of version, or luck."""

GAP = "gap"

# Only `repeat_folder` puts an @ into a name. `merge` adds the ending when two runs have the same case.
_REPEAT = re.compile(r"(?P<case>.+)@(?P<number>[0-9]{1,9})(?P<ending>-[0-9]+)?")


def case_folder(scenario: str, builds: str) -> str:
    # The first part has no dot, so it is never the name of one of the run's own files.
    name, plus, form = re.sub(r"[^\w+-]+", "-", scenario).strip("-").partition("+")
    first = (
        name[:80].encode()[:200].decode(errors="ignore") + plus + form.encode()[-50:].decode(errors="ignore")
        or "scenario"
    )
    return first + "/" + (re.sub(r"[^\w.+-]+", "-", builds).lstrip(".")[:200] or "case")


def repeat_folder(folder: str, number: int, count: int) -> str:
    """Return the folder for one run of a repeated case.

    Only this name ties the runs of a case together, so the tie survives sharding, merging and rechecking.
    """
    return f"{folder}@{number:0{len(str(count))}}"


def _inside(folder: str) -> str:
    """Refuse a folder outside the results, which may come from a stranger and whose folders we read, make and clear."""
    if not folder.isprintable() or any(part in ("", ".", "..") for part in folder.split("/")):
        raise ValueError(f"{folder!r} is not a folder inside the results")
    return folder


Folder = Annotated[str, AfterValidator(_inside)]


class SavedFinding(Stored):
    """A finding as `results.json` holds it.

    Its check, rule and subject identify it, and its message may be reworded.
    """

    check: str
    rule: str
    subject: str
    step: int
    explained_by: str | None
    message: str
    bug: str | None = None
    """The catalogue's ID of the recognised cause, whatever the scenario lists."""
    evidence: tuple[str, ...] = ()
    """What the history shows of that cause, in two or three sentences."""
    regression: bool = False
    """Whether `bug` was recognised on versions that should not have it. No waiver for that bug excuses it then."""
    call: str | None = None
    """The ID of the call behind the finding, as the plugin's journal has it."""
    node: str | None = None
    level: Level = "must"
    logged: tuple[str, ...] = ()
    """The errors that the agents logged during the finding's step, each after its node's name."""
    takes: Needs | None = None
    """In a sweep, what the controls say of a finding that no known bug explains."""
    path: str | None = None
    """The path below the plugin's folder that the finding is about. It is empty for none, and None in older results."""

    @classmethod
    def of(cls, finding: NamedFinding, logged: tuple[str, ...] = ()) -> Self:
        recognised = finding.recognised
        return cls(
            check=finding.check,
            rule=finding.rule.name,
            subject=finding.violation.subject,
            step=finding.step,
            explained_by=finding.entry.name if finding.entry else None,
            bug=recognised.bug if recognised else None,
            evidence=recognised.evidence if recognised else (),
            regression=bool(recognised and recognised.is_regression and not finding.entry),
            call=finding.violation.call,
            message=finding.violation.message,
            node=finding.violation.node,
            level=finding.rule.level,
            logged=logged,
            path=finding.violation.path or "",
        )

    @property
    def full_rule(self) -> str:
        return rule_id(self.check, self.rule)

    @property
    def cause(self) -> str | None:
        """The bug behind the finding: the recognised one, or else the one that the scenario pins on it."""
        return self.bug or self.explained_by

    @property
    def harm(self) -> Harm:
        # Results that a later release wrote may name a rule that this release lacks.
        if self.full_rule not in RULES:
            return "expectation" if self.check == "expectation" else "state"
        return RULES[self.full_rule].harm


class Bug(Stored):
    """A known bug as `results.json` holds it."""

    id: str
    url: str | None = None
    description: str | None = None
    sometimes: bool = False
    harm: Harm | None = None
    """This is None for a bug of the user's own, whose harm only its findings tell."""
    trigger: str | None = None
    workaround: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_what_the_catalogue_knows(cls, data: Any) -> Any:
        """Neither a history nor the results of mountproof 0.1.0 have these keys."""
        if not isinstance(data, dict) or not (known := catalogue_bugs().get(str(data.get("id")))):
            return data
        return data | {key: data.get(key) or getattr(known, key) for key in ("harm", "trigger", "workaround")}

    @classmethod
    def of(cls, bug: KnownBug) -> "Bug":
        return cls(id=bug.name, **{key: getattr(bug, key) for key in cls.model_fields.keys() - {"id", "harm"}})

    @classmethod
    def named(cls, name: str) -> "Bug":
        """Return a bug of the catalogue, with the symptoms of all its parts."""
        parts = bug_parts(name).values() if name in catalogue_bugs() else ()
        return cls(
            id=name,
            url=catalogue_bugs()[name].url if parts else None,
            description=catalogue_bugs()[name].symptoms if parts else "",
            sometimes=any(part.sometimes for part in parts),
        )


class Remedy(Stored):
    remedy: str
    outcome: Literal["worked", "failed", "not-tried"]
    note: str = ""


class Recovery(Stored):
    """What `--recover` tried on a stuck claim, mount or attachment, in order."""

    remedies: tuple[Remedy, ...]
    unfinished: str | None = None
    """Why not every remedy had its turn, though none had worked."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def healed_by(self) -> str | None:
        return next((each.remedy for each in self.remedies if each.outcome == "worked"), None)


class CaseResult(Stored):
    scenario: str
    order: Order | None
    versions: tuple[str, ...]
    verdict: Verdict
    reason: str | None
    builds: tuple[BuildInfo, ...]
    findings: tuple[SavedFinding, ...]
    seconds: float
    dir: Folder
    identity: str = ""
    """Two results have the same identity if one can stand in for the other. It is empty in older results."""
    label: str = ""
    """The versions and the order, for a person to read."""
    again: str = ""
    flags: tuple[str, ...] = ()
    """With the case's `scenario.yaml`, these flags of `run` repeat the case from any folder."""
    known_bugs: tuple[Bug, ...] = ()
    """The known bugs that explain the case's findings."""
    not_seen: tuple[Bug, ...] = ()
    """The known bugs that were due and explained nothing."""
    set_aside: tuple[Bug, ...] = ()
    """The common bugs that showed. They have no bearing on the verdict."""
    backend: str | None = None
    machine: str | None = None
    jobs_ran: tuple[str, ...] | None = None
    """The scenario's jobs of which an allocation ran. It is None for a skipped case, and in older results."""
    reused: bool = False
    """The case did not run this time. `qualify --baseline` took it from an earlier run."""
    coverage: Coverage | None = None
    """What the case judged. A case that was skipped has none, and neither have the results of mountproof 0.1.0."""
    point: Point | None = None
    """In a sweep, the moment of the case's first upgrade."""
    follow_ups: tuple[FollowUp, ...] = ()
    recovery: Recovery | None = None

    @property
    def gaps(self) -> tuple[str, ...]:
        return self.coverage.gaps if self.coverage else ()

    def bug_named(self, name: str) -> Bug:
        """The bug as the scenario describes it, or else as the catalogue does."""
        return next((bug for bug in self.known_bugs if bug.id == name), None) or Bug.named(name)

    def failing_flag(self, fail_on: Collection[str]) -> str | None:
        """Return the flag that makes this case fail the run, if one does."""
        if self.verdict in fail_on:
            return f"--fail-on {self.verdict}"
        return "--strict" if GAP in fail_on and self.gaps and self.verdict != "fail" else None

    @property
    def repeat(self) -> int | None:
        """The number of this run, counted from 1, or None if the case was not repeated."""
        return int(match["number"]) if (match := _REPEAT.fullmatch(self.dir)) else None

    @property
    def case(self) -> str:
        """The folder without the number of the run, which is the same for every run of a repeated case."""
        return _REPEAT.sub(r"\g<case>\g<ending>", self.dir) if self.repeat else self.dir

    @property
    def title(self) -> str:
        point = f", {self.point.text}" if self.point else ""
        return self.label + point + (f", run {self.repeat}" if self.repeat else "")


def skipped(plan: Plan, builds: Sequence[BuildInfo], reason: str, folder: str) -> CaseResult:
    return CaseResult(
        scenario=plan.scenario.name,
        order=plan.order,
        versions=plan.versions,
        verdict="skip",
        reason=reason,
        builds=tuple(builds),
        findings=(),
        seconds=0,
        dir=folder,
        label=plan.describe_versions(),
        point=plan.point,
    )


def result_of(judge: Judge, folder: str) -> CaseResult:
    case, judgement = judge.state.case, conclude(judge)
    findings = tuple(SavedFinding.of(each, judge.state.errors_logged_in(each.step)) for each in judgement.findings)
    return CaseResult(
        scenario=case.plan.scenario.name,
        order=case.plan.order,
        versions=case.plan.versions,
        verdict=judgement.verdict,
        reason=judgement.reason,
        builds=case.builds,
        findings=findings,
        seconds=judge.ended.seconds if judge.ended else 0,
        dir=folder,
        identity=identity_of(case),
        label=case.plan.describe_versions(),
        again=case.again,
        flags=case.flags,
        known_bugs=tuple(dict.fromkeys(Bug.of(each.entry) for each in judgement.findings if each.entry)),
        not_seen=tuple(map(Bug.of, judgement.unmet)),
        set_aside=tuple(Bug.of(each) for each in case.common_bugs if each.name in judge.set_aside),
        backend=case.backend,
        machine=judge.ended.machine if judge.ended else None,
        jobs_ran=tuple(job for job in case.plan.scenario.jobs if job in judge.state.jobs_ran),
        coverage=coverage_of(judge),
        point=case.plan.point,
    )
