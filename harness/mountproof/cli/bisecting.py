"""Runs a bisection's probes, round by round, and shows and saves how far it has come."""

from collections.abc import Iterable, Mapping

import click

from mountproof.cli.display import Display
from mountproof.cli.session import Session
from mountproof.errors import BadInput
from mountproof.report.folder import BISECTION, ResultsFolder
from mountproof.report.stored import write_json
from mountproof.runner.case import Case
from mountproof.search.bisect.answer import Answer, answer_of, describe_answer, describe_probe
from mountproof.search.bisect.bisection import Bisection, Probe, Trial
from mountproof.search.bisect.probes import Prober, trial_of


class Narrator(Display):
    """Half of a bisection's cases are meant to fail, so each probe gets one line in place of its verdicts."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__(stderr=as_json)
        self._as_json = as_json

    def show(self, lines: Iterable[str]) -> None:
        pass

    def tell(self, lines: Iterable[str]) -> None:
        super().show(lines)

    def conclude(self, answer: Answer, folder: ResultsFolder) -> None:
        self.tell(["", *describe_answer(answer), f"  files: {folder.shown}"])
        if self._as_json:
            click.echo(answer.model_dump_json())


def narrow(
    search: Bisection,
    prober: Prober,
    silent: Mapping[str, str],
    session: Session,
    narrator: Narrator,
    folder: ResultsFolder,
    *,
    width: int,
) -> Answer:
    def save(*, complete: bool = False) -> Answer:
        answer = answer_of(search, prober.loaded.scenario.name, silent, complete=complete)
        write_json(folder.path / BISECTION, answer)
        return answer

    try:
        while probes := search.wanted(width):
            save()
            _run_round(search, {probe: prober.cases(probe) for probe in probes}, session, narrator, folder)
    except BadInput:
        # The ends or the finding are not what a bisection needs, so the range means nothing.
        (folder.path / BISECTION).unlink(missing_ok=True)
        narrator.note(f"files: {folder.shown}")
        raise
    except BaseException:
        narrator.conclude(save(), folder)
        raise
    answer = save(complete=True)
    narrator.conclude(answer, folder)
    return answer


def _run_round(
    search: Bisection,
    probes: Mapping[Probe, list[Case] | Trial],
    session: Session,
    narrator: Narrator,
    folder: ResultsFolder,
) -> None:
    trials = {probe: trial for probe, trial in probes.items() if isinstance(trial, Trial)}
    # With a probe that can't run, the round is chosen anew, so that no place in it stays empty.
    running = {} if trials else {probe: cases for probe, cases in probes.items() if not isinstance(cases, Trial)}
    try:
        if running:
            session.run([case for cases in running.values() for case in cases], folder)
    finally:
        for probe, cases in running.items():
            results = [folder.cases.get(case.dir) for case in cases]
            ended = [result for result in results if result and result.reason != "interrupted"]
            if len(ended) == len(cases):
                trials[probe] = trial_of(ended)
        search.trials |= trials
        narrator.tell(describe_probe(probe, search) for probe in trials)
