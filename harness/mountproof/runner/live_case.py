"""A case whose steps are chosen while it runs."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mountproof.history import file
from mountproof.history.records import Answered
from mountproof.history.views import Sample
from mountproof.hosts.interface import Backend
from mountproof.plan.planner import Planner, format_plan
from mountproof.runner.case import Case, begin_case, recording_outcome
from mountproof.runner.options import RunOptions
from mountproof.runner.step_runner import StepRunner


class LiveCase:
    """The caller adds steps to `planner`, and calls `apply_new_steps`. An error ends the case, and is not raised."""

    def __init__(self, case: Case, backend: Backend, results: Path, options: RunOptions) -> None:
        self.case = case = replace(case, plan=case.plan.with_plugin())
        self.planner = Planner(case.plan)
        self.planner.add_all("steps", case.plan.scenario.steps)
        self._recorder = begin_case(case, backend, results, options)
        self.judge = self._recorder.judge
        self._history = self._recorder.folder / file.NAME
        self._runner = StepRunner(backend, case.builds, self._recorder, options)
        self._cleanup = contextlib.ExitStack()
        self._taken = 0
        self._observed = False
        self._latest_step_at = 0

    @property
    def over(self) -> bool:
        return self.judge.ended is not None

    def start(self) -> None:
        with self._closing_on_error():
            self._cleanup.enter_context(self._runner)

    def apply_new_steps(self) -> None:
        while self._taken < len(self.planner.listing) and not self.over:
            planned = self.planner.listing[self._taken]
            self._taken += 1
            with self._closing_on_error():
                self._latest_step_at = self._history.stat().st_size
                if planned.number is not None:
                    self._observed = False
                    self._runner.apply(planned)

    def answer(self) -> Sample | None:
        """Return Nomad's answer to the latest step. It is read from the history, so its secrets are redacted."""
        with self._history.open("rb") as history:
            history.seek(self._latest_step_at)
            answers = [Answered.model_validate_json(line) for line in history if line.startswith(b'{"kind":"answer"')]
        number = self.judge.state.number
        return next((each.samples[-1] for each in reversed(answers) if each.planned.number == number), None)

    def observe(self) -> None:
        """Make the last observation, unless it has been made since the latest step."""
        if not self.over and not self._observed:
            self._observed = True
            with self._closing_on_error():
                self._runner.apply(None)

    def close(self, error: BaseException | None = None) -> None:
        if self.over:
            return
        plan = self.case.plan.model_copy(update={"listing": tuple(self.planner.listing)})
        with recording_outcome(self._recorder), self._cleanup:
            self._recorder.save("plan.txt", format_plan(plan))
            if error:
                raise error

    @contextlib.contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.close(error)
