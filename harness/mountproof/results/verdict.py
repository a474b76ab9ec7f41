"""From what was found, and what the scenario says is known, to a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from mountproof.bugs.attribution import Recognition, has_recogniser, recognise
from mountproof.bugs.catalogue import entries_of
from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.history.records import CaseBegan, Record
from mountproof.history.state import State
from mountproof.plan.model import GATE
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.rules import RULES
from mountproof.scenario.steps.base import Expectation
from mountproof.scenario.steps.requests import Request

Verdict = Literal["skip", "unsupported", "fail", "error", "unexpected-pass", "known-bug", "pass"]


@dataclass(frozen=True)
class NamedFinding(Finding):
    """A finding, with what is known of why it happened."""

    recognised: Recognition | None = None
    entry: KnownBug | None = None
    """The `known_bugs` entry that explains it."""
    is_unforeseen: bool = False
    """Whether only the catalogue explains it, at a point of a sweep. The later steps were not written for it."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str | None
    findings: tuple[NamedFinding, ...]
    """Of those that are alike, only the first."""
    unmet: tuple[KnownBug, ...]
    """The entries that were due and explained nothing."""
    every: tuple[NamedFinding, ...]

    def entry_for(self, finding: Finding) -> KnownBug | None:
        return next((each.entry for each in self.every if each.violation is finding.violation), None)


def new_judge(case: CaseBegan) -> Judge:
    """A judge that sets aside the findings of each common bug that the case does not ask about."""
    counted = {*case.expect_fixed, *(bug.name for bug in case.plan.scenario.known_bugs)}
    common = [bug for bug in case.common_bugs if bug.name not in counted]

    def sets_aside(finding: Finding, state: State) -> str | None:
        fitting = [bug for bug in common if bug.covers(finding.rule) and bug.is_about(finding.violation.subject)]
        recognised = recognise(finding, state) if fitting else []
        return next((bug.name for bug in fitting if _is_recognised(bug, recognised)), None)

    return Judge(case, sets_aside)


def judge_history(records: Iterable[Record]) -> Judge:
    stream = iter(records)
    case = next(stream)
    assert isinstance(case, CaseBegan)
    judge = new_judge(case)
    for record in stream:
        judge.take(record)
    return judge


def _is_recognised(entry: KnownBug, recognised: Sequence[Recognition]) -> bool:
    return any(each.bug == entry.name and each.is_within(entry) for each in recognised)


def _fits(entry: KnownBug, finding: Finding, judge: Judge) -> bool:
    """Whether the entry lists the finding's rule and subject, and its step has come."""
    trigger = next((planned for planned, _ in judge.visited if planned and planned.step.id == entry.at), None)
    is_in_time = entry.at is None or (trigger is not None and finding.step >= (trigger.number or 0))
    return is_in_time and entry.covers(finding.rule) and entry.is_about(finding.violation.subject)


def _explains(
    entry: KnownBug, finding: Finding, recognised: Sequence[Recognition], first: Finding | None, judge: Judge
) -> bool:
    """`first` is the first finding that the entry has explained."""
    if not _fits(entry, finding, judge):
        return False
    # The histories of format 1 lack much of what recognisers ask about.
    is_format_1 = judge.state.predates_recognisers and not judge.state.case.journals_faults
    if has_recogniser(entry.name) and (recognised or not is_format_1):
        return _is_recognised(entry, recognised)
    if judge.state.predates_recognisers:
        return _explained_as_then(entry, finding, judge)
    if not entry.holds(finding.running, any):
        return False
    if entry.at:
        return entry.at in (each.step.id for each in (finding.cause, finding.planned) if each)
    return first is None or finding.step == first.step or finding.violation.subject == first.violation.subject


def _explained_as_then(entry: KnownBug, finding: Finding, judge: Judge) -> bool:
    """In the history of an earlier release, an entry was written to explain all that followed its step."""
    if not (judge.state.predates_recognisers and _fits(entry, finding, judge) and entry.holds(finding.running, any)):
        return False
    steps = (planned.step for planned, _ in judge.visited if planned and entry.at and planned.step.id == entry.at)
    if finding.check == "expectation" and isinstance(next(steps, None), Request | Expectation):
        return finding.cause is not None and finding.cause.step.id == entry.at
    return True


def _due(bug: KnownBug, judge: Judge) -> bool:
    # An entry describes the bug as it shows with the fake plugin. Another driver may give its rules nothing to judge.
    if judge.state.scenario.plugin.is_own and not any(bug.covers(RULES[each]) for each in judge.judged):
        return False
    if bug.at:
        return any(planned and planned.step.id == bug.at and bug.holds(running) for planned, running in judge.visited)
    moments = [running for _, running in judge.visited if bug.cli is None or running.cli is not None]
    return bool(moments) and all(map(bug.holds, moments))


def _named(
    finding: Finding, recognised: Recognition | None, fitting: Sequence[KnownBug], case: CaseBegan
) -> NamedFinding:
    """No author could foresee a point of a sweep, so there a bug within its range needs no entry."""
    at, bug = finding.cause.step.id if finding.cause else None, recognised and recognised.bug
    entry = min(fitting, key=lambda each: (each.name != bug, at is None or each.at != at), default=None)
    if entry is None and recognised and case.plan.point and bug not in case.expect_fixed:
        entry = next(filter(recognised.is_within, entries_of(recognised.bug)), None)
    return NamedFinding(**vars(finding), recognised=recognised, entry=entry, is_unforeseen=bool(entry and not fitting))


def conclude(judge: Judge) -> Judgement:
    case, ended = judge.state.case, judge.ended
    bugs = [bug for bug in case.plan.scenario.known_bugs if bug.name not in case.expect_fixed]
    findings: dict[tuple[object, ...], NamedFinding] = {}
    used: dict[int, Finding] = {}
    every = []
    for finding in judge.findings:
        if judge.missed_its_call and finding.violation.subject == GATE:
            continue
        recognised = recognise(finding, judge.state)
        fitting = [bug for bug in bugs if _explains(bug, finding, recognised, used.get(id(bug)), judge)]
        shown = [bug for bug in bugs if bug in fitting or _explained_as_then(bug, finding, judge)]
        used = {id(bug): finding for bug in shown} | used
        named = _named(finding, next(iter(recognised), None), fitting, case)
        # Two steps may make one request and expect different things of it.
        asked = repr(finding.cause.step) if finding.cause and isinstance(finding.cause.step, Request) else ""
        names = (named.entry and named.entry.name, named.recognised and named.recognised.bug)
        identity = (
            finding.full_rule,
            finding.violation.subject,
            *names,
            asked if finding.check == "expectation" else "",
        )
        findings.setdefault(identity, named)
        every.append(named)
    unmet = tuple(bug for bug in bugs if not bug.sometimes and id(bug) not in used and _due(bug, judge))
    outcome = ended.outcome if ended else "finished"
    verdict: Verdict
    if outcome == "unsupported":
        verdict = "unsupported"
    elif any(finding.entry is None for finding in findings.values()):
        verdict = "fail"
    elif outcome == "error":
        verdict = "error"
    elif judge.missed_its_call:
        verdict = "skip"
    elif unmet:
        verdict = "unexpected-pass"
    else:
        verdict = "known-bug" if findings else "pass"
    reason, unmet = ended.reason if ended else None, unmet if outcome == "finished" else ()
    return Judgement(verdict, reason, tuple(findings.values()), unmet, tuple(every))
