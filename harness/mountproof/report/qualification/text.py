"""Shows a qualification in the terminal, where the last screen is the one that is read. So the answer comes last."""

import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from mountproof.qualify.model import Qualification
from mountproof.report.qualification import wording
from mountproof.report.qualification.document import Fact, Link, Part
from mountproof.report.qualification.outline import outline
from mountproof.results.folder import PAGE

_WIDTH = 116


def summary(qualification: Qualification, folder: Path) -> Iterator[str]:
    """Yield the lines that end the output of `qualify`."""
    document = outline(qualification)
    yield f"Qualification of {wording.title(qualification)}"
    for part in (*document.evidence, *document.answer):
        yield from ("", *_part(part, folder))
    yield from ("", f"Report: {folder / PAGE}", "", wording.verdict(qualification))


def _part(part: Part, folder: Path) -> Iterator[str]:
    yield part.title
    for fact in part.facts:
        yield from _fact(fact, 2, folder)
    for entry in part.entries:
        yield from _wrapped(f"{entry.name}: {entry.text}".removesuffix(": "), 2)
        for fact in entry.facts:
            yield from _fact(fact, 6, folder)
        yield from _wrapped(entry.url or "", 6)
        yield from _links(entry.links, 6, folder)


def _fact(fact: Fact, indent: int, folder: Path) -> Iterator[str]:
    yield from _wrapped(str(fact), indent)
    yield from _links(fact.links, indent + 4, folder)


def _links(links: Iterable[Link], indent: int, folder: Path) -> Iterator[str]:
    yield from (f"{' ' * indent}{link.words}: {folder / link.case}" for link in links)


def _wrapped(text: str, indent: int) -> list[str]:
    first, rest = " " * indent, " " * (indent + 2)
    return textwrap.wrap(
        text, _WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
    )
