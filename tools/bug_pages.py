"""Writes docs/reference/bugs.md and the README's count from the catalogue: python -m tools.bug_pages"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from mountproof.bugs.index import Count, facts_of, worst_first
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.rules import HARM_MEANINGS

ROOT = Path(__file__).parent.parent
PAGE, README = ROOT / "docs/reference/bugs.md", ROOT / "README.md"
INTRODUCTION = """\
# Known bugs

`mountproof bugs` prints what this page has, and `python -m tools.bug_pages` writes the page from
[bugs.toml](../../scenarios/bugs.toml). The [track record](track-record.md) shows on which releases each bug was seen.

{count}

Bugs that one fix ends count as one, and keep their IDs. A cause is *confirmed* if, with that one fix in a build of the
release, the bug's scenarios pass with `--expect-fixed`. Those fixes are trials, and have not had Nomad's own tests. A
related report describes a similar problem, and may have another cause. A model read the source and compared the
reports."""


def _paragraphs() -> Iterator[str]:
    yield INTRODUCTION.format(count=Count.of_the_catalogue())
    for harm, names in groupby(worst_first(), lambda name: catalogue_bugs()[name].harm):
        yield f"## {HARM_MEANINGS[harm][0].upper()}{HARM_MEANINGS[harm][1:]}"
        for name in names:
            yield f"### {name}"
            facts = ((label, re.sub(r"https://\S+/(\d+)", r"[\1](\g<0>)", text)) for label, text in facts_of(name))
            yield "\n".join(f"- **{label}:** {_escaped(text)}" for label, text in facts if label != "Harm")


def _escaped(text: str) -> str:
    """Outside of code, a range such as `<1.10` or `==1.3.*` must not be read as markup."""
    parts = re.split(r"(`[^`]+`)", text)
    return "".join(part if index % 2 else re.sub(r"[<*]", r"\\\g<0>", part) for index, part in enumerate(parts))


def pages() -> dict[Path, str]:
    count = f"<!-- begin count -->\n{Count.of_the_catalogue()}\n<!-- end count -->"
    readme = re.sub(r"(?s)<!-- begin count -->.*<!-- end count -->", count, README.read_text(encoding="utf-8"))
    return {PAGE: "\n\n".join(_paragraphs()) + "\n", README: readme}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
