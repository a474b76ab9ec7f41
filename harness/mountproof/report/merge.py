"""Puts the results of several runs, or of the shards of one, into one folder."""

from collections.abc import Mapping
from pathlib import Path

from mountproof.report.folder import ResultsFolder, case_files
from mountproof.report.results import Results


def merge(runs: Mapping[Path, Results], into: ResultsFolder) -> None:
    """Shards come out in their run's order, and a case that none of them has is missing. No result is dropped."""
    wanted = dict.fromkeys(
        name for results in runs.values() for name in (*(results.shard.run if results.shard else ()), *results.folders)
    )
    into.expect(wanted)
    if len(runs) == 1:
        into.keep_qualification(*runs)
    reserved, used = {name.casefold() for name in wanted}, set[str]()
    for source, results in runs.items():
        for case in results.cases:
            name, number = case.dir, 1
            while name.casefold() in used or (number > 1 and name.casefold() in reserved):
                number += 1
                name = f"{case.dir}-{number}"
            used.add(name.casefold())
            into.put(case.model_copy(update={"dir": name}), case_files(source, case.dir))
