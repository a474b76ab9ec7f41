"""Finds the differences between two builds' behaviour, and words each of them once."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from mountproof.diff.behaviour import Behaviour, Thing
from mountproof.plan.model import Stored
from mountproof.scenario import csi_layout

Topic = Literal["paths", "calls", "records", "errors"]

_OFTEN = 5
"""Many errors are logged only when a race goes one way. One that a single run logs in so many scenarios is not such."""
_PATHS = {"staging_target_path": "staging paths", "target_path": "target paths", "volume_path": "volume paths"}

Pair = tuple[str, Behaviour, Behaviour]
"""A scenario's name, and what the old and the new build did in it."""


class Difference(Stored):
    topic: Topic
    text: str
    scenarios: tuple[str, ...]


@dataclass(frozen=True)
class _FieldChange:
    thing: Thing
    field: str
    old: frozenset[str | None]
    """The field's values, where None stands for its absence."""
    new: frozenset[str | None]
    scenario: str

    @property
    def direction(self) -> str:
        return "gained" if self.old == {None} else "lost" if self.new == {None} else "changed"


def differences(pairs: Sequence[Pair]) -> list[Difference]:
    found = [*_fields(pairs), *_calls(pairs), *_grouped("paths", _leftovers(pairs)), *_errors(pairs)]
    return sorted(found, key=lambda each: (get_args(Topic).index(each.topic), -len(each.scenarios), each.text))


def _grouped(topic: Topic, seen: Iterable[tuple[str, str]]) -> Iterator[Difference]:
    scenarios = defaultdict(list)
    for text, scenario in seen:
        scenarios[text].append(scenario)
    for text, names in scenarios.items():
        yield Difference(topic=topic, text=text, scenarios=tuple(sorted(set(names))))


def _same_course(old: Behaviour, new: Behaviour) -> bool:
    """Whether a call or a folder that only one build has is down to the build, and not to the steps or to chance."""
    return old.actions == new.actions and not old.is_racy and not new.is_racy


def _calls(pairs: Sequence[Pair]) -> Iterator[Difference]:
    """Calls that came or went in the same scenarios are one difference."""
    for words, sides in (("now", _reversed(pairs)), ("no longer", pairs)):
        seen = [
            (rpc, scenario)
            for scenario, own, other in sides
            if _same_course(own, other)
            for rpc in sorted(own.rpcs - other.rpcs)
        ]
        rpcs = defaultdict(list)
        for each in _grouped("calls", seen):
            rpcs[each.scenarios].append(each.text)
        for scenarios, names in rpcs.items():
            yield Difference(topic="calls", text=f"Nomad {words} calls {', '.join(names)}", scenarios=scenarios)


def _reversed(pairs: Sequence[Pair]) -> list[Pair]:
    return [(scenario, new, old) for scenario, old, new in pairs]


def _leftovers(pairs: Sequence[Pair]) -> Iterator[tuple[str, str]]:
    for scenario, old, new in pairs:
        for words, has, lacks in (("now", new, old), ("no longer", old, new)) if _same_course(old, new) else ():
            for top in frozenset.intersection(*has.leftovers).difference(*lacks.leftovers):
                yield f"folders with no mount are {words} left under `{top}`", scenario


def _errors(pairs: Sequence[Pair]) -> Iterator[Difference]:
    """An error counts if one build never logs it, and the other logs it too steadily for that to be chance."""
    for words, sides in (("now", _reversed(pairs)), ("no longer", pairs)):
        elsewhere = {error for _, _, other in sides for error in other.errors}
        spread = Counter(error for _, own, _ in sides for error in own.errors)
        steady = {
            error
            for _, own, other in sides
            for error, runs in own.errors.items()
            if spread[error] >= _OFTEN
            or (runs == own.runs and min(own.runs, other.runs) >= _OFTEN)
            or (error in own.storage_errors and own.broken_rules != other.broken_rules)
        }
        seen = [(error, name) for name, own, _ in sides for error in own.errors.keys() & (steady - elsewhere)]
        yield from _grouped("errors", ((error.replace(" logs ", f" {words} logs ", 1), name) for error, name in seen))


def _field_changes(pairs: Sequence[Pair]) -> Iterator[_FieldChange]:
    """A field has changed if the two builds have no value of it in common."""
    for scenario, old, new in pairs:
        for thing in sorted(old.samples.keys() & new.samples.keys()):
            if thing.kind == "call" or _same_course(old, new):
                sides = old.samples[thing], new.samples[thing]
                for name in sorted({name for samples in sides for sample in samples for name in sample}):
                    before, after = (_values(samples, name) for samples in sides)
                    if not before & after:
                        yield _FieldChange(thing, name, before, after, scenario)


def _values(samples: Iterable[Mapping[str, set[str]]], name: str) -> frozenset[str | None]:
    return frozenset(", ".join(sorted(sample[name])) if name in sample else None for sample in samples)


def _fields(pairs: Sequence[Pair]) -> Iterator[Difference]:
    groups: dict[tuple[str, ...], list[_FieldChange]] = defaultdict(list)
    for change in _field_changes(pairs):
        is_path = change.field in _PATHS and change.direction == "changed"
        # The keys of a context or of the parameters are the user's, and one difference covers them all.
        name = (
            change.field.partition(".")[0]
            if change.thing.kind == "call" and "capability" not in change.field
            else change.field
        )
        groups[change.thing.kind, name, change.direction, _path_change(change) if is_path else ""].append(change)
    for (kind, name, direction, path_change), changes in groups.items():
        where = ", ".join(sorted({change.thing.name for change in changes}))
        if path_change:
            text = f"{_PATHS[name]} {path_change}, in {where}"
        else:
            text = f"{where} {direction} `{name}`, as in {_example(changes[0], name)}"
        topic: Topic = "paths" if path_change else "calls" if kind == "call" else "records"
        yield Difference(topic=topic, text=text, scenarios=tuple(sorted({change.scenario for change in changes})))


def _least(values: Iterable[str | None]) -> str:
    return min(filter(None, values), default="")


def _example(change: _FieldChange, name: str) -> str:
    values = " → ".join(filter(None, (_least(change.old)[:200], _least(change.new)[:200])))
    return values if change.field == name else f"{change.field.removeprefix(f'{name}.')}: {values}"


def _path_change(change: _FieldChange) -> str:
    paths = [json.loads(_least(values)) for values in (change.old, change.new)]
    old, new = (csi_layout.pattern_of(path, change.thing.volume) for path in paths)
    old, new = paths if old == new else (old, new)
    for verb, more, fewer in (("gained", new, old), ("lost", old, new)):
        for part in ("namespace", "volume", "usage"):
            if more.replace(f"/<{part}>", "", 1) == fewer:
                return f"{verb} the {part}: `{old}` → `{new}`"
    return f"changed: `{old}` → `{new}`"
