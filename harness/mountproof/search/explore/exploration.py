"""Runs walks, groups their findings by kind, and shrinks one finding of each kind to a reproducer."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mountproof.checks.finding import Finding
from mountproof.plan.matrix import Selection
from mountproof.runner.pool import PoolTask
from mountproof.scenario.dump import scenario_text
from mountproof.scenario.load import Loaded
from mountproof.search.explore.reproducers import FOLDER, Reproducer, cluster_is_damaged, primary_findings
from mountproof.search.shrink.parts import Original
from mountproof.search.shrink.shrinker import Shrinker
from mountproof.search.trials import Trial, TrialRunner

_WALKING_SHARE = 0.75
"""After this share of the budget, a new walk starts only if there is nothing to shrink."""
_PARALLEL_CANDIDATES = 3
"""How many shorter scenarios are tried at once for one finding.

A success makes the others out of date, so more would be wasted.
"""
_ASSUMED_TASK_SECONDS = 30.0
"""While a task runs, it is counted as taking this long."""


class Exploration:
    def __init__(
        self,
        runner: TrialRunner,
        selection: Selection,
        walks: Iterator[Mapping[str, Any]],
        *,
        on_walk: Callable[[Trial], None] = lambda trial: None,
    ) -> None:
        self._runner = runner
        self._selection = selection
        self._walks = enumerate(walks, 1)
        self._on_walk = on_walk
        self._reproducers: list[Reproducer] = []
        self._spent = {"walking": 0.0, "shrinking": 0.0}
        self._walks_not_run = 0
        self.steps = 0

    def run(self) -> None:
        """Explore until the budget is spent. Even after an interruption, each reproducer is saved as it stands."""
        try:
            self._runner.drive(self._next_task)
        finally:
            self._merge(every=True)
            for reproducer in self.reproducers:
                self._save(reproducer)
                self._runner.keep(reproducer.shrinker.best.trial)  # This is the walk if nothing shorter has run.

    @property
    def reproducers(self) -> list[Reproducer]:
        """The reproducers so far. Those that match no bug of the catalogue come first."""
        return sorted(self._reproducers, key=lambda reproducer: reproducer.known is not None)

    def _next_task(self) -> PoolTask[Any] | None:
        """Give walking and shrinking equal time, so that neither of them can use up the whole budget."""
        late = self._runner.elapsed > _WALKING_SHARE * self._runner.budget
        if (late or self._spent["shrinking"] <= self._spent["walking"]) and (task := self._next_shrink()):
            return self._timed("shrinking", task)
        # If three walks could not even take a step, more of them would fail in the same way.
        return self._timed("walking", self._next_walk()) if self.steps or self._walks_not_run < 3 else None

    def _timed(self, activity: str, task: PoolTask[Any]) -> PoolTask[Any]:
        began = time.monotonic()
        self._spent[activity] += _ASSUMED_TASK_SECONDS

        def then(outcome: Any) -> None:
            self._spent[activity] += time.monotonic() - began - _ASSUMED_TASK_SECONDS
            task.then(outcome)

        return PoolTask(task.work, then)

    def _next_walk(self) -> PoolTask[Trial]:
        number, data = next(self._walks)
        file = f"walks/walk-{number}.yaml"
        original = Original(data, self._runner.folder.path / file)
        self._runner.folder.write_scenario(file, scenario_text(data))
        case = self._runner.cases(Loaded(original.scenario, str(self._runner.folder.shown / file)), self._selection)[0]
        return PoolTask(lambda: self._runner.trial(case, cluster_is_damaged), lambda t: self._record_walk(original, t))

    def _record_walk(self, original: Original, trial: Trial) -> None:
        self.steps += trial.judge.state.number
        self._walks_not_run += trial.failed_to_run
        for finding in primary_findings(trial.judge):
            self._add(original, trial, finding)
        self._merge()
        self._runner.keep(trial)
        self._on_walk(trial)  # This comes last, so that Ctrl-C loses no finding that has been shown.

    def _add(self, original: Original, trial: Trial, finding: Finding) -> None:
        walk = original.scenario.name
        name = f"{finding.check}-{finding.rule.name}-{walk.removeprefix('walk-')}"
        argument = str(self._runner.folder.shown / FOLDER / f"{name}.yaml")
        shrinker = Shrinker(
            self._runner,
            Original(original.variant.data, self._runner.folder.path / FOLDER / f"{name}.yaml"),
            trial,
            finding,
            argument=argument,
            on_better=lambda: self._save(reproducer),
        )
        reproducer = Reproducer(name, [walk], shrinker)
        self._reproducers.append(reproducer)
        self._save(reproducer)

    def _next_shrink(self) -> PoolTask[Any] | None:
        for reproducer in self._queue():
            if reproducer.shrinker.running < (_PARALLEL_CANDIDATES if reproducer.shrinker.trials else 1):
                if task := reproducer.shrinker.next_task():
                    return task
                if reproducer.shrinker.done:
                    self._save(reproducer)
                    self._merge()
                    return self._next_shrink()
        return None

    def _queue(self) -> list[Reproducer]:
        """Return the reproducers to work on next. Only one for each rule is chosen, since the others may be the same
        bug.

        The first few trials shorten a scenario the most, so the rules take turns. A finding that matches no bug of the
        catalogue gets twice as many turns.
        """
        turns = Counter[str]()
        chosen: dict[str, Reproducer] = {}
        for reproducer in sorted(
            self._reproducers, key=lambda each: (not each.shrinker.begun, each.known is not None, each.size)
        ):
            turns[reproducer.rule] += reproducer.shrinker.trials + reproducer.shrinker.running
            if not reproducer.shrinker.done:
                chosen.setdefault(reproducer.rule, reproducer)
        return sorted(chosen.values(), key=lambda each: (turns[each.rule] + 1) * (2 if each.known else 1))

    def _merge(self, *, every: bool = False) -> None:
        """Merge each reproducer into another one that covers it.

        During the search, only a fully shrunk reproducer may absorb another. At the end, `every` lifts that limit.
        """
        kept: list[Reproducer] = []
        for reproducer in sorted(
            self._reproducers, key=lambda each: (not each.shrinker.best.reliable, len(each.causes), each.size)
        ):
            idle = every or not reproducer.shrinker.running
            kind = next((each for each in kept if (every or each.shrinker.minimal) and each.covers(reproducer)), None)
            if idle and kind:
                kind.walks += reproducer.walks
                self._runner.folder.remove_scenario(reproducer.file)
                self._reproducers.remove(reproducer)
            else:
                kept.append(reproducer)

    def _save(self, reproducer: Reproducer) -> None:
        self._runner.folder.write_scenario(reproducer.file, scenario_text(reproducer.data()))
