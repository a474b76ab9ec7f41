"""Writes a case's folder as the case runs, and shows each record to the judge."""

import threading
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from mountproof.checks.expectation.answers import judge_answer
from mountproof.errors import writing
from mountproof.history import file
from mountproof.history.differences import Differences
from mountproof.history.records import (
    Answered,
    CaseBegan,
    CaseEnded,
    Observation,
    Outcome,
    PluginEvent,
    Record,
    StepBegan,
)
from mountproof.plan.planner import format_plan
from mountproof.results.verdict import new_judge
from mountproof.runner.log import ProgressLog, close_log, open_log
from mountproof.runner.secrets import Secrets

_LONGEST_LAG = 1.0
"""Our clock is behind the hosts' by the time that their answer took to arrive, which is never more than this."""


class Recorder:
    """The judge sees each record as it is saved, with its secrets redacted, so that a recheck sees the same."""

    def __init__(self, case: CaseBegan, folder: Path, echo_log: Callable[[str], None] | None = None) -> None:
        self.scenario = case.plan.scenario
        """The scenario with its secrets in it, for what is sent to Nomad."""
        self.secrets = Secrets(case.plan)
        case = self.secrets.conceal(case)
        self.judge = new_judge(case)
        self.folder = folder
        self.machine: str | None = None
        self.has_unjudged = False
        """Whether anything has been recorded since the last observation."""
        self.left_behind = ""
        """What could not be deleted from real storage. It makes the case an error, however it ended."""
        self._started = time.monotonic()
        self._epoch = time.time() - self._started
        self._lock = threading.Lock()
        self.save("plan.txt", format_plan(case.plan))
        self.log = open_log(folder, self.redact, echo_log)
        self._progress = ProgressLog(self.log, self.judge)
        self._history = (folder / file.NAME).open("w", encoding="utf-8", errors="replace", buffering=1)
        with writing(folder / file.NAME):
            file.append(self._history, case)
        self._written = 1
        self._differences = Differences()

    def set_clock(self, now: float) -> None:
        """Take further times from the hosts' clock, which the plugin's journal and Nomad also use."""
        self._epoch = now - time.monotonic()

    def now(self) -> float:
        return round(self._epoch + time.monotonic(), 4)

    def record(self, record: Record) -> None:
        record = self._concealed(record)
        if isinstance(record, PluginEvent) and 0 < (lag := record.time - self.now()) < _LONGEST_LAG:
            self._epoch += lag + 0.0001  # An observation must not seem to have ended before a call that it saw.
        with self._lock, writing(self.folder / file.NAME):
            file.append(self._history, self._differences.shortened(record))
            self._written += 1
            self.judge.take(record)
            self._progress.note(record)
            self.has_unjudged = not isinstance(record, Observation)

    def amend(self, case: CaseBegan) -> None:
        """Replace the first record, when a person has changed the plan. The builds and steps so far must stay."""
        path, state = self.folder / file.NAME, self.judge.state
        with self._lock:
            draft = path.with_name(f".{file.NAME}.partial").open("w", encoding="utf-8", errors="replace", buffering=1)
            try:
                file.append(draft, case)
                with path.open(encoding="utf-8", newline="\n") as saved:
                    draft.writelines(islice(saved, 1, None))
                Path(draft.name).replace(path)
            except OSError:
                Path(draft.name).unlink(missing_ok=True)
                draft.close()
                raise
            self._history.close()
            self._history = draft
            state.amend(case)
        self.save("plan.txt", format_plan(case.plan))

    def keep_secret(self, values: Iterable[str]) -> None:
        self.secrets.keep(values)

    def redact(self, text: str) -> str:
        return self.secrets.redact(text)

    def _concealed(self, record: Record) -> Record:
        if isinstance(record, Observation) and not record.slow:
            return record  # Most records are these, and they hold no text.
        if isinstance(record, StepBegan) and record.planned:
            self.secrets.find_in_step(record.planned.step)  # A test in Python takes steps that are not in its plan.
        if isinstance(record, Answered):
            for sample in record.samples:
                self.secrets.find_in_output(record.planned.step, sample.text)
        concealed = self.secrets.conceal(record)
        if concealed is not record and isinstance(record, Answered) and isinstance(concealed, Answered):
            met = not any(judge_answer(record))
            if met == any(judge_answer(concealed)):
                return concealed.model_copy(update={"met": met})
        return concealed

    def save(self, name: str, text: str, *, append: bool = False) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path), path.open("a" if append else "w", encoding="utf-8", errors="replace") as out:
            out.write(self.redact(text))

    def end(self, outcome: Outcome, reason: str | None = None) -> None:
        if self.left_behind:
            outcome, reason = "error", "; ".join(filter(None, (reason, self.left_behind)))
        seconds = round(time.monotonic() - self._started, 1)
        ended = CaseEnded(
            seconds=seconds,
            outcome=outcome,
            reason=reason and self.redact(reason),
            machine=self.machine,
            records=self._written,
        )
        self.judge.take(ended)
        self.log.info("the case ended after %.1f s as %s%s", seconds, outcome, f": {reason}" if reason else "")
        close_log(self.log)
        with self._history:
            file.append(self._history, ended)
