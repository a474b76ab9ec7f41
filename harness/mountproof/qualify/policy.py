"""Decides whether the candidate qualifies. Nothing else sets the verdict or the exit status of a qualification."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from mountproof.plural import counted
from mountproof.qualify.model import Decisions, Excuse, Exposure, Gap, Question, Reason, Row, Section
from mountproof.qualify.ways import Way
from mountproof.results.case import ENDED_EARLY
from mountproof.results.run import Results
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.rules import harm_rank

_BLOCKING: dict[Section, tuple[str, str]] = {
    "new-failure": ("new failure", ""),
    "brings": ("known bug", " brought"),
    "damage": ("kind", " of damage to running jobs"),
    "fails-on-both": ("scenario", " failed on both sides"),
    "never-ran": ("scenario", " whose job never ran"),
}
"""The sections that block, each with the words by which it is counted."""
_MOST_NAMES = 3


class Decision(NamedTuple):
    exit_status: int
    """This is 0 for QUALIFIED, 1 for NOT QUALIFIED, and 2 or 3 for INCONCLUSIVE."""
    reasons: tuple[Reason, ...]


def decide(question: Question, rows: Sequence[Row], gaps: Sequence[Gap], results: Results) -> Decision:
    """A candidate qualifies if nothing blocks it, and if what it was to be tried with was tried."""
    refusals = [*_refusals(rows, question.decisions), *_objections(question), *_flagged(results, question.decisions)]
    doubts = [*_unfinished(gaps), *_untried(question, gaps), *_not_imported(question)]
    if refusals:
        return Decision(1, (*refusals, *doubts))
    if doubts:
        return Decision(3, tuple(doubts))
    if why := _why_nothing_was_tried(question, rows, gaps, results):
        return Decision(2, (Reason(text=why),))
    return Decision(0, ())


def blocks(row: Row, decisions: Decisions) -> bool:
    return _would_block(row) and not waivers_for(row, decisions) and not is_tolerated(row, decisions)


def _would_block(row: Row) -> bool:
    return row.section in _BLOCKING and not row.excuse


def for_a_site(
    way: Way, rows: Sequence[Row], others: Sequence[Row], exposures: Sequence[Exposure], met: Set[tuple[str, str]]
) -> list[Row]:
    """Excuse what leaves a site no worse off, and add what shows only in the `others`, the ways that are not taken.

    `met` pairs each origin with the bugs that the site's jobs meet on it already.
    """
    spared = {each.bug.id for each in exposures if each.status == "does-not-apply"}
    own = {case.dir for case in way.judged.cases if case.own}

    def excuse(row: Row) -> Excuse | None:
        if row.bug is None or row.section not in _BLOCKING:
            return None
        if row.bug.id in spared:
            return "reaches-none"
        if (row.upgrade_from, row.bug.id) in met:
            return "met-already"
        known = catalogue_bugs().get(row.bug.id)
        is_avoided = way.method == "drain" and known and known.avoided_by_drain and own.isdisjoint(row.cases)
        return "advised-against" if is_avoided and not row.candidate.is_seen else None

    def key(row: Row) -> tuple[str, str]:
        return row.upgrade_from, row.bug.id if row.bug else row.scenario

    counted = {key(row) for row in rows if row.section in _BLOCKING}
    aside = [row for row in others if row.section in _BLOCKING and row.upgrade.is_seen and key(row) not in counted]
    return [
        *(row.model_copy(update={"excuse": excuse(row)}) for row in rows),
        *(row.model_copy(update={"excuse": excuse(row) or "advised-against"}) for row in aside),
    ]


def waivers_for(row: Row, decisions: Decisions) -> list[str]:
    """A bug's ID waives that bug within its range. A scenario's name waives what the scenario does not list."""
    names = [row.bug.id, *row.entries] if row.bug and not row.is_regression else []
    names += [row.scenario] if row.is_unlisted or (row.point and row.bug) else []
    return [each.id for each in decisions.waivers if each.id in names and _would_block(row)]


def is_tolerated(row: Row, decisions: Decisions) -> bool:
    """A failure that cut its case short may hide any harm, so only a waiver excuses it."""
    is_mild = bool(row.harm and decisions.block_on) and harm_rank(row.harm) > harm_rank(decisions.block_on)
    return _would_block(row) and is_mild and not row.cut_short


def _refusals(rows: Sequence[Row], decisions: Decisions) -> Iterator[Reason]:
    for section, (noun, rest) in _BLOCKING.items():
        if found := [row for row in rows if row.section == section and blocks(row, decisions)]:
            names = {row.bug.id if row.bug else (row.scenario, row.point is None) for row in found}
            yield _reason(counted(len(names), noun) + rest, [case for row in found for case in row.cases])


def _objections(question: Question) -> Iterator[Reason]:
    if found := [each for each in question.objections if not question.decisions.waives(each.name)]:
        places = _named("", list(dict.fromkeys(each.place for each in found)))
        yield Reason(text=f"{counted(len(found), 'setting')} refused or removed ({places})")


def _flagged(results: Results, decisions: Decisions) -> Iterator[Reason]:
    flags = {case.dir: flag for case in results.cases if (flag := case.failing_flag(decisions.fail_on))}
    if flags:
        yield _reason(f"{counted(len(flags), 'case')} failed {' or '.join(sorted(set(flags.values())))}", [*flags])


def _unfinished(gaps: Sequence[Gap]) -> Iterator[Reason]:
    errors = [gap for gap in gaps if gap.verdict == "error"]
    for words, found in (
        ("ended early", [gap for gap in errors if gap.reason.startswith(ENDED_EARLY)]),
        ("ended in an error", [gap for gap in errors if not gap.reason.startswith(ENDED_EARLY)]),
        ("not run", [gap for gap in gaps if gap.verdict == "missing"]),
    ):
        if found:
            yield _reason(f"{counted(len(found), 'case')} {words}", [gap.dir for gap in found])


def _untried(question: Question, gaps: Sequence[Gap]) -> Iterator[Reason]:
    """Of the catalogue, what can't run here or finds no time is only not covered, as long as an upgrade did run."""
    verdicts = {gap.dir: gap.verdict for gap in gaps}
    # What ran on an origin can run on this machine, so it is the candidate that kept the case from running.
    runs_here = {
        case.scenario
        for case in question.cases
        if question.candidate.label not in case.builds and case.dir not in verdicts
    }
    unsupported = [case for case in question.cases if verdicts.get(case.dir) == "unsupported"]
    for words, cases in (
        (
            "--budget left out your",
            [case for case in question.cases if case.own and verdicts.get(case.dir) == "left-out"],
        ),
        ("this machine or driver can't run your", [case for case in unsupported if case.own]),
        (
            "only the candidate could not run the",
            [
                case
                for case in unsupported
                if not case.own and case.scenario in runs_here and question.candidate.label in case.builds
            ],
        ),
    ):
        if names := list(dict.fromkeys(case.scenario for case in cases)):
            yield _reason(f"{words} {_named('scenario', names)}", [case.dir for case in cases])
    for origin in question.origins:
        labels = (origin.label, question.candidate.label)
        both = [case for case in (*question.cases, *question.swept) if case.builds == labels]
        both = [case for case in both if verdicts.get(case.dir) != "skip"]
        upgrades = [case for case in both if case.order] or both
        if upgrades and all(verdicts.get(case.dir) in ("left-out", "unsupported") for case in upgrades):
            is_budget = any(verdicts[case.dir] == "left-out" for case in upgrades)
            why = "--budget left out every upgrade" if is_budget else "this machine or driver can run no upgrade"
            yield Reason(text=f"{why} from {origin.label}")


def _not_imported(question: Question) -> Iterator[Reason]:
    if names := [each.name for each in question.not_imported if not question.decisions.waives(each.name)]:
        yield Reason(text=f"{_named('', list(dict.fromkeys(names)))} of the site could not be imported")


def _why_nothing_was_tried(question: Question, rows: Sequence[Row], gaps: Sequence[Gap], results: Results) -> str:
    not_run, idle = {gap.dir for gap in gaps}, {row.scenario for row in rows if row.section == "no-job"}
    tried = [
        case
        for case in question.cases
        if question.candidate.label in case.builds and case.dir not in not_run and case.scenario not in idle
    ]
    # A CSI driver that refuses every volume still passes the scenarios that have no volume, which proves nothing.
    if any(case.mounts or not any(question.plugins) for case in tried):
        return ""
    if results.shard and not question.cases:
        return "this shard is empty"
    if idle:
        return "no job ran on the candidate"
    if any(question.plugins):
        return "no scenario that mounts a volume is meant for the candidate and this driver"
    return "no scenario ran on the candidate"


def _reason(text: str, cases: Sequence[str]) -> Reason:
    return Reason(text=text, cases=tuple(dict.fromkeys(cases)))


def _named(noun: str, names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    plural = "s" if noun and len(names) > 1 else ""
    return f"{noun}{plural} {', '.join(names[:_MOST_NAMES])}{more}".strip()
