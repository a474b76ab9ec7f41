"""Runs cases side by side."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from mountproof.checks.judge import Judge
from mountproof.errors import HarnessError, MountproofError
from mountproof.hosts.interface import Backend
from mountproof.runner.case import Case, run_case
from mountproof.runner.follow_ups import follow_up
from mountproof.runner.options import RunOptions

T = TypeVar("T")

_STAGGER = 0.4
"""Seconds between two starts. A start takes half of a case's CPU time, and many at once would starve each other."""


def least_seconds(case: Case) -> float:
    """Estimate the seconds that a case takes if it waits out no deadline. Most go to Nomad's timers."""
    return 12 + sum(planned.step.seconds(case.plan.scenario) for planned in case.plan.steps)


def weight(case: Case) -> int:
    """Estimate the seconds to allow for a case. A bug may show only at a deadline."""
    plan = case.plan
    buggy = any(bug.holds(plan.running(plan.first_builds)) for bug in plan.scenario.known_bugs)
    return round(least_seconds(case) + 8 * buggy)


def longest_first(cases: Sequence[Case]) -> list[Case]:
    return sorted(cases, key=weight, reverse=True)


@dataclass(frozen=True)
class PoolTask(Generic[T]):
    work: Callable[[], T]
    """This is called on a thread of its own, beside other tasks."""
    then: Callable[[T], None] = lambda outcome: None
    """This gets the result of `work`. It is called for one task at a time, and not after an interruption."""


class Pool:
    """On an interruption the backend is closed, and the cases that had begun end as errors."""

    def __init__(
        self,
        backend: Backend,
        results: Path,
        options: RunOptions,
        *,
        jobs: int,
        abandoned: Callable[[], bool] = lambda: False,
        has_room: Callable[[int], bool] | None = None,
    ) -> None:
        """`has_room` is asked now and then, with the number of running tasks, whether one beyond `jobs` may start."""
        self._has_room = has_room
        self._backend = backend
        self._results = results
        self._options = options
        self._jobs = jobs
        self._abandoned = abandoned
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._next_start = 0.0

    @property
    def interrupted(self) -> bool:
        return self._stopping.is_set()

    def drive(self, next_task: Callable[[], PoolTask[Any] | None]) -> None:
        """Run tasks until `next_task` has none to give and none is running."""
        running: dict[Future[Any], PoolTask[Any]] = {}
        asked = time.monotonic()
        with ThreadPoolExecutor(max_workers=sys.maxsize) as threads:
            try:
                while True:
                    most = self._jobs
                    if self._has_room and time.monotonic() >= max(asked + _STAGGER, self._next_start):
                        asked = time.monotonic()
                        most = max(most, len(running) + self._has_room(len(running)))
                    while len(running) < most and (task := next_task()):
                        running[threads.submit(task.work)] = task
                    if not running:
                        return
                    for future in wait(running, _STAGGER if self._has_room else None, return_when=FIRST_COMPLETED).done:
                        running.pop(future).then(future.result())
            except BaseException:
                self._stopping.set()
                self._backend.close()
                raise

    def run(
        self, case: Case, on_step: Callable[[Case, str], None], stop: Callable[[Judge], str | None] = lambda judge: None
    ) -> Judge:
        """Run a case from a task's `work`. If the run is interrupted before the case starts, this raises."""
        with self._starting:
            if self._stopping.wait(max(self._next_start - time.monotonic(), 0)):
                raise HarnessError("interrupted")
            self._next_start = time.monotonic() + _STAGGER
        return run_case(
            case,
            self._backend,
            self._results,
            self._options,
            on_step=partial(on_step, case),
            interrupted=self._stopping.is_set,
            stop=stop,
            abandoned=self._abandoned,
        )


def run_cases(
    cases: Sequence[Case],
    backend: Backend,
    results: Path,
    options: RunOptions,
    *,
    jobs: int,
    on_step: Callable[[Case, str], None] = lambda case, text: None,
    on_end: Callable[[Case, Judge], None],
    on_crash: Callable[[Case, Exception], None],
    abandoned: Callable[[], bool] = lambda: False,
    has_time: Callable[[], bool] = lambda: True,
    has_room: Callable[[int], bool] | None = None,
) -> None:
    """Run the cases in this order. `on_end` gets one case at a time, even one that an interruption cut short.

    `on_crash` gets a case that a bug of ours kept from starting or from being reported, and the other cases go on.
    Once `abandoned` is true, no case starts, and those that are running end at once and are not reported.
    Once `has_time` is false, no case starts, and those that are running finish, with their further runs.
    """
    pool, reporting = (
        Pool(backend, results, options, jobs=jobs, abandoned=abandoned, has_room=has_room),
        threading.Lock(),
    )

    def run_further(first: Case, case: Case, stop: Callable[[Judge], str | None]) -> Judge | None:
        def show(case: Case, text: str) -> None:
            on_step(first, f"further run `{Path(case.dir).name}`: {text}")

        with contextlib.suppress(HarnessError):  # After an interruption, the first run is still reported.
            return None if abandoned() else pool.run(case, show, stop)
        return None

    def run(case: Case) -> None:
        try:
            judge = pool.run(case, on_step)
            follow_up(case, judge, options, partial(run_further, case))
            with reporting:
                if not abandoned():
                    on_end(case, judge)
        except (MountproofError, OSError):
            raise
        except Exception as error:
            with reporting:
                on_crash(case, error)

    tasks = (PoolTask(partial(run, case)) for case in cases)
    pool.drive(lambda: None if abandoned() or not has_time() else next(tasks, None))
