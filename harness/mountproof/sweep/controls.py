"""Adds to a case's result what its further runs showed: whose fault each finding is, and whether it heals.

Those runs are saved inside the case's folder, so a result that is judged again gets them too.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from mountproof.checks.judge import Judge
from mountproof.errors import BadInput
from mountproof.results.case import FOLLOW_UPS, CaseResult, FollowUp, Needs, Recovery, Remedy, SavedFinding
from mountproof.results.saved import judge_case
from mountproof.scenario.rules import harm_rank


def with_follow_ups(result: CaseResult, folder: Path) -> CaseResult:
    """`folder` is the case's own."""
    runs = {name: judge for name in get_args(FollowUp) if (judge := _judged(folder / FOLLOW_UPS / name))}
    findings = tuple(
        each.model_copy(update={"takes": needs(each, result, runs)}) if each.explained_by is None else each
        for each in result.findings
    )
    recovery = _recovery(runs["recovery"]) if "recovery" in runs else None
    return result.model_copy(update={"findings": findings, "follow_ups": tuple(runs), "recovery": recovery})


def shows(finding: SavedFinding, judge: Judge | None) -> bool | None:
    """Whether a run has the same finding, or None if it did not get far enough to say."""
    if judge is None:
        return None
    if any((each.full_rule, each.violation.subject) == (finding.full_rule, finding.subject) for each in judge.findings):
        return True
    if judge.ended is None or judge.ended.outcome != "finished":
        return None
    return False if judge.ended.reason is None or judge.state.number > finding.step + 1 else None


def needs(finding: SavedFinding, result: CaseResult, runs: Mapping[FollowUp, Judge]) -> Needs | None:
    if result.point is None:
        return None
    if len({(build.sha256, build.version) for build in result.builds if build.role != "cli"}) == 1:
        return "restart"  # The reference run has no restart, and did not fail.
    old, new = shows(finding, runs.get("old")), shows(finding, runs.get("new"))
    if old is None or new is None:
        return None
    old, new = old or shows(finding, runs.get("old-again")), new or shows(finding, runs.get("new-again"))
    if old or new:
        return "restart" if old and new else "old" if old else "new"
    again = shows(finding, runs.get("again"))
    return None if again is None else "change" if again else "chance"


def shown_by_controls(finding: SavedFinding) -> tuple[bool | None, bool | None]:
    """Whether a restart at the same moment shows the finding on the old build and on the new, or None if unknown."""
    takes = finding.takes
    return (None, None) if takes is None else (takes in ("old", "restart"), takes in ("new", "restart"))


def first_findings(case: CaseResult) -> list[SavedFinding]:
    """Return the first and worst of the findings that no known bug explains, for each outcome of the controls."""
    unexplained = [each for each in case.findings if each.explained_by is None]
    ranked = sorted(unexplained, key=lambda each: (each.step, harm_rank(each.harm)))
    return list({each.takes: each for each in reversed(ranked)}.values())[::-1]


def describe_controls(finding: SavedFinding, case: CaseResult) -> str:
    old, new = case.versions[0], case.versions[-1]
    alone = f"{old} alone" if len({each.sha256 for each in case.builds[:2]}) == 1 else f"{old} alone and on {new} alone"
    return {
        "old": f"only the old release has it: a restart at that moment shows it on {old}, and not on {new}",
        "new": f"only the new release has it: a restart at that moment shows it on {new}, and not on {old}",
        "restart": f"any restart at that moment causes it: it shows on {alone}",
        "change": f"only the change of version causes it: a restart shows it on neither {old} nor {new}",
        "chance": "it is intermittent: neither release shows it alone, and nor did a second run of the same upgrade",
        None: "its controls did not run to their end, so nothing says which release has it",
    }[finding.takes]


def _judged(folder: Path) -> Judge | None:
    try:
        return judge_case(folder) if folder.is_dir() else None
    except BadInput:  # The run was killed, and says nothing.
        return None


def _recovery(judge: Judge) -> Recovery:
    remedies = tuple(Remedy(remedy=each.remedy, outcome=each.outcome, note=each.note) for each in judge.state.remedies)
    ended = judge.ended
    if ended and ended.outcome != "finished":
        return Recovery(remedies=remedies, unfinished=ended.reason)
    return Recovery(remedies=remedies, unfinished=None if remedies else "nothing got stuck when the case was run again")
