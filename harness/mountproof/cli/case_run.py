"""Runs cases into a results folder, and shows and saves each result as soon as it is known."""

import math
import shlex
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import TracebackType
from typing import Self

from mountproof.checks.judge import Judge
from mountproof.cli.display import Forecast
from mountproof.cli.session import Session
from mountproof.plan.ordering import most_different_first
from mountproof.plan.planner import format_plan
from mountproof.plural import counted
from mountproof.report import sweep_summary, terminal
from mountproof.results.case import CaseResult, result_of, skipped
from mountproof.results.folder import COVERAGE, ResultsFolder
from mountproof.runner import reuse
from mountproof.runner.case import Case
from mountproof.runner.go_coverage import require_counters
from mountproof.runner.pool import longest_first, run_cases, weight
from mountproof.runner.reuse import Baseline
from mountproof.runner.secrets import Secrets
from mountproof.sweep.controls import with_follow_ups

_Order = Callable[[Sequence[Case]], list[Case]]


class CaseRun:
    """One run, whose cases may be added in several batches. Leaving the block shows the summary."""

    def __init__(
        self,
        session: Session,
        folder: ResultsFolder,
        *,
        is_decided: Callable[[CaseResult], bool] = lambda _: False,
        baseline: Baseline | None = None,
        coverage: bool = False,
        budget: float = math.inf,
        only_failed: bool = False,
    ) -> None:
        """No case starts once `is_decided` has been true of a result, or after `budget` seconds.

        With `only_failed`, a folder that is resumed keeps just the cases that passed.
        """
        self._only_failed = only_failed
        self.session, self.folder = session, folder
        self._display = session.display
        self._is_decided, self._decided = is_decided, threading.Event()
        self._baseline = baseline
        self._settings = replace(session.settings, coverage=folder.path / COVERAGE if coverage else None)
        self._started = time.monotonic()
        self._deadline = self._started + budget
        self._ran = self._resumed = 0
        self._forecast = Forecast({}, self._deadline)

    def __enter__(self) -> Self:
        if self._settings.coverage:
            self._settings.coverage.mkdir(exist_ok=True)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        folder, show, tell = self.folder, self._display.show, self._display.tell
        results = folder.results
        show(["", *sweep_summary.lines(results, folder.shown), *terminal.set_aside(results.cases)])
        if self._resumed:
            tell(f"{'--failed' if self._only_failed else '--resume'} kept {counted(self._resumed, 'case')}")
        seconds = time.monotonic() - self._started
        show([f"{terminal.summary(results.cases)} in {seconds:.1f} s; results in {folder.shown}"])
        if self._decided.is_set() and results.missing:
            tell(f"--fail-fast left {counted(len(results.missing), 'case')} with no result")
        if self._settings.coverage and self._ran and not error:
            require_counters(self._settings.coverage)
            tell(f"coverage: go tool covdata percent -i {shlex.quote(str(folder.shown / COVERAGE))}")

    @property
    def is_decided(self) -> bool:
        return self._decided.is_set()

    @property
    def is_over(self) -> bool:
        return self.is_decided or time.monotonic() >= self._deadline

    def add(self, cases: Sequence[Case], *, share: float = 1.0, order: _Order | None = None) -> None:
        """Run the cases that have no result yet. None starts once this share of the remaining budget is spent.

        Under a budget, the most different cases go first, unless there is another `order`.
        """
        kept = {case.dir: result for case in cases if (result := self._finished_earlier(case))}
        self.folder.expect((case.dir for case in cases), kept)
        self._resumed += len(kept)
        live = [case for case in cases if case.dir not in kept and not self._needs_no_cluster(case)]
        if live:
            began = time.monotonic()
            self.session.backend.prepare(list({each.sha256: each for case in live for each in case.builds}.values()))
            self._deadline += time.monotonic() - began  # The budget is for cases, and this may download or build.
        ordered = longest_first(live)
        if self._deadline < math.inf:
            done = [case.plan for case in cases if case.dir in kept]
            ordered = order(live) if order else most_different_first(live, lambda case: case.plan, done)
        until = time.monotonic() + share * (self._deadline - time.monotonic())
        self._ran += len(live)
        self._forecast = Forecast({case.dir: weight(case) for case in live}, until)
        with self._display.cases():
            run_cases(
                ordered,
                self.session.backend,
                self.folder.path,
                self._settings,
                jobs=self.session.jobs,
                has_room=self.session.headroom,
                on_step=self._progress,
                on_end=self._ended,
                on_crash=self._crashed,
                abandoned=self._decided.is_set,
                has_time=lambda: time.monotonic() < until,
            )
        if not self._decided.is_set():
            self.folder.leave_out(case.dir for case in live)

    def _finished_earlier(self, case: Case) -> CaseResult | None:
        if not self.folder.is_resumed or case.skip:
            return None
        identity = self.session.identity(case)
        if self._only_failed:
            return reuse.passed(self.folder.cases.get(case.dir), identity)
        return reuse.finished(self.folder.path, case.dir, identity, recover=self._settings.recover)

    def _needs_no_cluster(self, case: Case) -> bool:
        """Give a result to a case that is skipped or that the baseline has, and say whether this is one."""
        if case.skip:
            listing = Secrets(case.plan).redact(format_plan(case.plan))
            (self.folder.path / case.dir).mkdir(parents=True, exist_ok=True)
            (self.folder.path / case.dir / "plan.txt").write_text(listing, encoding="utf-8")
            self._report(skipped(case.plan, case.build_infos, case.skip, case.dir), None)
        elif self._baseline and (reused := self._baseline.reuse(case, self.session.identity(case), self.folder)):
            self._display.show(terminal.case_lines(reused, None, self.folder.shown))
        return self.folder.cases[case.dir] is not None

    def _progress(self, case: Case, text: str) -> None:
        self._display.busy(case.dir, f"{case.plan.scenario.name}  {case.plan.describe_versions()}  {text}")

    def _ended(self, case: Case, judge: Judge) -> None:
        self._report(with_follow_ups(result_of(judge, case.dir), self.folder.path / case.dir), judge)

    def _crashed(self, case: Case, error: Exception) -> None:
        (self.folder.path / case.dir).mkdir(parents=True, exist_ok=True)
        (self.folder.path / case.dir / "crash.txt").write_text("".join(traceback.format_tb(error.__traceback__)))
        reason = f"mountproof crashed ({type(error).__name__}); please report it with the case's crash.txt"
        result = skipped(case.plan, case.build_infos, reason, case.dir)
        self._report(result.model_copy(update={"verdict": "error"}), None)

    def _report(self, result: CaseResult, judge: Judge | None) -> None:
        self._display.done(result.dir)
        self._display.show(terminal.case_lines(result, judge, self.folder.shown))
        self.folder.add(result)  # This comes last, so that a full disk does not hide the verdict.
        if remaining := self._forecast.after(result.dir):
            self._display.remaining(remaining)
        if self._is_decided(result):
            self._decided.set()
