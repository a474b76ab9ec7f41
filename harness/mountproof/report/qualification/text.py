"""Shows a qualification in the terminal."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from mountproof.qualify.model import Qualification
from mountproof.report.qualification.brief import Brief, Group, whole_brief
from mountproof.report.qualification.document import Fact, Link, Part
from mountproof.report.qualification.outline import outline
from mountproof.results.folder import PAGE, RUNBOOK

MOST_LINES = 40
_WIDTH = 116
_MOST_OF_A_TEXT = 3


def brief_of(qualification: Qualification) -> Brief:
    """The answer in every format is the longest form of it that fits on one screen."""
    whole = whole_brief(qualification)
    return next(each for each in chain([whole], whole.shorter()) if len(list(_lines(each, Path()))) <= MOST_LINES)


def summary(qualification: Qualification, folder: Path) -> list[str]:
    return list(_lines(brief_of(qualification), folder))


def _lines(brief: Brief, folder: Path) -> Iterator[str]:
    yield from (_one_line(f"{brief.decision}  {brief.scope}"), "", *_wrapped(brief.lead, 0, 0))
    for group in brief.groups:
        yield from _group(group)
    if brief.steps:
        yield from ("", f"Do this ({RUNBOOK} has every command)")
    for number, step in enumerate(brief.steps, 1):
        yield from _wrapped(f"{number}. {step}", 2, 5, most=6)
    yield from ("", _one_line(f"Not covered: {brief.uncovered}."), _one_line(f"Report: {folder / PAGE}"))
    yield _one_line(brief.verdict)


def _group(group: Group) -> Iterator[str]:
    more = [f"and {group.more} more"] * bool(group.more)
    if group.detail == "name":
        names = [f"{each.name} ({each.harm})" if each.harm else each.name for each in group.points]
        yield from _wrapped(f"{group.heading}: {', '.join([*names, *more])}.", 0, 2, most=_MOST_OF_A_TEXT)
        return
    yield from filter(None, [group.heading])
    for point in group.points:
        row = _one_line("  ".join(filter(None, (point.name, point.harm, point.jobs))))
        has_room = len(f"  {row}  {point.case or ''}") <= _WIDTH or group.detail == "row"
        yield f"  {row}  {point.case}" if point.case and has_room else f"  {row}"
        yield from _wrapped(point.text, 6, 6, most=_MOST_OF_A_TEXT) if group.detail == "text" else ()
        yield from [f"      {point.case}"] if point.case and not has_room else ()
    yield from (f"  {each}, which the report lists" for each in more)


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def details(qualification: Qualification, folder: Path) -> Iterator[str]:
    """All that stands behind the answer."""
    for part in outline(qualification):
        yield from ("", *_part(part, folder))


def _part(part: Part, folder: Path) -> Iterator[str]:
    yield part.title
    for fact in part.facts:
        yield from _fact(fact, 2, folder)
    for entry in part.entries:
        yield from _wrapped(f"{entry.name}: {entry.text}".removesuffix(": "), 2, 4)
        for fact in entry.facts:
            yield from _fact(fact, 6, folder)
        yield from _wrapped(entry.url or "", 6, 8)
        yield from _links(entry.links, 6, folder)


def _fact(fact: Fact, indent: int, folder: Path) -> Iterator[str]:
    yield from _wrapped(str(fact), indent, indent + 2)
    yield from _links(fact.links, indent + 4, folder)


def _links(links: Iterable[Link], indent: int, folder: Path) -> Iterator[str]:
    yield from (f"{' ' * indent}{link.words}: {folder / link.case}" for link in links)


def _wrapped(text: str, first: int, rest: int, most: int | None = None) -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=" " * first,
        subsequent_indent=" " * rest,
        break_long_words=False,
        break_on_hyphens=False,
        max_lines=most,
        placeholder=" ...",
    )
