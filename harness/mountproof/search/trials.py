"""Runs the cases of a search side by side, until the search has no more of them or its time runs out."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.plan.matrix import Selection
from mountproof.results.case import CaseResult, result_of
from mountproof.results.case_files import case_files
from mountproof.results.folder import ResultsFolder
from mountproof.runner.case import Case
from mountproof.runner.cases import target_of
from mountproof.runner.pool import Pool, PoolTask
from mountproof.scenario.load import Loaded
from mountproof.scenario.rules import harm_rank


@dataclass(frozen=True)
class Trial:
    """A case that a search has run, with the files that it saved."""

    case: Case
    judge: Judge
    files: Mapping[str, bytes]

    @property
    def result(self) -> CaseResult:
        return result_of(self.judge, self.case.dir)

    @property
    def failed_to_run(self) -> bool:
        return self.judge.ended is None or self.judge.ended.outcome != "finished"

    @property
    def selection(self) -> Selection:
        """The selection of builds and order that gives this case and no other."""
        plan = self.case.plan
        targets = tuple(map(target_of, self.case.builds[: len(plan.versions)]))
        if plan.shape == "skewed":
            return Selection(skewed=(targets[0], targets[1]))
        paths = ((targets[0], targets[0]) if plan.shape == "single" else targets,)
        return Selection(paths=paths, orders=(plan.order,)) if plan.order else Selection(paths=paths)


class TrialRunner:
    """Runs trials in temporary case folders. Only the trials that are passed to `keep` become results."""

    def __init__(
        self,
        pool: Pool,
        folder: ResultsFolder,
        make_cases: Callable[[Loaded, Selection], list[Case]],
        *,
        budget: float = math.inf,
        on_step: Callable[[Case, str | None], None] = lambda case, text: None,
    ) -> None:
        """`pool` must record into `folder`. `on_step` gets the text of each step, and None when the case has ended."""
        self.folder = folder
        self.budget = budget
        self._pool = pool
        self._make_cases = make_cases
        self._on_step = on_step
        self._began = time.monotonic()
        self._saving = threading.Lock()
        self._numbers = itertools.count(1)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def over(self) -> bool:
        return self._pool.interrupted or self.elapsed >= self.budget

    def cases(self, loaded: Loaded, selection: Selection) -> list[Case]:
        return [case for case in self._make_cases(loaded, selection) if not case.skip]

    def trial(self, case: Case, enough: Callable[[Judge], bool] = lambda judge: False) -> Trial:
        """Run one case. It stops early after a step in which `enough` becomes true or the time runs out."""

        def stop(judge: Judge) -> str | None:
            if enough(judge):
                return "it had shown enough"
            return "the time ran out" if self.over else None

        scratch = replace(case, dir=f"trials/{next(self._numbers)}")
        with self._saving:
            self.folder.expect([scratch.dir])
        try:
            judge = self._pool.run(scratch, self._on_step, stop)
            with self._saving:
                return Trial(case, judge, case_files(self.folder.path, scratch.dir))
        finally:
            self._on_step(scratch, None)
            with self._saving:
                self.folder.drop(scratch.dir)

    def try_all(self, cases: list[Case]) -> list[Trial]:
        """Run each case to its end, and return the trials in the order of the cases."""
        trials: list[Trial] = []
        tasks = (PoolTask(partial(self.trial, case), trials.append) for case in cases)
        self.drive(lambda: next(tasks, None))
        return sorted(trials, key=lambda trial: [case.dir for case in cases].index(trial.case.dir))

    def keep(self, trial: Trial) -> None:
        """Add the trial to the results."""
        with self._saving:
            self.folder.put(trial.result, trial.files)

    def drive(self, next_task: Callable[[], PoolTask[Any] | None]) -> None:
        """Run tasks until there are none or the time runs out. Only a task's `then` may change the search's state."""
        self._pool.drive(lambda: None if self.over else next_task())


def rank(finding: Finding) -> tuple[int, int]:
    """The earliest step comes first, and within a step the worst harm."""
    return finding.step, harm_rank(finding.rule.harm)
