"""Drops parts of a scenario for as long as the same finding still shows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.errors import BadInput
from mountproof.plan.matrix import Selection
from mountproof.runner.case import Case
from mountproof.runner.pool import PoolTask
from mountproof.scenario.load import Loaded
from mountproof.search.shrink.parts import Original, Parts, Variant
from mountproof.search.shrink.removals import active_faults, likely_removals, removals, removes_a_needed_delay
from mountproof.search.trials import Trial, TrialRunner

REQUIRED_REPRODUCTIONS = 3
"""A result must show the finding this many times in a row before `run` can be trusted to reproduce it."""
_MISSES_BEFORE_REPEAT = 4
"""After this many candidates in a row miss the finding, the best scenario is run again to see if it is flaky."""


def identity(finding: Finding) -> tuple[str, ...]:
    """Return what two findings must share to count as the same one.

    Removing a step can break any expectation, so a failed expectation must also keep its message, apart from IDs and
    the numbers of clients.
    """
    violation = finding.violation
    words = re.sub(r"\b[0-9a-f]{8}[0-9a-f-]*|client-\d+|\d+ of \d+ answers", "", violation.message)
    subject = re.sub(r"^client-\d+$", "client", violation.subject)
    if finding.check == "expectation":
        return finding.check, finding.rule.name, subject, words
    return finding.check, finding.rule.name, subject


@dataclass
class Reduction:
    """A variant of the scenario that has shown the finding."""

    variant: Variant
    trial: Trial
    """The latest trial that showed the finding.

    While `reproduced` is 0, that trial's plan had more steps at its end.
    """
    reproduced: int = 1
    missed: int = 0
    repeats_started: int = 0
    """How many times this variant has been started again, to confirm the finding."""

    @property
    def reliable(self) -> bool:
        return self.reproduced >= REQUIRED_REPRODUCTIONS and not self.missed


@dataclass(frozen=True)
class _Outcome:
    trial: Trial | None
    """The trial that showed the finding, if one did."""
    missed: bool = False
    """Whether the scenario ran to its end without the finding."""
    error: str | None = None
    """Why the scenario could not be run, if it could not."""


class Shrinker:
    """Hands out tasks that try shorter scenarios, and learns from each. `best` is a valid answer at every moment."""

    def __init__(
        self,
        runner: TrialRunner,
        original: Original,
        trial: Trial,
        finding: Finding,
        *,
        argument: str,
        control: Selection | None = None,
        on_better: Callable[[], None] = lambda: None,
    ) -> None:
        """`argument` is the path at which the result is saved.

        `control` selects builds that lack the finding, and a shorter scenario is accepted only if they still lack it.
        """
        self._runner = runner
        self._original = original
        self._wanted = identity(finding)
        self._argument = argument
        self._control = control
        self._on_better = on_better
        self._reductions = [Reduction(original.variant, trial)]
        self._reductions += self._truncated(self._reductions[0])
        self._likely_removals = list(likely_removals(original, self.best.variant, finding.violation))
        self._promising: list[Parts] = []
        """Removals that worked on an earlier reduction, and lost to a better one that was tried at the same time."""
        self._tried: set[Parts] = set()
        self._seen: set[Parts] = set()
        self._flaky: list[Reduction] = []
        self._misses = 0
        self.running = self.trials = 0
        self.errors: list[str] = []
        self.done = False

    @property
    def best(self) -> Reduction:
        return self._reductions[-1] if self._reductions else self._flaky[0]

    @property
    def finding(self) -> Finding:
        return self._matching_findings(self.best.trial.judge)[0]

    @property
    def again(self) -> str:
        """The command that runs the result."""
        return self._cases(self.best.variant, self.best.trial.selection)[0].again

    @property
    def begun(self) -> bool:
        return bool(self.running or self.trials)

    @property
    def minimal(self) -> bool:
        """Whether no further part can be removed, and the finding shows reliably."""
        return self.done and self.best.reliable and not self._flaky

    def describe_confidence(self) -> str:
        """Say how far the result can be trusted."""
        best = self.best
        if best.missed:
            reproduced = max(best.reproduced, 1)
            return f"it won't repeat: it showed in {reproduced} of {reproduced + best.missed} runs"
        notes = [
            f"it showed {best.reproduced} times in {best.reproduced}"
            if best.reproduced > 1
            else "it has been seen once"
        ]
        if self._flaky:
            notes.append("anything shorter showed it only at times")
        if not self.done:
            notes.append("there was no time to finish shrinking it")
        if self.errors:
            notes.append(f"{len(self.errors)} of its trials could not be run ({self.errors[-1]})")
        return "; ".join(notes)

    def next_task(self) -> PoolTask[_Outcome] | None:
        """Return the next task, or None if the shrinker is done or must wait for the tasks that are running."""
        if self._reductions:
            maybe_flaky = self._flaky or (self._misses >= _MISSES_BEFORE_REPEAT and self.best.reproduced < 2)
            if not maybe_flaky and (found := next(self._candidates(), None)):
                return self._try(*found)
            if (maybe_flaky or not self.running or self.best.repeats_started) and self._repeats_due():
                return self._repeat(self.best)
        self.done = not self.running
        return None

    def _repeats_due(self) -> bool:
        return (
            self.best.repeats_started < REQUIRED_REPRODUCTIONS
            and self.best.reproduced + self.running < REQUIRED_REPRODUCTIONS
        )

    def _matching_findings(self, judge: Judge) -> list[Finding]:
        return [finding for finding in judge.findings if identity(finding) == self._wanted]

    def _candidates(self) -> Iterator[tuple[Parts, Variant, list[Case]]]:
        best = self.best
        together = frozenset(chain.from_iterable(self._promising))
        for group in chain([together], self._promising, self._likely_removals, removals(self._original, best.variant)):
            removal = group - best.variant.dropped
            if not removal or removal in self._tried:
                continue
            self._tried.add(removal)
            variant = self._original.without(best.variant.dropped | removal)
            if not variant or variant.dropped in self._seen or variant.scenario == best.variant.scenario:
                continue
            if not removes_a_needed_delay(best.variant, variant) and (
                cases := self._cases(variant, best.trial.selection)
            ):
                self._seen.add(variant.dropped)
                yield removal, variant, cases

    def _cases(self, variant: Variant, selection: Selection) -> list[Case]:
        try:
            return self._runner.cases(Loaded(variant.scenario, self._argument), selection)
        except BadInput:  # The variant has no valid plan on these versions.
            return []

    def _run(self, cases: list[Case]) -> _Outcome:
        """Run the cases until one shows the finding. A variant that no longer upgrades has one case for each build."""
        error = None
        for case in cases:
            trial = self._runner.trial(case, lambda judge: bool(self._matching_findings(judge)))
            if self._matching_findings(trial.judge):
                return _Outcome(trial)
            if trial.failed_to_run and not error:
                error = trial.result.reason
        return _Outcome(None, missed=not error and not self._runner.over, error=error)

    def _try(self, removal: Parts, variant: Variant, cases: list[Case]) -> PoolTask[_Outcome]:
        parent = self.best
        times = REQUIRED_REPRODUCTIONS if active_faults(parent.variant) & variant.dropped else 1
        controls = self._cases(variant, self._control) if self._control else []

        def work() -> _Outcome:
            outcome = self._run(cases)
            for _ in range(times - 1):
                if outcome.trial:
                    outcome = self._run([outcome.trial.case])
            if outcome.trial and controls and not (control := self._run(controls)).missed:
                return _Outcome(None, missed=control.trial is not None, error=control.error)
            return outcome

        def then(outcome: _Outcome) -> None:
            self._ended(outcome)
            self._misses += outcome.missed
            if outcome.trial and self._reductions and not self._flaky:
                self._accept(removal, Reduction(variant, outcome.trial, reproduced=times), parent)

        self.running += 1
        return PoolTask(work, then)

    def _accept(self, removal: Parts, reduction: Reduction, parent: Reduction) -> None:
        reductions = [reduction, *self._truncated(reduction)]
        if parent is not self.best:
            loser = self.best if _size(reductions[-1].variant) < _size(self.best.variant) else reduction
            self._promising.append(loser.variant.dropped)
            self._tried.discard(removal)
            if loser is reduction:
                return
        self._reductions += reductions
        self._misses = 0
        self._on_better()

    def _truncated(self, reduction: Reduction) -> list[Reduction]:
        """Return the reduction without the steps after the finding, which never ran.

        The list is empty if none can go.
        """
        variant, number = reduction.variant, self._matching_findings(reduction.trial.judge)[0].step
        plan, parts = reduction.trial.case.plan, list(variant.steps)
        taken = {id(planned.step) for planned in plan.steps[:number]}
        last = max((n for n, (_, _, step) in enumerate(plan.scenario.all_steps()) if id(step) in taken), default=0)
        for end in range(last + 1, len(parts)):
            # A held call must still be released, so some of the later steps may have to stay.
            if shorter := self._original.without(variant.dropped | frozenset(parts[end:])):
                return [Reduction(shorter, reduction.trial, reproduced=0)]
        return []

    def _repeat(self, reduction: Reduction) -> PoolTask[_Outcome]:
        cases = self._cases(reduction.variant, reduction.trial.selection)

        def then(outcome: _Outcome) -> None:
            self._ended(outcome)
            reduction.missed += outcome.missed
            if outcome.trial:
                reduction.trial, reduction.reproduced = outcome.trial, reduction.reproduced + 1
            elif outcome.missed and self._reductions and reduction is self.best:
                self._flaky.append(self._reductions.pop())
                self._on_better()

        reduction.repeats_started += 1
        self.running += 1
        return PoolTask(lambda: self._run(cases), then)

    def _ended(self, outcome: _Outcome) -> None:
        self.running -= 1
        self.trials += 1
        if outcome.error:
            self.errors.append(outcome.error)


def _size(variant: Variant) -> tuple[int, int]:
    return len(variant.steps), -len(variant.dropped)
