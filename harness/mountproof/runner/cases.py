"""Turns scenarios and builds into cases, each with a folder of its own and the command that repeats it."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mountproof.build import Build
from mountproof.plan.matrix import Selection, Slot, Target, slots
from mountproof.results.case import case_folder, repeat_folder
from mountproof.runner.again import portable_flags
from mountproof.runner.case import Case
from mountproof.scenario.load import Loaded
from mountproof.scenario.model import Scenario


def target_of(build: Build) -> Target:
    return Target(build.spec, build.version, build.sha256)


@dataclass(frozen=True)
class UnresolvedCase:
    """A case that has its folder, but whose binaries have not been fetched yet."""

    slot: Slot
    name: str
    """Names the builds and the order, which tell this case from the scenario's others."""
    dir: str

    def case(self, resolve: Callable[[str], Build], again: str) -> Case:
        specs = [target.spec for target in self.slot.targets] + list(self.slot.plan.cli_versions)
        return Case(self.slot.plan, tuple(map(resolve, specs)), self.dir, again, self.slot.skip)


class CaseFolders:
    """Gives each case of one run a folder of its own."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._labels = _labels([*(selection.skewed or ()), *(target for path in selection.paths for target in path)])
        self._taken: set[str] = set()

    def place(self, scenario: Scenario) -> Iterator[UnresolvedCase]:
        return map(self.place_slot, slots(scenario, self._selection))

    def place_slot(self, slot: Slot, ending: str | None = None) -> UnresolvedCase:
        names = [self._labels[target] for target in slot.targets]
        builds = f"server-{names[0]}-client-{names[1]}" if slot.plan.shape == "skewed" else "-to-".join(names)
        name = "-".join(filter(None, [builds, slot.plan.order, ending]))
        base = case_folder(slot.plan.scenario.name, name)
        folder, number = base, 1
        while folder.casefold() in self._taken:
            number += 1
            folder = f"{base}-{number}"
        self._taken.add(folder.casefold())
        return UnresolvedCase(slot, name, folder)


def make_cases(
    scenarios: Sequence[Loaded], selection: Selection, resolve: Callable[[str], Build], flags: Sequence[str] = ()
) -> list[Case]:
    """Return every case of the scenarios. `flags` are added to the command that repeats each case."""
    placer = CaseFolders(selection)
    return [
        placed.case(resolve, shlex.join(["mountproof", "run", loaded.argument, *placed.slot.flags(), *flags]))
        for loaded in scenarios
        for placed in placer.place(loaded.scenario)
    ]


def repeated(cases: Sequence[Case], count: int) -> list[Case]:
    """Return each case `count` times, with a folder for each time. A case that is skipped is returned once."""
    runs: list[Case] = []
    for case in cases:
        if case.skip or count == 1:
            runs.append(case)
        else:
            runs += [replace(case, dir=repeat_folder(case.dir, number, count)) for number in range(1, count + 1)]
    return runs


def repeated_from(case: Case, saved: Path) -> Case:
    """Name the saved scenario in the command that repeats a case, since no other file has the scenario as it runs."""
    words = shlex.split(case.again)
    return replace(case, again=shlex.join([*words[:2], str(saved), *portable_flags(case.again, case.plan)]))


def _labels(targets: Sequence[Target]) -> Mapping[Target, str]:
    """Label each build with its version, and with the start of its hash too if another build has that version."""
    return {
        target: target.version
        + (
            f"_{target.identity[:8]}"
            if any(o.version == target.version and o.identity != target.identity for o in targets)
            else ""
        )
        for target in targets
    }
