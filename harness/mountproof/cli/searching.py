"""The option and the trial runner that `explore` and `shrink` share."""

import contextlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mountproof.cli import options
from mountproof.cli.options import F

if TYPE_CHECKING:
    from mountproof.cli.session import Session
    from mountproof.results.folder import ResultsFolder
    from mountproof.search.trials import TrialRunner


def duration(context: click.Context, parameter: click.Parameter, value: str | None) -> float:
    from mountproof.scenario.fields import parse_duration

    try:
        seconds = math.inf if value is None else parse_duration(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if not seconds:
        raise click.BadParameter("must be longer than 0s")
    return seconds


def budget_option(
    default: str | None,
    text: str = "Stop after this much time, such as 30m. Each running case first finishes its current step.",
) -> Callable[[F], F]:
    return click.option("--budget", metavar="TIME", default=default, show_default=True, callback=duration, help=text)


@contextlib.contextmanager
def open_trial_runner(
    session: "Session", out: Path | None, profile: Path | None, budget: float
) -> "Iterator[TrialRunner]":
    """Open the results folder and start the budget's clock.

    Resolve the builds before calling this, so that fetching and preparing them does not use up the budget.
    """
    from mountproof.report.folder import results_folder

    if profile:
        from mountproof.scenario.profile import load_profile

        load_profile(profile, options.warn)  # A mistake in it must not cost the folder its earlier results.
    session.backend.prepare(session.builds)
    with results_folder(out) as folder, session.display.cases():
        yield trial_runner(session, folder, profile, budget)


def trial_runner(session: "Session", folder: "ResultsFolder", profile: Path | None, budget: float) -> "TrialRunner":
    from mountproof.plan.matrix import Selection
    from mountproof.runner.case import Case
    from mountproof.runner.pool import Pool
    from mountproof.scenario.load import Loaded
    from mountproof.scenario.profile import Profile, load_profile
    from mountproof.search.trials import TrialRunner

    site, display = load_profile(profile) if profile else Profile(), session.display

    def cases(loaded: Loaded, selection: Selection) -> list[Case]:
        return session.cases([Loaded(site.over(loaded.scenario), loaded.argument)], selection, profile)

    def progress(case: Case, text: str | None) -> None:
        if text:
            display.busy(case.dir, f"{case.plan.scenario.name}  {text}")
        else:
            display.done(case.dir)

    pool = Pool(session.backend, folder.path, session.settings, jobs=session.jobs)
    return TrialRunner(pool, folder, cases, budget=budget, on_step=progress)
