"""Pairs the cases of two runs, and says what changed between them."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from mountproof.diff.behaviour import Behaviour
from mountproof.diff.differences import Difference, Pair, differences
from mountproof.errors import BadInput
from mountproof.plan.model import Stored
from mountproof.plural import counted
from mountproof.results.case import CaseResult

HEADINGS = {"paths": "Paths", "calls": "Calls", "records": "The API's records", "errors": "The agents' errors"}
_MOST_NAMED = 3

_Runs = dict[tuple[str, str | None], dict[str, list[CaseResult]]]
"""By scenario and order, and then by case, the runs of that case."""


class Changes(Stored):
    old: str
    new: str
    compared: int
    """The number of scenarios that both builds ran."""
    differences: tuple[Difference, ...]
    edited: tuple[str, ...] = ()
    """The scenarios that were left out, because their clusters, volumes or jobs are not the same in both runs."""


def changes_between(old_root: Path, old: Iterable[CaseResult], new_root: Path, new: Iterable[CaseResult]) -> Changes:
    before, after = _judged_runs(old), _judged_runs(new)
    pairs: list[Pair] = []
    edited, labels = [], []
    for key in (key for key in before if key in after):
        if len(before[key]) != len(after[key]):
            raise BadInput(
                f"{old_root} has {counted(len(before[key]), 'case')} of `{key[0]}` and {new_root} has "
                f"{len(after[key])}, so they can't be paired; give each build a run of its own"
            )
        for olds, news in zip(before[key].values(), after[key].values(), strict=True):
            sides = _behaviour(old_root, olds), _behaviour(new_root, news)
            if sides[0].scenario == sides[1].scenario:
                pairs.append((key[0], *sides))
                labels.append((olds[0].versions, news[0].versions))
            else:
                edited.append(key[0])
    old_label, new_label = (
        ", ".join(dict.fromkeys(version for pair in labels for version in pair[side])) for side in (0, 1)
    )
    return Changes(
        old=old_label,
        new=new_label,
        compared=len({name for name, _, _ in pairs}),
        differences=tuple(differences(pairs)),
        edited=tuple(dict.fromkeys(edited)),
    )


def _judged_runs(cases: Iterable[CaseResult]) -> _Runs:
    runs: _Runs = defaultdict(lambda: defaultdict(list))
    for case in cases:
        if case.verdict not in ("skip", "unsupported", "error"):
            runs[case.scenario, case.order][case.case].append(case)
    return runs


def _behaviour(root: Path, runs: Iterable[CaseResult]) -> Behaviour:
    behaviour = Behaviour()
    for run in runs:
        behaviour.add(root, run)
    return behaviour


def title(changes: Changes) -> str:
    count = len(changes.differences) or "nothing"
    return f"What changed from {changes.old} to {changes.new}, in {counted(changes.compared, 'scenario')}: {count}"


def where(difference: Difference) -> str:
    names = difference.scenarios
    return ", ".join(names[:_MOST_NAMED]) + (f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else "")


def lines(changes: Changes) -> Iterator[str]:
    yield title(changes)
    for topic, group in groupby(changes.differences, lambda each: each.topic):
        yield f"  {HEADINGS[topic]}"
        for each in group:
            yield from textwrap.wrap(
                each.text, 116, initial_indent=" " * 4, subsequent_indent=" " * 6, break_on_hyphens=False
            )
            yield f"        seen in {where(each)}"
    if changes.edited:
        yield f"  Left out, since they are not the same in both runs: {', '.join(changes.edited)}"
