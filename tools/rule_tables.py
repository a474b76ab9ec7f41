"""Writes the tables of rules in docs/reference/checks.md from the code: python -m tools.rule_tables"""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from mountproof.scenario.rules import AT_ONCE, HARM_MEANINGS, RULES, SEEN_TWICE, Harm, Rule

PAGE = Path(__file__).parent.parent / "docs" / "reference" / "checks.md"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in (heads, *rows)]
    return "".join([lines[0], "|---" * len(heads) + "|\n", *lines[1:]])


def _grace_period(rule: Rule) -> str:
    if rule.grace is AT_ONCE:
        return "None"
    return "Two observations" if rule.grace == SEEN_TWICE else f"{rule.grace:g} s"


def _cells(rule: Rule) -> list[str]:
    return [f"`{rule.id}`", rule.broken_when, f"`{rule.harm}`", _grace_period(rule)]


def tables() -> dict[str, str]:
    """Each table, by the name that its markers have in the page."""
    heads = ["Rule", "What breaks it", "Harm", "Grace period"]
    protocol = [rule for rule in RULES.values() if rule.check == "protocol"]
    expectation = [rule for rule in RULES.values() if rule.check == "expectation"]
    others = [rule for rule in RULES.values() if rule not in protocol + expectation]
    harms = [[f"`{harm}`", HARM_MEANINGS[harm][0].upper() + HARM_MEANINGS[harm][1:]] for harm in get_args(Harm)]
    return {
        "rules": _table(heads, map(_cells, others)),
        "protocol": _table(
            [*heads, "Section of the specification", "Level"],
            ([*_cells(rule), rule.section or "", rule.level.upper()] for rule in protocol),
        ),
        "expectation": _table(heads, map(_cells, expectation)),
        "harms": _table(["Harm", "Meaning"], harms),
    }


def with_current_tables(page: str) -> str:
    """The page, with the text between each pair of markers replaced by its table."""
    for name, table in tables().items():
        begin, end = f"<!-- begin {name}: written by tools/rule_tables.py -->", f"<!-- end {name} -->"
        found = re.search(f"{re.escape(begin)}(.*?){re.escape(end)}", page, re.DOTALL)
        if found is None:
            raise ValueError(f"the page needs the line {begin} and, after it, the line {end}")
        page = f"{page[: found.start(1)]}\n\n{table}\n{page[found.end(1) :]}"
    return page


if __name__ == "__main__":
    try:
        PAGE.write_text(with_current_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
    except ValueError as error:
        sys.exit(f"{PAGE}: {error}")
