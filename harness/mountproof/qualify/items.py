"""Gathers the table's rows into the items of the answer, so that each bug stands once in a section."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

from mountproof.qualify.model import SWEEP_OF, Change, Decisions, Item, Row, Section
from mountproof.qualify.policy import blocks, is_tolerated, waivers_for
from mountproof.results.case import CaseResult
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.rules import harm_rank

_SOMETIMES = "it shows only sometimes"
_CHANGES: dict[Section, Change] = {
    "damage": "brings",
    "fails-on-both": "undecided",
    "never-ran": "undecided",
    "no-job": "undecided",
}


def items_of(
    rows: Iterable[Row], decisions: Decisions, candidate: str, results: Mapping[str, CaseResult]
) -> tuple[Item, ...]:
    groups: dict[tuple[Section, str], list[Row]] = defaultdict(list)
    for row in sorted(rows, key=_weight):
        groups[row.section, row.bug.id if row.bug else _title(row)].append(row)
    items = []
    for (section, name), group in groups.items():
        others = [row for kind in ("brings", "damage", "undecided", "stays") for row in groups.get((kind, name), ())]
        if section == "not-seen" and others and not any(_is_due(row) for row in group):
            continue
        notes = [note for row in group for note in _notes(row, candidate)]
        origins = {row.upgrade_from for row in group}
        left = [_title(row) for row in others if row.bug and row.upgrade_from in origins and row.candidate.is_seen]
        if section == "fixes" and left:
            notes.append(f"only in part: see also {', '.join(_distinct(left))}")
        items.append((_weight(group[0]), _item(group, notes, decisions, results)))
    items.sort(key=lambda pair: (get_args(Change).index(pair[1].change), pair[0], pair[1].name))
    return tuple(item for _, item in items)


def _weight(row: Row) -> tuple[object, ...]:
    """What was measured on both sides comes first. Ties go to the worst harm, then to what lasts after the upgrade,
    then to the most broken rules, and then to a bug with a public report."""
    return not row.is_measured, harm_rank(row.harm), not _lasts(row), -len(row.rules), not (row.bug and row.bug.url)


def _lasts(row: Row) -> bool:
    return row.section not in ("new-failure", "brings") or row.candidate.is_seen


def _title(row: Row) -> str:
    return SWEEP_OF + row.scenario if row.point else row.scenario


def _is_due(row: Row) -> bool:
    return "due" in (row.upgrade.listed, row.candidate.listed)


def _item(rows: Sequence[Row], notes: Sequence[str], decisions: Decisions, results: Mapping[str, CaseResult]) -> Item:
    first, section, bug = rows[0], rows[0].section, rows[0].bug
    cases = _distinct(case for row in rows for case in row.cases)
    is_excused = not any(blocks(row, decisions) for row in rows)
    waivers = _distinct(each for row in rows for each in waivers_for(row, decisions)) if is_excused else ()
    heals = catalogue_bugs()[bug.id].heals if bug and bug.id in catalogue_bugs() else None
    messages = (row.bug.description if row.bug and row.bug.description else row.message for row in rows)
    return Item.model_validate(
        {
            "change": _CHANGES.get(section, section),
            "obstacle": section if section in _CHANGES else None,
            "bug": bug and bug.id,
            "url": bug and bug.url,
            "symptoms": _distinct(" ".join(each.split()) for each in messages)[: None if bug else 1],
            "harm": min((row.harm or (bug.harm if bug else None) for row in rows), key=harm_rank),
            "rules": _distinct(rule for row in rows for rule in row.rules),
            "origins": _distinct(row.upgrade_from for row in rows),
            "scenarios": _distinct(map(_title, rows)),
            "cases": cases,
            "measured": first.is_measured,
            "lasting": _lasts(first),
            "notes": _distinct(notes),
            "trigger": bug.trigger if bug else first.point and f"The first node is upgraded {first.point}.",
            "workaround": bug and bug.workaround,
            "recovery": _recovery_in(results[case] for case in cases) or heals or None,
            "while_mixed": any(row.while_mixed and (row.point or not row.candidate.is_seen) for row in rows),
            "cut_short": any(row.cut_short for row in rows),
            "blocks": not is_excused,
            "excuse": next((row.excuse for row in rows if row.excuse), None) if is_excused else None,
            "waived_by": waivers,
            "is_tolerated": is_excused and not waivers and any(is_tolerated(row, decisions) for row in rows),
        }
    )


def _notes(row: Row, new: str) -> Iterator[str]:
    """What is less than certain about the row, or would surprise a reader of its section."""
    old, section = row.upgrade_from, row.section
    if row.note:
        yield row.note
    if row.controls:
        yield from (f"{row.rules[0]} shows {row.point}", row.controls)
    if row.is_regression and section == "new-failure":
        yield f"it is a regression: the catalogue has this bug for other releases than {new}"
    if section == "not-seen":
        yield "the catalogue expects it" if _is_due(row) else _SOMETIMES
    elif section == "fails-on-both":
        yield f"it fails in the same way on {old} and on {new}"
    elif section == "fixes" and row.upgrade.is_seen:
        yield f"it can still strike during the upgrade from {old}"
    elif section in ("new-failure", "brings") and row.candidate.state == "not-seen" and not row.origin.is_seen:
        yield f"it needs both versions: neither {old} nor {new} shows it alone"
    if section == "stays" and row.damage:
        yield f"in {row.scenario}, it harms a job that runs through the upgrade"
    for label, cell in ((old, row.origin), (new, row.candidate)):
        if section == "damage" and cell.is_seen:
            yield f"the same steps do it on {label} alone, where the agents only restart"
        elif section == "stays" and not cell.is_seen and not row.point:
            yield f"{_SOMETIMES}, and did not on {label} this time"
        elif cell.why and not row.controls and (section == "undecided" or (label == old and not row.is_measured)):
            yield f"{cell.why} on {label}"
    if section == "brings" and row.origin.listed == "due":
        yield f"the catalogue lists it for {old} too, where it did not show"
    if section == "fixes" and row.candidate.listed == "due":
        yield f"the catalogue expects it on {new}, so confirm the fix with a second run"


def _recovery_in(cases: Iterable[CaseResult]) -> str | None:
    """Say what `--recover` found in the first of the cases in which it came to an end."""
    for recovery in (case.recovery for case in cases if case.recovery):
        if recovery.healed_by or not recovery.unfinished:
            return f"In this run, it was healed by {recovery.healed_by or 'none of the remedies of `--recover`'}."
    return None


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
