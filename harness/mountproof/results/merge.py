"""Puts the results of several runs, or of the shards of one, into one folder."""

from collections.abc import Mapping
from pathlib import Path

from mountproof.errors import BadInput
from mountproof.qualify.model import Question, read_qualification
from mountproof.results.case_files import case_files
from mountproof.results.folder import ResultsFolder
from mountproof.results.run import Results


def merged_question(runs: Mapping[Path, Results]) -> Question | None:
    """Return what a qualification, or all the shards of one, were asked. Other runs have no question."""
    if len(runs) > 1 and not all(results.shard for results in runs.values()):
        return None
    asked = {source: saved.question for source in runs if (saved := read_qualification(source))}
    if not asked:
        return None
    (origin, first), *_ = asked.items()
    for source in runs:
        if source not in asked or _compared(asked[source]) != _compared(first):
            raise BadInput(f"{source}: this is no shard of the qualification in {origin}; its builds or cases differ")
    swept = {case.dir: case for question in asked.values() for case in question.swept}
    return first.model_copy(update={"swept": tuple(swept.values())})


def _compared(question: Question) -> object:
    return [each.sha256 for each in (question.candidate, *question.origins)], question.cases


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
            into.put(case.model_copy(update={"dir": name}), case_files(source, case.dir))
