"""The evidence behind an answer. The terminal, `summary.md` and the HTML report all show this one outline."""

from collections.abc import Sequence
from dataclasses import dataclass

from mountproof.scenario.rules import Harm


@dataclass(frozen=True)
class Link:
    words: str
    case: str
    """The folder of the case behind a statement."""


@dataclass(frozen=True)
class Fact:
    """One statement. Its text may have `code` in backticks."""

    label: str
    text: str
    links: Sequence[Link] = ()
    harm: Harm | None = None

    def __str__(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text


@dataclass(frozen=True)
class Entry:
    """One bug, or one finding that no known bug explains."""

    name: str
    text: str
    facts: Sequence[Fact]
    url: str | None = None
    harm: Harm | None = None
    links: Sequence[Link] = ()


@dataclass(frozen=True)
class Part:
    key: str
    heading: str
    facts: Sequence[Fact] = ()
    entries: Sequence[Entry] = ()
    count: int | None = None
    is_folded: bool = False
    """Whether a page shows only its heading at first."""

    @property
    def title(self) -> str:
        return self.heading if self.count is None else f"{self.heading}: {self.count or 'none'}"


def cited(parts: Sequence[Part]) -> set[str]:
    """The folders of the cases that any statement links to."""
    entries = [entry for part in parts for entry in part.entries]
    facts = [*(fact for part in parts for fact in part.facts), *(fact for each in entries for fact in each.facts)]
    return {link.case for links in (*(e.links for e in entries), *(f.links for f in facts)) for link in links}
