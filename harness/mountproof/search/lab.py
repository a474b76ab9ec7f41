"""Runs a search's trials side by side, for as long as it has some and there is time."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from mountproof.checks.judge import Judge
from mountproof.hosts.interface import Backend
from mountproof.plan.matrix import Selection
from mountproof.report.folder import ResultsFolder, case_files
from mountproof.report.results import CaseResult, result_of
from mountproof.runner.case import Case, run_case
from mountproof.runner.cases import target_of
from mountproof.runner.settings import Settings
from mountproof.scenario.load import Loaded

T = TypeVar("T")


@dataclass(frozen=True)
class Trial:
    """A case that has run."""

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
        """What asks for this case and no other."""
        plan = self.case.plan
        targets = tuple(map(target_of, self.case.builds[: len(plan.versions)]))
        if plan.shape == "skewed":
            return Selection(skewed=(targets[0], targets[1]))
        paths = (targets * 2 if plan.shape == "single" else targets,)
        return Selection(paths=paths, orders=(plan.order,)) if plan.order else Selection(paths=paths)


@dataclass(frozen=True)
class Task(Generic[T]):
    work: Callable[[], T]
    """Runs beside other tasks, and changes nothing in the search."""
    then: Callable[[T], None]
    """Is called for one task at a time."""


class Lab:
    def __init__(
        self,
        backend: Backend,
        settings: Settings,
        folder: ResultsFolder,
        make_cases: Callable[[Loaded, Selection], list[Case]],
        *,
        jobs: int,
        budget: float = math.inf,
        on_step: Callable[[Case, str | None], None] = lambda case, text: None,
    ) -> None:
        """`on_step` gets None when a case has ended."""
        self.folder = folder
        self.jobs = jobs
        self.budget = budget
        self._backend = backend
        self._settings = settings
        self._make_cases = make_cases
        self._on_step = on_step
        self._began = time.monotonic()
        self._interrupted = threading.Event()
        self._saving = threading.Lock()
        self._numbers = itertools.count(1)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def over(self) -> bool:
        return self._interrupted.is_set() or self.elapsed >= self.budget

    def cases(self, loaded: Loaded, selection: Selection) -> list[Case]:
        return [case for case in self._make_cases(loaded, selection) if not case.skip]

    def trial(self, case: Case, enough: Callable[[Judge], bool] = lambda judge: False) -> Trial:
        """It ends after the step at which it has seen enough, or in which the time runs out."""

        def stop(judge: Judge) -> str | None:
            return "it had shown enough" if enough(judge) else "the time ran out" if self.over else None

        scratch = replace(case, dir=f"trials/{next(self._numbers)}")
        with self._saving:
            self.folder.expect([scratch.dir])
        try:
            judge = run_case(
                scratch,
                self._backend,
                self.folder.path,
                self._settings,
                on_step=lambda text: self._on_step(scratch, text),
                interrupted=self._interrupted.is_set,
                stop=stop,
            )
            with self._saving:
                return Trial(case, judge, case_files(self.folder.path, scratch.dir))
        finally:
            self._on_step(scratch, None)
            with self._saving:
                self.folder.drop(scratch.dir)

    def try_all(self, cases: list[Case]) -> list[Trial]:
        """Each to its end."""
        trials: list[Trial] = []
        tasks = (Task(partial(self.trial, case), trials.append) for case in cases)
        self.drive(lambda: next(tasks, None))
        return sorted(trials, key=lambda trial: [case.dir for case in cases].index(trial.case.dir))

    def keep(self, trial: Trial) -> None:
        """Make it one of the results."""
        with self._saving:
            self.folder.put(trial.result, trial.files)

    def drive(self, next_task: Callable[[], Task[Any] | None]) -> None:
        """Until there is no task and none is running, or the time is over."""
        running: dict[Future[Any], Task[Any]] = {}

        def due() -> Iterator[Task[Any]]:
            while len(running) < self.jobs and not self.over and (task := next_task()):
                yield task

        with ThreadPoolExecutor(max_workers=self.jobs) as pool:
            try:
                while True:
                    for task in due():
                        running[pool.submit(task.work)] = task
                    if not running:
                        return
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        running.pop(future).then(future.result())
            except BaseException:
                self._interrupted.set()
                self._backend.close()
                raise
