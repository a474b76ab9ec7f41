"""Gives the qualification of a results folder, as its results now stand."""

from pathlib import Path

from mountproof.qualify.compare import compare
from mountproof.qualify.model import Qualification, read_qualification
from mountproof.results.run import Results


def qualification_of(folder: Path, results: Results) -> Qualification | None:
    """Ask the saved question again, so that the answer agrees with the cases after a `recheck` or a merge."""
    saved = read_qualification(folder)
    if saved is None or not {case.dir for case in results.cases} <= saved.question.folders:
        return None
    return compare(saved.question, results).model_copy(update={"changes": saved.changes})
