"""Takes a saved result in place of running its case, for `--resume`, `--failed` and `--baseline`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from mountproof.errors import BadInput
from mountproof.results.case import CaseResult, result_of
from mountproof.results.case_files import case_files
from mountproof.results.folder import QUALIFICATION, ResultsFolder
from mountproof.results.run import read_results
from mountproof.results.saved import judge_case
from mountproof.runner.case import Case
from mountproof.runner.recovery import stuck_findings
from mountproof.runner.storage import storage_class
from mountproof.sweep.controls import with_follow_ups


@dataclass(frozen=True)
class SameRun:
    """What a command that goes on with an earlier run will look at. No other result may be left in its answer."""

    flag: str
    planned: Collection[str]
    """The folders of the cases that are known before any has run."""
    swept: Mapping[str, Collection[str]]
    """The kinds of sweep of each scenario."""
    is_qualification: bool = False

    def require(self, folder: ResultsFolder) -> None:
        if (folder.path / QUALIFICATION).exists() and not self.is_qualification:
            raise BadInput(f"{folder.shown}: this is a qualification; go on with it by `qualify --failed`")
        for case in folder.results.cases:
            kind = case.point and ("calls" if case.point.rpc else "steps")
            if case.dir not in self.planned and kind not in self.swept.get(case.scenario, ()):
                raise BadInput(
                    f"{folder.shown}: these are the results of another run, which has `{case.scenario}` on "
                    f"{case.title}; give {self.flag} the same scenarios, builds and sweeps"
                )


def passed(earlier: CaseResult | None, identity: str) -> CaseResult | None:
    """Return the result if `--failed` keeps it. A known bug is what was expected, so it counts as a pass."""
    return earlier if earlier and earlier.identity == identity and earlier.verdict in ("pass", "known-bug") else None


def finished(root: Path, folder: str, identity: str, *, recover: bool) -> CaseResult | None:
    """Return the result of a case that ran to its end, with all of its further runs.

    It is read from the history, since a run that was killed may not have saved its last results.
    """
    try:
        judge = judge_case(root / folder)
    except BadInput:
        return None
    result = with_follow_ups(result_of(judge, folder), root / folder)
    if result.identity != identity or (judge.ended and judge.ended.outcome != "finished"):
        return None
    if result.point and any(each.explained_by is None and each.takes is None for each in result.findings):
        return None
    return None if recover and stuck_findings(judge) and result.recovery is None else result


class Baseline:
    """The cases of an earlier run, so that an origin has to be measured only once."""

    def __init__(self, path: Path, candidate_sha256: str) -> None:
        self.path = path.resolve()  # Making the new results folder moves the link `latest`.
        self.reused: list[str] = []
        self._candidate = candidate_sha256
        judged = [case for case in read_results(path).cases if case.verdict not in ("skip", "unsupported", "error")]
        self._earlier = {case.identity: case for case in judged}
        self.seconds = {case.scenario: case.seconds for case in sorted(judged, key=lambda case: -case.seconds)}
        """By the name of a scenario, how long its shortest case took."""

    def reuse(self, case: Case, identity: str, folder: ResultsFolder) -> CaseResult | None:
        """Copy the earlier run's case into the folder, if it has that identity and its history is still there.

        Nothing says whether the user's own CSI driver, or its storage, is as it was, so such a case always runs.
        """
        on_candidate = any(build.sha256 == self._candidate for build in case.builds)
        earlier = self._earlier.get(identity)
        if earlier is None or on_candidate or not storage_class(case.plan.scenario).is_self_contained:
            return None
        if saved := finished(self.path, earlier.dir, identity, recover=False):
            result = saved.model_copy(update={"dir": case.dir, "reused": True})
            folder.put(result, case_files(self.path, earlier.dir))
            self.reused.append(case.dir)
            return result
        return None
