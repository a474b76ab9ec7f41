"""The cases of a sweep: a reference run with no upgrade, and then a case for each point."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mountproof.history import file
from mountproof.plan.matrix import Selection, Slot, slots
from mountproof.report import terminal
from mountproof.results.case import CaseResult
from mountproof.runner.cases import CaseFolders, UnresolvedCase
from mountproof.scenario.model import Scenario
from mountproof.sweep import require_sweepable, slots_of, why_not_swept
from mountproof.sweep.points import between_steps, during_calls
from mountproof.sweep.reference import reference_calls

_NO_STEPS = "it has no two steps between which an upgrade would meet anything"
_NO_CALLS = "it makes no call to attach, stage, publish, expand, unpublish, unstage or detach that a sweep can hold"


class NotSwept(Exception):
    """The message says why the scenario has no point to try."""


class Sweep:
    """The sweep of one scenario across one upgrade. `kinds` has `steps`, `calls` or both."""

    def __init__(self, scenario: Scenario, selection: Selection, kinds: Collection[str], folders: CaseFolders) -> None:
        self.name = scenario.name
        self.needs_calls = "calls" in kinds
        self._selection, self._folders = selection, folders
        slot = _reference(scenario, selection)
        self._between = between_steps(slot.plan) if "steps" in kinds and not slot.skip else []
        if not (slot.skip or self._between or self.needs_calls):
            slot = replace(slot, skip=_NO_STEPS)
        self.reference = folders.place_slot(slot, "reference")

    def require_sound(self, reference: CaseResult) -> None:
        """Raise `NotSwept` unless the reference run shows that a finding at a point would be the upgrade's doing."""
        if reference.verdict in ("skip", "unsupported"):
            raise NotSwept(reference.reason)
        if reference.verdict in ("fail", "error"):
            outcome = "fails" if reference.verdict == "fail" else "ends in an error"
            cause = terminal.short_reason(reference)
            raise NotSwept(f"its reference run on {reference.versions[0]} {outcome} with no upgrade at all: {cause}")

    def points(self, results: Path | None) -> list[UnresolvedCase]:
        """Return the cases, or raise `NotSwept`. A sweep of calls reads the reference run in `results`."""
        swept = list(self._between)
        if self.needs_calls:
            assert results is not None
            calls = reference_calls(file.read_history(results / self.reference.dir / file.NAME))
            swept += during_calls(self.reference.slot.plan, calls)
        found = [slot for slot in slots_of(swept, self._selection) if not slot.skip]
        if not found:
            raise NotSwept(_NO_CALLS if self.needs_calls else _NO_STEPS)
        return [self._folders.place_slot(slot, slot.plan.point.name) for slot in found if slot.plan.point]


def sweeps_of(
    scenario: Scenario, selection: Selection, kinds: Collection[str], folders: CaseFolders
) -> Iterator[Sweep]:
    require_sweepable(selection)
    for path in selection.paths:
        yield Sweep(scenario, replace(selection, paths=(path,)), kinds, folders)


def share_of(cases: Sequence[UnresolvedCase], index: int, count: int) -> Sequence[UnresolvedCase]:
    """Return one shard's part of one scenario's cases. It does not depend on what other scenarios turn out to have."""
    offset = zlib.crc32(cases[0].slot.plan.scenario.name.encode())
    return cases[(index + offset) % count :: count]


def _reference(scenario: Scenario, selection: Selection) -> Slot:
    """The scenario on the old build alone. It is skipped if the scenario can't be swept on these builds."""
    ((old, _),) = selection.paths
    bugs = tuple(bug.model_copy(update={"sometimes": True}) for bug in scenario.known_bugs)
    plain = scenario.model_copy(update={"teardown": True, "known_bugs": bugs, "mixed": None, "upgraded": None})
    slot = next(slots(plain, Selection(paths=((old, old),))))
    skip = why_not_swept(scenario)
    if not skip:
        upgrades = slots(plain.model_copy(update={"steps": (), "upgraded": ()}), selection)
        reasons = [each.skip for each in upgrades]
        skip = reasons[0] if all(reasons) else slot.skip
    return replace(slot, skip=skip)
