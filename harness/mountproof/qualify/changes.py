"""Adds to a qualification what the candidate does differently from each origin."""

from contextlib import suppress
from pathlib import Path

from mountproof.diff.runs import changes_between
from mountproof.errors import BadInput
from mountproof.qualify.model import Qualification
from mountproof.results.case import CaseResult
from mountproof.results.run import Results


def with_changes(qualification: Qualification, folder: Path, results: Results) -> Qualification:
    question = qualification.question

    def on(label: str) -> list[CaseResult]:
        alone = {case.dir for case in question.cases if case.builds == (label,)}
        return [case for case in results.cases if case.dir in alone]

    new, changes = question.candidate.label, []
    for old in question.origins:
        with suppress(BadInput):  # A damaged history must not cost the verdict, and its case's page reports it.
            found = changes_between(folder, on(old.label), folder, on(new))
            changes.append(found.model_copy(update={"old": old.label, "new": new}))
    return qualification.model_copy(update={"changes": tuple(each for each in changes if each.compared)})
