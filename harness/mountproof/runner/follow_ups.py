"""Runs a case again after a finding: as controls that say whose fault it is, and to see whether it heals."""

from collections.abc import Callable
from dataclasses import replace

from mountproof.checks.judge import Judge
from mountproof.plan.planner import make_plan
from mountproof.results.case import FOLLOW_UPS, FollowUp, result_of
from mountproof.runner.case import Case
from mountproof.runner.options import RunOptions
from mountproof.runner.recovery import collection_interval, stuck_findings, with_short_timers
from mountproof.sweep.controls import shows

Run = Callable[[Case, Callable[[Judge], str | None]], Judge | None]
"""Runs a case until the function gives a reason to stop. It returns None if no case may start any more."""


def follow_up(case: Case, judge: Judge, options: RunOptions, run: Run) -> None:
    if case.plan.point and len({(build.sha256, build.version) for build in case.builds[:2]}) > 1:
        _run_controls(case, judge, run)
    if options.recover and stuck_findings(judge):
        interval = collection_interval(judge)
        plan = with_short_timers(case.plan, interval)
        run(replace(_named(case, "recovery"), plan=plan, recovers=interval), lambda judge: None)


def _run_controls(case: Case, judge: Judge, run: Run) -> None:
    """Restart the agents at the same moments on each build alone.

    The change of version gets the blame only after all three have run twice, since a race can pass a control by luck.
    """
    wanted = [each for each in result_of(judge, case.dir).findings if each.explained_by is None]
    if not wanted or judge.missed_its_call:
        return

    def enough(control: Judge) -> str | None:
        return "it had shown every finding" if all(shows(each, control) for each in wanted) else None

    controls = [run(_on_one_build(_named(case, "old"), 0), enough), run(_on_one_build(_named(case, "new"), 1), enough)]
    wanted = [each for each in wanted if all(shows(each, control) is False for control in controls)]
    again = run(_named(case, "again"), enough) if wanted else None
    if wanted := [each for each in wanted if shows(each, again)]:
        run(_on_one_build(_named(case, "old-again"), 0), enough)
        run(_on_one_build(_named(case, "new-again"), 1), enough)


def _on_one_build(case: Case, index: int) -> Case:
    plan, build = case.plan, case.builds[index]
    alone = make_plan(plan.scenario, "upgrade", [build.version] * 2, plan.order)
    alone = alone.model_copy(update={"point": plan.point})
    return replace(case, plan=alone, builds=(build, build, *case.builds[2:]))


def _named(case: Case, name: FollowUp) -> Case:
    return replace(case, dir=f"{case.dir}/{FOLLOW_UPS}/{name}", pause=None)
