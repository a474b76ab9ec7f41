"""Turns scenarios and builds into cases, each with a folder of its own and the command that repeats it."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence

from mountproof.build import Build
from mountproof.plan.matrix import Selection, Slot, Target, slots
from mountproof.runner.case import Case
from mountproof.scenario.load import Loaded


def target_of(build: Build) -> Target:
    return Target(build.spec, build.version, build.sha256)


def make_cases(
    scenarios: Sequence[Loaded], selection: Selection, resolve: Callable[[str], Build], flags: Sequence[str] = ()
) -> list[Case]:
    """`flags` are the further ones that the repeating command needs."""
    targets = [*(selection.skewed or ()), *(target for path in selection.paths for target in path)]
    labels = _labels(targets)
    cases, taken = [], set[str]()
    for loaded in scenarios:
        for slot in slots(loaded.scenario, selection):
            specs = [target.spec for target in slot.targets] + list(slot.plan.cli_versions)
            again = shlex.join(["mountproof", "run", loaded.argument, *slot.flags(), *flags])
            cases.append(Case(slot.plan, tuple(map(resolve, specs)), _folder(slot, labels, taken), again, slot.skip))
    return cases


def _labels(targets: Sequence[Target]) -> Mapping[Target, str]:
    """The version, and the start of the hash too where two builds have one version."""
    return {
        target: target.version
        + (
            f"_{target.identity[:8]}"
            if any(o.version == target.version and o.identity != target.identity for o in targets)
            else ""
        )
        for target in targets
    }


def _folder(slot: Slot, labels: Mapping[Target, str], taken: set[str]) -> str:
    names = [labels[target] for target in slot.targets]
    leaf = f"server-{names[0]}-client-{names[1]}" if slot.plan.shape == "skewed" else "-to-".join(names)
    parts = (slot.plan.scenario.name, f"{leaf}-{slot.plan.order}" if slot.plan.order else leaf)
    # No dot in the first part, so it is never the name of one of the run's own files.
    base = re.sub(r"[^\w+-]+", "-", parts[0]).strip("-")[:80] or "scenario"
    base += "/" + re.sub(r"[^\w.+-]+", "-", parts[1])[:200]
    folder, number = base, 1
    while folder.casefold() in taken:
        number += 1
        folder = f"{base}-{number}"
    taken.add(folder.casefold())
    return folder
