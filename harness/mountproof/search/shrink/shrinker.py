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
from mountproof.search.lab import Lab, Trial
from mountproof.search.shrink.cuts import cuts, guesses, loosens_a_race, timing
from mountproof.search.shrink.parts import Parts, Variant, Whole

SHOWINGS = 3
"""How often in a row a result must show the finding, for `run` to be trusted to reproduce it."""
_MISSES_BEFORE_DOUBT = 4


def identity(finding: Finding) -> tuple[str, ...]:
    """Leaving a step out can break any expectation, so one of those must go wrong in the same words."""
    violation = finding.violation
    words = re.sub(r"\b[0-9a-f]{8}[0-9a-f-]*|client-\d+|\d+ of \d+ answers", "", violation.message)
    subject = re.sub(r"^client-\d+$", "client", violation.subject)
    return (finding.check, finding.rule.name, subject, *[words] * (finding.check == "expectation"))


@dataclass
class Version:
    """A scenario that has shown the finding."""

    variant: Variant
    trial: Trial
    """The latest that showed it. Until `shown` is 1, that had further steps after the finding."""
    shown: int = 1
    missed: int = 0
    asked: int = 0
    """How many repeats have been started."""

    @property
    def steady(self) -> bool:
        return self.shown >= SHOWINGS and not self.missed


@dataclass(frozen=True)
class _Outcome:
    trial: Trial | None
    """If it showed the finding."""
    missed: bool = False
    """It ran to its end without."""
    error: str | None = None
    """Why it could not be run."""


class Shrinker:
    """Hands out tasks, and learns from each. `best` is a valid answer at every moment."""

    def __init__(
        self,
        lab: Lab,
        whole: Whole,
        trial: Trial,
        finding: Finding,
        *,
        argument: str,
        control: Selection | None = None,
        on_better: Callable[[], None] = lambda: None,
    ) -> None:
        """`argument` is where the result is saved. On `control`, a candidate must still not show the finding."""
        self._lab = lab
        self._whole = whole
        self._wanted = identity(finding)
        self._argument = argument
        self._control = control
        self._on_better = on_better
        self._versions = [Version(whole.variant, trial)]
        self._versions += self._cut_short(self._versions[0])
        self._guesses = list(guesses(whole, self.best.variant, finding.violation))
        self._promising: list[Parts] = []
        """Cuts that worked on an earlier version, while a better one was being found."""
        self._tried: set[Parts] = set()
        self._seen: set[Parts] = set()
        self._flaky: list[Version] = []
        self._misses = 0
        self.running = self.trials = 0
        self.errors: list[str] = []
        self.done = False

    @property
    def best(self) -> Version:
        return self._versions[-1] if self._versions else self._flaky[0]

    @property
    def finding(self) -> Finding:
        return self._shown(self.best.trial.judge)[0]

    @property
    def again(self) -> str:
        """The command that runs the result."""
        return self._cases(self.best.variant, self.best.trial.selection)[0].again

    @property
    def begun(self) -> bool:
        return bool(self.running or self.trials)

    @property
    def minimal(self) -> bool:
        """No part is left that can go, and it repeats."""
        return self.done and self.best.steady and not self._flaky

    def standing(self) -> str:
        """How far the result can be trusted."""
        best = self.best
        if best.missed:
            shown = max(best.shown, 1)
            return f"it won't repeat: it showed in {shown} of {shown + best.missed} runs"
        notes = [f"it showed {best.shown} times in {best.shown}" if best.shown > 1 else "it has been seen once"]
        notes += ["anything shorter showed it only at times"] * bool(self._flaky)
        notes += ["there was no time to finish shrinking it"] * (not self.done)
        notes += [f"{len(self.errors)} of its trials could not be run ({last})" for last in self.errors[-1:]]
        return "; ".join(notes)

    def next_task(self) -> PoolTask[_Outcome] | None:
        """None while it must wait for those that are running, and when it is done."""
        if self._versions:
            doubtful = self._flaky or (self._misses >= _MISSES_BEFORE_DOUBT and self.best.shown < 2)
            if not doubtful and (found := next(self._candidates(), None)):
                return self._try(*found)
            if (doubtful or not self.running or self.best.asked) and self._repeats_due():
                return self._repeat(self.best)
        self.done = not self.running
        return None

    def _repeats_due(self) -> bool:
        return self.best.asked < SHOWINGS and self.best.shown + self.running < SHOWINGS

    def _shown(self, judge: Judge) -> list[Finding]:
        return [finding for finding in judge.findings if identity(finding) == self._wanted]

    def _candidates(self) -> Iterator[tuple[Parts, Variant, list[Case]]]:
        best = self.best
        together = frozenset(chain.from_iterable(self._promising))
        for group in chain([together], self._promising, self._guesses, cuts(self._whole, best.variant)):
            cut = group - best.variant.dropped
            if not cut or cut in self._tried:
                continue
            self._tried.add(cut)
            variant = self._whole.without(best.variant.dropped | cut)
            if not variant or variant.dropped in self._seen or variant.scenario == best.variant.scenario:
                continue
            if not loosens_a_race(best.variant, variant) and (cases := self._cases(variant, best.trial.selection)):
                self._seen.add(variant.dropped)
                yield cut, variant, cases

    def _cases(self, variant: Variant, selection: Selection) -> list[Case]:
        try:
            return self._lab.cases(Loaded(variant.scenario, self._argument), selection)
        except BadInput:  # the planner objects, on these versions
            return []

    def _run(self, cases: list[Case]) -> _Outcome:
        """A scenario that no longer upgrades has a case on each build, and either will do."""
        error = None
        for case in cases:
            trial = self._lab.trial(case, lambda judge: bool(self._shown(judge)))
            if self._shown(trial.judge):
                return _Outcome(trial)
            error = error or (trial.result.reason if trial.failed_to_run else None)
        return _Outcome(None, missed=not error and not self._lab.over, error=error)

    def _try(self, cut: Parts, variant: Variant, cases: list[Case]) -> PoolTask[_Outcome]:
        parent = self.best
        times = SHOWINGS if timing(parent.variant) & variant.dropped else 1
        controls = self._cases(variant, self._control) if self._control else []

        def work() -> _Outcome:
            outcome = self._run(cases)
            for _ in range(times - 1):
                outcome = self._run([outcome.trial.case]) if outcome.trial else outcome
            if outcome.trial and controls and not (control := self._run(controls)).missed:
                return _Outcome(None, missed=control.trial is not None, error=control.error)
            return outcome

        def then(outcome: _Outcome) -> None:
            self._ended(outcome)
            self._misses += outcome.missed
            if outcome.trial and self._versions and not self._flaky:
                self._accept(cut, Version(variant, outcome.trial, shown=times), parent)

        self.running += 1
        return PoolTask(work, then)

    def _accept(self, cut: Parts, version: Version, parent: Version) -> None:
        versions = [version, *self._cut_short(version)]
        if parent is not self.best:
            loser = self.best if _size(versions[-1].variant) < _size(self.best.variant) else version
            self._promising.append(loser.variant.dropped)
            self._tried.discard(cut)
            if loser is version:
                return
        self._versions += versions
        self._misses = 0
        self._on_better()

    def _cut_short(self, version: Version) -> list[Version]:
        """Without the steps after the finding, which had not been taken."""
        variant, number = version.variant, self._shown(version.trial.judge)[0].step
        plan, parts = version.trial.case.plan, list(variant.steps)
        taken = {id(planned.step) for planned in plan.steps[:number]}
        last = max((n for n, (_, _, step) in enumerate(plan.scenario.all_steps()) if id(step) in taken), default=0)
        for end in range(last + 1, len(parts)):
            # A hold must still be released, so some may have to stay.
            if shorter := self._whole.without(variant.dropped | frozenset(parts[end:])):
                return [Version(shorter, version.trial, shown=0)]
        return []

    def _repeat(self, version: Version) -> PoolTask[_Outcome]:
        cases = self._cases(version.variant, version.trial.selection)

        def then(outcome: _Outcome) -> None:
            self._ended(outcome)
            version.missed += outcome.missed
            if outcome.trial:
                version.trial, version.shown = outcome.trial, version.shown + 1
            elif outcome.missed and self._versions and version is self.best:
                self._flaky.append(self._versions.pop())
                self._on_better()

        version.asked += 1
        self.running += 1
        return PoolTask(lambda: self._run(cases), then)

    def _ended(self, outcome: _Outcome) -> None:
        self.running -= 1
        self.trials += 1
        self.errors += [outcome.error] if outcome.error else []


def _size(variant: Variant) -> tuple[int, int]:
    return len(variant.steps), -len(variant.dropped)
