"""Puts the results of several runs, or of the shards of one, into one folder."""

from collections.abc import Mapping
from pathlib import Path

from mountproof.report.folder import ResultsFolder, case_files
from mountproof.report.results import Results


def merge(runs: Mapping[Path, Results], into: ResultsFolder) -> None:
    """Copy every case into one folder. If two runs have the same case, the later one gets a numbered folder.

    The cases of shards are listed in the order of their run, and a case that no shard has is listed as missing.
    """
    wanted = dict.fromkeys(
        name for results in runs.values() for name in (*(results.shard.run if results.shard else ()), *results.folders)
    )
    into.expect(wanted)
    into.leave_out(name for results in runs.values() for name in results.left_out)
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
