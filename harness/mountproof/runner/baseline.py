"""Takes cases from an earlier run, so that an origin has to be measured only once."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from mountproof.errors import BadInput
from mountproof.history.records import CaseBegan
from mountproof.results.case import CaseResult, result_of
from mountproof.results.case_files import case_files
from mountproof.results.folder import ResultsFolder
from mountproof.results.run import read_results
from mountproof.results.saved import judge_case
from mountproof.runner.case import Case
from mountproof.runner.secrets import Secrets
from mountproof.runner.storage import storage_class


class Baseline:
    def __init__(self, path: Path, candidate_sha256: str, header_of: Callable[[Case], CaseBegan]) -> None:
        self.path = path.resolve()  # Making the new results folder moves the link `latest`.
        self.reused: list[str] = []
        self._candidate = candidate_sha256
        self._header_of = header_of
        self._earlier: dict[tuple[object, ...], list[CaseResult]] = defaultdict(list)
        self.seconds: dict[str, float] = {}
        """By the name of a scenario, how long its shortest case took."""
        for case in read_results(path).cases:
            if case.verdict not in ("skip", "unsupported", "error"):
                self._earlier[case.scenario, case.order, *(build.sha256 for build in case.builds)].append(case)
                self.seconds[case.scenario] = min(case.seconds, self.seconds.get(case.scenario, case.seconds))

    def reuse(self, case: Case, folder: ResultsFolder) -> CaseResult | None:
        """Copy the earlier run's case into the folder, if it ran the same plan on the same builds and harness.

        Nothing says whether the user's own CSI driver, or its storage, is as it was, so such a case always runs.
        """
        plan, hashes = case.plan, [build.sha256 for build in case.builds]
        if self._candidate in hashes or not storage_class(plan.scenario).is_self_contained:
            return None
        for earlier in self._earlier.get((plan.scenario.name, plan.order, *hashes), ()):
            try:
                judge = judge_case(self.path / earlier.dir)
            except BadInput:  # The case's files are gone or damaged, so it runs again.
                continue
            if is_same_case(judge.state.case, self._header_of(case)):
                result = result_of(judge, case.dir).model_copy(update={"reused": True})
                folder.put(result, case_files(self.path, earlier.dir))
                self.reused.append(case.dir)
                return result
        return None


def is_same_case(saved: CaseBegan, header: CaseBegan) -> bool:
    """Whether a saved history ran the plan that this header is for, on the same builds and harness."""
    return _comparable(saved) == _comparable(Secrets(header.plan).conceal(header))


def _comparable(header: CaseBegan) -> str:
    """The header as it is stored, without what only says where the scenario and the builds were found."""
    return header.model_dump_json(exclude={"again": True, "flags": True, "builds": {"__all__": {"source"}}})
