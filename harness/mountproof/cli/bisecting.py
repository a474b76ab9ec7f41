"""Runs a bisection's probes, round by round, and shows and saves how far it has come."""

from collections.abc import Iterable, Mapping

import click

from mountproof.cli.case_run import CaseRun
from mountproof.cli.display import Display
from mountproof.cli.session import Session
from mountproof.errors import BadInput
from mountproof.results.folder import BISECTION, ResultsFolder
from mountproof.results.stored import write_json
from mountproof.runner.case import Case
from mountproof.search.bisect.answer import Answer, answer_of, describe_answer, describe_probe
from mountproof.search.bisect.bisection import Bisection, Probe, ProbeResult
from mountproof.search.bisect.probes import Prober, probe_result_of


class BisectDisplay(Display):
    """Shows one line for each probe in place of its cases' verdicts, since half of those cases are meant to fail."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__(stderr=as_json)
        self._as_json = as_json

    def show(self, lines: Iterable[str]) -> None:
        pass

    def show_progress(self, lines: Iterable[str]) -> None:
        super().show(lines)

    def conclude(self, answer: Answer, folder: ResultsFolder) -> None:
        self.show_progress(["", *describe_answer(answer), f"  files: {folder.shown}"])
        if self._as_json:
            click.echo(answer.model_dump_json())


def run_bisection(
    search: Bisection,
    prober: Prober,
    source_errors: Mapping[str, str],
    session: Session,
    display: BisectDisplay,
    folder: ResultsFolder,
    *,
    width: int,
) -> Answer:
    def save(*, complete: bool = False) -> Answer:
        answer = answer_of(search, prober.loaded.scenario.name, source_errors, complete=complete)
        write_json(folder.path / BISECTION, answer)
        return answer

    try:
        while probes := search.next_probes(width):
            save()
            _run_round(search, {probe: prober.cases(probe) for probe in probes}, session, display, folder)
    except BadInput:
        # The two builds don't differ or the finding won't repeat, so the range that was saved means nothing.
        (folder.path / BISECTION).unlink(missing_ok=True)
        display.note(f"files: {folder.shown}")
        raise
    except BaseException:
        display.conclude(save(), folder)
        raise
    answer = save(complete=True)
    display.conclude(answer, folder)
    return answer


def _run_round(
    search: Bisection,
    probes: Mapping[Probe, list[Case] | ProbeResult],
    session: Session,
    display: BisectDisplay,
    folder: ResultsFolder,
) -> None:
    results = {probe: result for probe, result in probes.items() if isinstance(result, ProbeResult)}
    # If a probe can't run, nothing runs and the round is chosen again, so that another release takes its place.
    running = {} if results else {probe: cases for probe, cases in probes.items() if not isinstance(cases, ProbeResult)}
    try:
        if running:
            with CaseRun(session, folder) as run:
                run.add([case for cases in running.values() for case in cases])
    finally:
        for probe, cases in running.items():
            saved = [folder.cases.get(case.dir) for case in cases]
            ended = [result for result in saved if result and result.reason != "interrupted"]
            if len(ended) == len(cases):
                results[probe] = probe_result_of(ended)
        search.results |= results
        display.show_progress(describe_probe(probe, search) for probe in results)
