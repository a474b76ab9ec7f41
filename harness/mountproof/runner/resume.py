"""Tells which cases of a run that was cut short need not run again."""

from collections.abc import Collection, Sequence
from pathlib import Path

from mountproof.build import Build
from mountproof.errors import BadInput
from mountproof.history.records import CaseBegan
from mountproof.results.case import CaseResult, result_of
from mountproof.results.folder import ResultsFolder
from mountproof.results.saved import judge_case
from mountproof.runner.baseline import is_same_case
from mountproof.runner.recovery import stuck_findings
from mountproof.sweep.controls import with_follow_ups


def require_same_run(folder: ResultsFolder, scenarios: Collection[str], builds: Sequence[Build], flag: str) -> None:
    hashes = {build.sha256 for build in builds}
    for case in folder.results.cases:
        if case.scenario not in scenarios or any(each.sha256 not in hashes for each in case.builds[:2]):
            raise BadInput(
                f"{folder.shown}: these are the results of another run, which has `{case.scenario}` on {case.label}; "
                f"give {flag} the same scenarios and builds"
            )


def passed(earlier: CaseResult | None) -> CaseResult | None:
    """Return the result if `--failed` keeps it. A known bug is what was expected, so it counts as a pass."""
    return earlier if earlier and earlier.verdict in ("pass", "known-bug") else None


def finished(root: Path, folder: str, header: CaseBegan, *, recover: bool) -> CaseResult | None:
    """Return the case's result if it ran to its end as it would run now, with all of its further runs."""
    try:
        judge = judge_case(root / folder)
    except BadInput:
        return None
    if not is_same_case(judge.state.case, header) or (judge.ended and judge.ended.outcome != "finished"):
        return None
    result = with_follow_ups(result_of(judge, folder), root / folder)
    if result.point and any(each.explained_by is None and each.takes is None for each in result.findings):
        return None
    return None if recover and stuck_findings(judge) and result.recovery is None else result
