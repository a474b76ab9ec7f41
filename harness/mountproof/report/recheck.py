"""Judges the histories that a run saved, with the checks of this release."""

from dataclasses import dataclass
from pathlib import Path

from mountproof.checks.judge import Judge
from mountproof.errors import BadInput
from mountproof.history.file import NAME as HISTORY
from mountproof.report import terminal
from mountproof.results.case import CaseResult, case_folder, result_of
from mountproof.results.run import NAME, Results, read_results
from mountproof.results.saved import judge_case
from mountproof.sweep.controls import with_follow_ups


@dataclass(frozen=True)
class Rechecked:
    result: CaseResult
    folder: Path
    """The folder from which the case's files were read."""
    lines: list[str]
    """What the terminal shows about the case."""


def recheck(saved: Path) -> tuple[Results, list[Rechecked]]:
    """Judge the folder of a run or of one case. If several histories can't be read, one error names them all."""
    try:
        if not saved.is_dir():
            cause = "this is a file; name the folder that holds it" if saved.exists() else "there is no such folder"
            raise BadInput(f"{saved}: {cause}")
        is_run, is_case = (saved / NAME).exists(), (saved / HISTORY).exists()
    except OSError as error:
        raise BadInput(f"{saved}: can't be read: {error.strerror}") from None
    if is_run:
        return _run(saved)
    if not is_case:
        raise BadInput(f"{saved}: this folder has neither a run's {NAME} nor a case's {HISTORY}")
    judge = judge_case(saved)
    case = _shown(result_of(judge, case_folder(judge.state.scenario.name, saved.resolve().name)), judge, saved)
    return Results(cases=(case.result,)), [case]


def _run(saved: Path) -> tuple[Results, list[Rechecked]]:
    earlier, cases, errors = read_results(saved), [], []
    for before in earlier.cases:
        try:
            judge = None if before.verdict == "skip" else judge_case(saved / before.dir)
        except BadInput as error:
            errors.append(str(error))
            continue
        case = _shown(result_of(judge, before.dir) if judge else before, judge, saved / before.dir)
        if case.result.verdict != before.verdict:
            case.lines.insert(1, f"  the run's verdict was {before.verdict}")
        cases.append(case)
    if errors:
        raise BadInput("\n".join(errors))
    return earlier.model_copy(update={"cases": tuple(case.result for case in cases)}), cases


def _shown(result: CaseResult, judge: Judge | None, folder: Path) -> Rechecked:
    result = with_follow_ups(result, folder)
    return Rechecked(result, folder, terminal.case_lines(result.model_copy(update={"dir": "."}), judge, folder))
