"""From what was found, and what the scenario says is known, to a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.history.records import CaseBegan, Record
from mountproof.plan.model import GATE
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.rules import RULES
from mountproof.scenario.steps.base import Expectation
from mountproof.scenario.steps.requests import Request

Verdict = Literal["skip", "unsupported", "fail", "error", "unexpected-pass", "known-bug", "pass"]


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str | None
    findings: tuple[Finding, ...]
    unmet: tuple[KnownBug, ...]
    """The entries that were due and explained nothing."""


def judge_history(records: Iterable[Record]) -> Judge:
    stream = iter(records)
    case = next(stream)
    assert isinstance(case, CaseBegan)
    judge = Judge(case)
    for record in stream:
        judge.take(record)
    return judge


def could_cause(bug: KnownBug, finding: Finding) -> bool:
    """Whether the bug breaks the finding's rule on the versions that were running, wherever the finding showed."""
    return bug.covers(finding.rule) and bug.holds(finding.running, any)


def explains(bug: KnownBug, finding: Finding, judge: Judge, *, has_shown: bool = False) -> bool:
    # In a sweep, an upgrade may come between a bug and the rest of the damage that it does.
    has_struck = has_shown and judge.state.plan.point is not None and bug.covers(finding.rule)
    if not (has_struck or could_cause(bug, finding)) or not bug.is_about(finding.violation.subject):
        return False
    if bug.at is None:
        return True
    trigger = next((planned for planned, _ in judge.visited if planned and planned.step.id == bug.at), None)
    if trigger is None or finding.step < (trigger.number or 0):
        return False
    # A step that asks or observes breaks no later step, so a later step that fails has met something else.
    only_asks = isinstance(trigger.step, Request | Expectation)
    if only_asks and finding.check == "expectation":
        return finding.cause is not None and finding.cause.step.id == bug.at
    return True


def _due(bug: KnownBug, judge: Judge) -> bool:
    # An entry describes the bug as it shows with the fake plugin. Another driver may give its rules nothing to judge.
    if judge.state.scenario.plugin.is_own and not any(bug.covers(RULES[each]) for each in judge.judged):
        return False
    if bug.at:
        return any(planned and planned.step.id == bug.at and bug.holds(running) for planned, running in judge.visited)
    moments = [running for _, running in judge.visited if bug.cli is None or running.cli is not None]
    return bool(moments) and all(map(bug.holds, moments))


def conclude(judge: Judge) -> Judgement:
    case, ended = judge.state.case, judge.ended
    bugs = [bug for bug in case.plan.scenario.known_bugs if bug.name not in case.expect_fixed]
    findings: dict[tuple[str, str, str | None, str], Finding] = {}
    used: list[KnownBug] = []
    for finding in judge.findings:
        if judge.missed_its_call and finding.violation.subject == GATE:
            continue
        fitting = [bug for bug in bugs if explains(bug, finding, judge, has_shown=bug in used)]
        used += fitting
        at = finding.cause.step.id if finding.cause else None
        best = min(fitting, key=lambda bug: at is None or bug.at != at, default=None)
        # Two steps may make one request and expect different things of it.
        asked = repr(finding.cause.step) if finding.cause and isinstance(finding.cause.step, Request) else ""
        request = asked if finding.check == "expectation" else ""
        identity = (finding.full_rule, finding.violation.subject, best.name if best else None, request)
        findings.setdefault(identity, replace(finding, bug=best))
    unmet = tuple(bug for bug in bugs if not bug.sometimes and bug not in used and _due(bug, judge))
    outcome = ended.outcome if ended else "finished"
    verdict: Verdict
    if outcome == "unsupported":
        verdict = "unsupported"
    elif any(finding.bug is None for finding in findings.values()):
        verdict = "fail"
    elif outcome == "error":
        verdict = "error"
    elif judge.missed_its_call:
        verdict = "skip"
    elif unmet:
        verdict = "unexpected-pass"
    else:
        verdict = "known-bug" if findings else "pass"
    return Judgement(
        verdict, ended.reason if ended else None, tuple(findings.values()), unmet if outcome == "finished" else ()
    )
