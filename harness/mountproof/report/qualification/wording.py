"""Puts a qualification into words, for both the terminal and the HTML report."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mountproof.plural import counted
from mountproof.report.diff import runs as diff
from mountproof.report.qualification.model import Binary, Gap, Item, Orders, Qualification, Section
from mountproof.scenario.needs import NOT_FOR_THE_DRIVER
from mountproof.scenario.rules import HARM_MEANINGS

HEADINGS: dict[Section, str] = {
    "new-failure": "New failures",
    "brings": "Known bugs that this upgrade brings",
    "damage": "Damage that upgrading does to running jobs",
    "fails-on-both": "Scenarios that fail on both sides with no known bug, and so can't qualify anything",
    "never-ran": "Scenarios whose job never ran, and so can't qualify anything",
    "no-job": "Scenarios in which no job ran",
    "undecided": "Could not be compared",
    "fixes": "Bugs that it fixes",
    "stays": "Bugs that stay",
    "not-seen": "Listed for the candidate, and not seen",
}
ALWAYS_SHOWN = ("new-failure", "brings", "fixes", "stays")
PLUGIN = "The CSI plugin was mountproof's fake one, so this tells of Nomad and not of your storage driver."
_WIDTH = 116
_MOST_GAPS = 8


def title(qualification: Qualification) -> str:
    question = qualification.question
    return f"{question.candidate.label} from {', '.join(origin.label for origin in question.origins)}"


def outcome(qualification: Qualification) -> str:
    return {0: "QUALIFIED", 1: "NOT QUALIFIED"}.get(qualification.exit_status, "INCONCLUSIVE")


def grounds(qualification: Qualification) -> str:
    """Give the reasons for the outcome."""
    gaps = Counter(gap.verdict for gap in qualification.gaps)
    counts = (
        (len(qualification.having("new-failure")), "new failure", ""),
        (len(qualification.having("brings")), "known bug", " brought"),
        (len(qualification.having("damage")), "kind", " of damage to running jobs"),
        (len(qualification.having("fails-on-both")), "scenario", " failed on both sides"),
        (len(qualification.having("never-ran")), "scenario", " whose job never ran"),
        (gaps["unsupported"], "case", " unsupported here"),
        (gaps["error"], "case", " ended in an error"),
        (gaps["missing"], "case", " not run"),
    )
    if qualification.exit_status == 2:
        if qualification.having("no-job"):
            return "no job ran on the candidate"
        if any(qualification.question.plugins):
            return "no scenario that mounts a volume is meant for the candidate and this driver"
        return "no scenario is meant for the candidate"
    reasons = [counted(number, noun) + rest for number, noun, rest in counts if number]
    return ", ".join(reasons) or "no new failure, and no known bug brought"


def scope(qualification: Qualification) -> str:
    """Say how many scenarios and cases the qualification rests on."""
    question = qualification.question
    skipped = sum(gap.verdict == "skip" for gap in qualification.gaps)
    parts = [counted(len({case.scenario for case in question.cases}), "scenario"), counted(len(question.cases), "case")]
    if question.swept:
        parts.append(f"{len(question.swept)} more in sweeps")
    if skipped:
        parts.append(f"{skipped} skipped")
    if question.untried:
        parts.append(f"not tried from {' or '.join(question.untried)}")
    if question.profile:
        parts.append(f"profile {question.profile}")
    return ", ".join(parts)


def plugin(qualification: Qualification) -> str:
    plugins = qualification.question.plugins
    if not any(plugins):
        return PLUGIN
    names = [f"`{command}`" if command else "mountproof's fake one" for command in plugins]
    if len(names) == 1:
        return f"The CSI plugin was {names[0]}."
    return f"The CSI plugin was {' or '.join(names)}, as each scenario says."


def left_out(qualification: Qualification) -> dict[str, str]:
    """Map each scenario that does not suit the user's CSI driver to the reason."""
    scenarios = {case.dir: case.scenario for case in (*qualification.question.cases, *qualification.question.swept)}
    gaps = [gap for gap in qualification.gaps if gap.reason.startswith(NOT_FOR_THE_DRIVER)]
    return {scenarios[gap.dir]: gap.reason.removeprefix(NOT_FOR_THE_DRIVER) for gap in gaps}


def provenance(binary: Binary) -> str:
    return f"the file {binary.spec}" if binary.source == "path" else binary.source


def remarks(item: Item, qualification: Qualification) -> list[str]:
    origins = [origin.label for origin in qualification.question.origins]
    some = [origin for origin in origins if origin in item.origins]
    lines = [*item.notes, *(f"this resembles the known bug {each.url or each.id}" for each in item.resembles)]
    if item.obstacle == "fails-on-both":
        lines.append("mend the scenario, or list the bug under its `known_bugs` to accept it")
    return lines if some == origins else [f"only from {', '.join(some)}", *lines]


def untried(qualification: Qualification) -> list[str]:
    return [f"from {minor}: not tried, since no release of it can be had" for minor in qualification.question.untried]


def advice(orders: Orders) -> str:
    if orders.unfinished:
        return f"can't tell, since {counted(orders.unfinished, 'upgrade scenario')} did not finish in both orders"
    if orders.safer:
        caveat = ", though Nomad supports only server-first" if orders.safer == "client-first" else ""
        return f"{orders.safer} is safer{caveat}"
    if orders.only:
        return "each order has trouble of its own"
    if orders.compared:
        return f"neither order is safer, in {counted(orders.compared, 'upgrade scenario')}"
    return "can't tell, since no upgrade scenario ran"


def unfinished(qualification: Qualification) -> list[Gap]:
    return [gap for gap in qualification.gaps if gap.verdict != "skip"]


def _wrapped(text: str, first: str, rest: str) -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
    )


def _item(item: Item, qualification: Qualification, folder: Path) -> Iterator[str]:
    name = item.name if item.bug or not item.harm else f"{item.name} (no known bug)"
    yield from _wrapped(f"{name}: {' '.join(item.symptoms)}".removesuffix(": "), "  ", "    ")
    lines = remarks(item, qualification)
    if item.blocks:
        if item.harm:
            lines = [f"{HARM_MEANINGS[item.harm]}: {', '.join(item.rules)}", *lines]
        if item.url:
            lines.append(item.url)
        lines.append(f"files: {folder / item.cases[0]}")
    for line in lines:
        yield from _wrapped(line, "      ", "        ")


def summary(qualification: Qualification, folder: Path) -> Iterator[str]:
    """Yield the lines that end the output of `qualify`."""
    yield f"Qualification of {title(qualification)}"
    for section, heading in HEADINGS.items():
        items = qualification.having(section)
        if items or section in ALWAYS_SHOWN:
            yield from ("", f"{heading}: {len(items) or 'none'}")
            for item in items:
                yield from _item(item, qualification, folder)
    for changes in qualification.changes:
        yield from ("", *diff.lines(changes))
    yield from ("", "Order")
    for orders in qualification.orders:
        yield f"  from {orders.origin}: {advice(orders)}"
        for order, found in orders.only.items():
            yield from _wrapped(f"only {order}: {'; '.join(found)}", "      ", "        ")
    yield from (f"  {line}" for line in untried(qualification))
    if gaps := unfinished(qualification):
        yield from ("", f"Cases that did not finish: {len(gaps)}")
        yield from (f"  {gap.verdict}  {gap.dir}: {gap.reason}" for gap in gaps[:_MOST_GAPS])
        if len(gaps) > _MOST_GAPS:
            yield f"  and {len(gaps) - _MOST_GAPS} more"
    if scenarios := left_out(qualification):
        yield from ("", f"Scenarios that are not for this driver: {len(scenarios)}")
        for scenario, reason in scenarios.items():
            yield from _wrapped(f"{scenario}: {reason}", "  ", "    ")
    yield from ("", "Binaries")
    question = qualification.question
    for binary in (question.candidate, *question.origins):
        yield f"  {binary.label}  from {provenance(binary)}, SHA-256 {binary.sha256}"
    yield from (f"  {plugin(qualification)}", "", f"Report: {folder / 'report.html'}", "")
    yield f"{outcome(qualification)}  {title(qualification)}: {grounds(qualification)} ({scope(qualification)})"
