"""Cuts a generated workload that keeps a candidate from qualifying down to a short scenario."""

from collections.abc import Sequence
from pathlib import Path

from mountproof.cli.searching import trial_runner
from mountproof.cli.session import Session
from mountproof.plan.matrix import Selection
from mountproof.plural import counted
from mountproof.qualify.model import Qualification
from mountproof.results.folder import ResultsFolder
from mountproof.results.saved import judge_case
from mountproof.results.verdict import conclude
from mountproof.runner.case import Case
from mountproof.runner.secrets import Secrets
from mountproof.scenario.document import Document
from mountproof.scenario.dump import scenario_text
from mountproof.scenario.load import catalogue
from mountproof.search.shrink.parts import Original
from mountproof.search.shrink.shrinker import Shrinker
from mountproof.search.trials import Trial, rank

_TAG = "generated"
_SECONDS = 120


def shrink_a_failure(
    session: Session,
    folder: ResultsFolder,
    cases: Sequence[Case],
    qualification: Qualification,
    *,
    origin: Selection,
    profile: Path | None,
) -> None:
    """Take the earliest finding, on the candidate alone if it has one.

    A shorter scenario must still lack the finding on the `origin`.
    """
    blocking = {name for reason in qualification.reasons for name in reason.cases}
    known = catalogue()
    failures = [
        (Trial(case, judge, {}), finding)
        for case in cases
        if case.dir in blocking and _TAG in case.plan.scenario.tags and case.plan.scenario.name in known
        if (result := folder.cases.get(case.dir)) and result.verdict == "fail"
        for judge in [judge_case(folder.path / case.dir)]
        for finding in conclude(judge).findings
        if finding.entry is None
    ]
    if not failures:
        return
    trial, finding = min(failures, key=lambda pair: (len({each.sha256 for each in pair[0].case.builds}), rank(pair[1])))
    source = known[trial.case.plan.scenario.name]
    original, path = Original(Document.read(source).data, source), folder.shown / f"{source.stem}-shrunk.yaml"
    session.display.note(f"shrinking {trial.case.dir}, for up to {_SECONDS} s")
    with session.display.cases():
        runner = trial_runner(session, folder, profile, _SECONDS)
        control = origin if finding.check == "expectation" else None
        shrinker = Shrinker(runner, original, trial, finding, argument=str(path), control=control)
        try:
            runner.drive(shrinker.next_task)
        finally:
            data = Secrets(trial.case.plan).with_stand_ins(original.moved(shrinker.best.variant, path.parent))
            folder.write_scenario(
                path.name, scenario_text(data | {"description": f"Shrunk from {source.stem}.", "tags": []})
            )
    steps = len(shrinker.best.variant.steps)
    session.display.note(
        f"shrunk to {counted(steps, 'step')}; {shrinker.describe_confidence()}; again: {shrinker.again}"
    )
