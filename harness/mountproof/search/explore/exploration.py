"""Takes walks, groups what they find, and shrinks one of each kind."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mountproof.checks.finding import Finding
from mountproof.plan.matrix import Selection
from mountproof.runner.pool import PoolTask
from mountproof.scenario.dump import scenario_text
from mountproof.scenario.load import Loaded
from mountproof.search.explore.finds import FOLDER, Find, damaged, leads
from mountproof.search.lab import Lab, Trial
from mountproof.search.shrink.parts import Whole
from mountproof.search.shrink.shrinker import Shrinker

_LAST_WALK = 0.75
"""Of the budget. After that, a new walk starts only if there is nothing to shrink."""
_WIDTH = 3
"""Candidates of one finding at once. Each success makes the others stale, so more would be wasted."""
_ESTIMATE = 30.0
"""Seconds that a task is counted as, until it ends."""


class Exploration:
    def __init__(
        self,
        lab: Lab,
        selection: Selection,
        walks: Iterator[Mapping[str, Any]],
        *,
        on_walk: Callable[[Trial], None] = lambda trial: None,
    ) -> None:
        self._lab = lab
        self._selection = selection
        self._walks = enumerate(walks, 1)
        self._on_walk = on_walk
        self._finds: list[Find] = []
        self._spent = {"walking": 0.0, "shrinking": 0.0}
        self._unfit = 0
        self.steps = 0

    def run(self) -> None:
        """However it ends, each finding is saved with the best scenario so far."""
        try:
            self._lab.drive(self._next_task)
        finally:
            self._merge(every=True)
            for find in self.finds:
                self._save(find)
                self._lab.keep(find.shrinker.best.trial)  # a walk, if nothing shorter has run yet

    @property
    def finds(self) -> list[Find]:
        """Those that match no bug of the catalogue stand first."""
        return sorted(self._finds, key=lambda find: find.known is not None)

    def _next_task(self) -> PoolTask[Any] | None:
        """Walking and shrinking get the same time, so neither a rich seam nor a stubborn finding takes it all."""
        late = self._lab.elapsed > _LAST_WALK * self._lab.budget
        if (late or self._spent["shrinking"] <= self._spent["walking"]) and (task := self._shrinking()):
            return self._timed("shrinking", task)
        # Where no walk can get past its start, more of them would say nothing new.
        return self._timed("walking", self._walking()) if self.steps or self._unfit < 3 else None

    def _timed(self, activity: str, task: PoolTask[Any]) -> PoolTask[Any]:
        began = time.monotonic()
        self._spent[activity] += _ESTIMATE

        def then(outcome: Any) -> None:
            self._spent[activity] += time.monotonic() - began - _ESTIMATE
            task.then(outcome)

        return PoolTask(task.work, then)

    def _walking(self) -> PoolTask[Trial]:
        number, data = next(self._walks)
        file = f"walks/walk-{number}.yaml"
        whole = Whole(data, self._lab.folder.path / file)
        self._lab.folder.write_scenario(file, scenario_text(data))
        case = self._lab.cases(Loaded(whole.scenario, str(self._lab.folder.shown / file)), self._selection)[0]
        return PoolTask(lambda: self._lab.trial(case, damaged), lambda t: self._walked(whole, t))

    def _walked(self, whole: Whole, trial: Trial) -> None:
        self.steps += trial.judge.state.number
        self._unfit += trial.failed_to_run
        for finding in leads(trial.judge):
            self._add(whole, trial, finding)
        self._merge()
        self._lab.keep(trial)
        self._on_walk(trial)  # last, so that Ctrl-C loses no finding that has been shown

    def _add(self, whole: Whole, trial: Trial, finding: Finding) -> None:
        walk = whole.scenario.name
        name = f"{finding.check}-{finding.rule.name}-{walk.removeprefix('walk-')}"
        argument = str(self._lab.folder.shown / FOLDER / f"{name}.yaml")
        shrinker = Shrinker(
            self._lab,
            Whole(whole.variant.data, self._lab.folder.path / FOLDER / f"{name}.yaml"),
            trial,
            finding,
            argument=argument,
            on_better=lambda: self._save(find),
        )
        find = Find(name, [walk], shrinker)
        self._finds.append(find)
        self._save(find)

    def _shrinking(self) -> PoolTask[Any] | None:
        for find in self._queue():
            if find.shrinker.running < (_WIDTH if find.shrinker.trials else 1):
                if task := find.shrinker.next_task():
                    return task
                if find.shrinker.done:
                    self._save(find)
                    self._merge()
                    return self._shrinking()
        return None

    def _queue(self) -> list[Find]:
        """One finding of a rule at a time, since the others may prove to be the same.

        The first few trials gain most, so the rules take turns. What looks new gets two turns for one.
        """
        turns = Counter[str]()
        chosen: dict[str, Find] = {}
        for find in sorted(self._finds, key=lambda each: (not each.shrinker.begun, each.known is not None, each.size)):
            turns[find.rule] += find.shrinker.trials + find.shrinker.running
            if not find.shrinker.done:
                chosen.setdefault(find.rule, find)
        return sorted(chosen.values(), key=lambda each: (turns[each.rule] + 1) * (2 if each.known else 1))

    def _merge(self, *, every: bool = False) -> None:
        """A finding joins one that covers it. Until the end, only one that has been shrunk can be sure to."""
        kept: list[Find] = []
        for find in sorted(self._finds, key=lambda each: (not each.shrinker.best.steady, len(each.causes), each.size)):
            idle = every or not find.shrinker.running
            kind = next((each for each in kept if (every or each.shrinker.minimal) and each.covers(find)), None)
            if idle and kind:
                kind.walks += find.walks
                self._lab.folder.remove_scenario(find.file)
                self._finds.remove(find)
            else:
                kept.append(find)

    def _save(self, find: Find) -> None:
        self._lab.folder.write_scenario(find.file, scenario_text(find.data()))
