"""Writes `runbook.md`, the upgrade that a qualification advises as numbered commands."""

from collections.abc import Iterator
from pathlib import Path

from mountproof.qualify.model import Qualification, Question
from mountproof.report.markdown import as_text, templates_of
from mountproof.report.qualification import wording
from mountproof.results.folder import RUNBOOK
from mountproof.results.run import Results
from mountproof.scenario import runbook
from mountproof.scenario.fields import short_name
from mountproof.versions import earlier_minors, minors_apart, parse_version


def write_runbook(folder: Path, results: Results, qualification: Qualification) -> None:
    question = qualification.question
    finished = {case.dir for case in results.cases if not case.reason}
    rehearsals = [
        case
        for case in question.every_case
        if case.by_runbook and case.method == qualification.method and len(case.builds) > 1 and case.dir in finished
        if case.mounts or not question.is_about_csi
    ]
    environment = templates_of(__name__)
    environment.filters.update(text=as_text, job=short_name)
    page = environment.get_template("runbook.md.j2").render(
        qualification=qualification,
        question=question,
        commands=runbook,
        wording=wording,
        rehearsals=sorted(rehearsals, key=lambda case: not case.own),
        releases=list(_releases_crossed(question)),
    )
    (folder / RUNBOOK).write_text(f"{page.rstrip()}\n", encoding="utf-8")


def _releases_crossed(question: Question) -> Iterator[str]:
    """The first release of each minor version that is entered, and the candidate itself."""
    new, old = parse_version(question.candidate.version), min(parse_version(each.version) for each in question.origins)
    entered = minors_apart(old, new) if old < new else 0
    minors = [*earlier_minors(new, entered - 1), (new.major, new.minor)] if entered else []
    yield from dict.fromkeys([*(f"{major}.{minor}.0" for major, minor in minors), new.base_version])
