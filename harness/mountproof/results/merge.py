"""Puts the results of several runs, or of the shards of one, into one folder."""

from collections.abc import Mapping
from pathlib import Path

from mountproof.errors import BadInput
from mountproof.results.case import CaseResult, result_of
from mountproof.results.case_files import case_files
from mountproof.results.folder import ResultsFolder
from mountproof.results.run import Results
from mountproof.results.saved import judge_case


def require_one_run(runs: Mapping[Path, Results]) -> None:
    """Refuse shards that split the same list of cases, and whose cases were not the same."""
    first: dict[frozenset[str], tuple[Path, str]] = {}
    for source, shard in ((source, results.shard) for source, results in runs.items() if results.shard):
        origin, identity = first.setdefault(frozenset(shard.run), (source, shard.identity))
        if shard.identity != identity:
            raise BadInput(
                f"{source}: this is no shard of the run in {origin}; they were made with different scenarios, builds, "
                "profiles, flags or versions of mountproof"
            )


def merge(runs: Mapping[Path, Results], into: ResultsFolder) -> None:
    """Copy every case into one folder. If two runs have the same case, the later one gets a numbered folder.

    The cases of shards are listed in the order of their run, and a case that no shard has is listed as missing.
    """
    wanted = dict.fromkeys(
        name for results in runs.values() for name in (*(results.shard.run if results.shard else ()), *results.folders)
    )
    into.expect(wanted)
    into.leave_out(name for results in runs.values() for name in results.left_out)
    reserved, used = {name.casefold() for name in wanted}, set[str]()
    for source, results in runs.items():
        for case in results.cases:
            name, number = case.dir, 1
            while name.casefold() in used or (number > 1 and name.casefold() in reserved):
                number += 1
                name = f"{case.dir}-{number}"
            used.add(name.casefold())
            into.put(_with_bugs_named(case, source).model_copy(update={"dir": name}), case_files(source, case.dir))


def _with_bugs_named(case: CaseResult, source: Path) -> CaseResult:
    """The results of earlier releases name no recognised bug, so their histories are asked. The verdict stays."""
    if case.identity or not case.findings:
        return case
    try:
        today = result_of(judge_case(source / case.dir), case.dir).findings
    except BadInput:
        return case
    keys = {"bug", "evidence", "regression"}
    named = {(each.full_rule, each.subject, each.step): each.model_dump(include=keys) for each in today}
    findings = (each.model_copy(update=named.get((each.full_rule, each.subject, each.step))) for each in case.findings)
    return case.model_copy(update={"findings": tuple(findings)})
