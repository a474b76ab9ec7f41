"""From what was found, and what the scenario says is known, to a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.history.records import CaseBegan, Record
from mountproof.scenario.known_bugs import KnownBug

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


def explains(bug: KnownBug, finding: Finding) -> bool:
    return bug.covers(finding.rule) and bug.holds(finding.running, any)


def _due(bug: KnownBug, judge: Judge) -> bool:
    if bug.at:
        return any(planned and planned.step.id == bug.at and bug.holds(running) for planned, running in judge.visited)
    moments = [running for _, running in judge.visited if bug.cli is None or running.cli is not None]
    return bool(moments) and all(map(bug.holds, moments))


def conclude(judge: Judge) -> Judgement:
    case, ended = judge.state.case, judge.ended
    bugs = [bug for bug in case.plan.scenario.known_bugs if bug.name not in case.expect_fixed]
    findings: dict[tuple[str, str, str | None], Finding] = {}
    used: list[KnownBug] = []
    for finding in judge.findings:
        fitting = [bug for bug in bugs if explains(bug, finding)]
        used += fitting
        at = finding.planned.step.id if finding.planned else None
        best = min(fitting, key=lambda bug: at is None or bug.at != at, default=None)
        identity = (finding.full_rule, finding.violation.subject, best.name if best else None)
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
    elif unmet:
        verdict = "unexpected-pass"
    else:
        verdict = "known-bug" if findings else "pass"
    return Judgement(
        verdict, ended.reason if ended else None, tuple(findings.values()), unmet if outcome == "finished" else ()
    )
