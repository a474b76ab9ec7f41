"""Writes `summary.md` for GitHub's job summary. It shows a run on one page, with the worst verdicts first."""

import html
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from mountproof.qualify.model import Qualification
from mountproof.report import sweep_summary, terminal
from mountproof.report.qualification.document import Fact, Link, Part
from mountproof.report.qualification.outline import outline
from mountproof.report.qualification.text import brief_of
from mountproof.report.terminal import saved_details
from mountproof.report.text import CODE, printable
from mountproof.results.case import WORST_FIRST, Bug, CaseResult
from mountproof.results.folder import RUNBOOK, SUMMARY
from mountproof.results.run import NAME as RESULTS
from mountproof.results.run import Results

MAX_BYTES = 900_000
"""GitHub drops a summary of over 1 MiB."""

_MAX_DETAILS = 10_000
_MAX_NOTE = 200
_MAX_GAPS = 3

_FOLDED = ("pass", "skip")
# These characters mean something to Markdown, or start GitHub's mentions, references, formulas, emoji and links.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#!$@]|:(?=\S)|(?<=www)\.")


def write_summary(
    folder: Path, results: Results, fail_on: Collection[str] = (), qualification: Qualification | None = None
) -> None:
    blocks, size = [], 0
    for block in _blocks(folder, results, fail_on, qualification):
        size += len(block.encode())
        if size > MAX_BYTES:
            blocks.append(f"\nThe rest does not fit here. It is in `{RESULTS}`.\n")
            break
        blocks.append(block)
    (folder / SUMMARY).write_text("".join(blocks), encoding="utf-8")


def _blocks(
    folder: Path, results: Results, fail_on: Collection[str], qualification: Qualification | None
) -> Iterator[str]:
    shard = f", shard {results.shard.index} of {results.shard.count}" if results.shard else ""
    yield f"## mountproof{shard}\n\n"
    if qualification:
        yield from _qualification(qualification)
    yield f"{terminal.summary(results.cases)}\n"
    if results.missing:
        yield f"\n**{terminal.count_missing(results.missing)}:**\n\n"
        yield from (f"- {as_text(missing)}\n" for missing in results.missing)
    if results.left_out:
        yield f"\n{as_text(' '.join(sweep_summary.left_out(results)))}\n"
    if variation_summary := terminal.variation_summary(results.cases):
        yield f"\n**{variation_summary.capitalize()}.**\n\n"
        for each in results.varying:
            yield f"- {as_text(each.scenario)}, {as_text(each.label)}: {terminal.describe_variation(each)}\n"
    cases = sorted(results.cases, key=lambda case: WORST_FIRST.index(case.verdict))
    folded = [case for case in cases if _is_folded(case, fail_on)]
    yield from _table([case for case in cases if not _is_folded(case, fail_on)], fail_on)
    for case in cases:
        if case.verdict in ("fail", "error", "unexpected-pass"):
            yield f"\n### {case.verdict}: {as_text(case.scenario)}, {as_text(case.title)}\n\n"
            yield _code(saved_details(folder, case))
    if folded:
        yield f"\n<details><summary>{terminal.summary(folded)}</summary>\n"
        yield from _table(folded, fail_on)
        yield "\n</details>\n"


def _qualification(qualification: Qualification) -> Iterator[str]:
    brief = brief_of(qualification)
    yield f"**{brief.decision}** {_prose(brief.scope)}\n\n{_prose(brief.lead)}\n"
    for group in brief.groups:
        yield f"\n{_prose(group.heading)}:\n\n" if group.heading else "\n"
        for point in group.points:
            row = ", ".join(filter(None, (point.harm, point.jobs)))
            case = _cases([Link("case", point.case)] if point.case else [])
            yield f"- **{as_text(point.name)}**{f' ({as_text(row)})' * bool(row)}: {_prose(point.text)}{case}\n"
        yield f"- and {group.more} more\n" * bool(group.more)
    yield f"\nDo this (`{RUNBOOK}` has every command):\n\n" * bool(brief.steps)
    yield from (f"{number}. {_prose(step)}\n" for number, step in enumerate(brief.steps, 1))
    yield f"\nNot covered: {_prose(brief.uncovered)}.\n\n**{_prose(brief.verdict)}**\n"
    for part in outline(qualification):
        yield f"\n<details><summary>{html.escape(printable(part.title))}</summary>\n\n{_part(part)}\n</details>\n"
    yield "\n### Cases\n\n"


def _part(part: Part) -> str:
    lines = [f"- {_fact(fact)}" for fact in part.facts]
    for entry in part.entries:
        lines.append(f"- **{_link(entry.name, entry.url)}**: {_prose(entry.text)}{_cases(entry.links)}")
        lines += [f"  - {_fact(fact)}" for fact in entry.facts]
    return "".join(f"{line}\n" for line in lines)


def _fact(fact: Fact) -> str:
    return (f"*{as_text(fact.label)}:* " if fact.label else "") + _prose(fact.text) + _cases(fact.links)


def _cases(links: Sequence[Link]) -> str:
    """A job summary is shown apart from the results, so it names a case's folder and does not link to it."""
    return "".join(f" ({link.words}: {as_text(link.case)})" for link in links)


def _prose(text: str) -> str:
    """Keep what stands in backticks as code, and make all the rest plain text."""
    pieces = CODE.split(" ".join(printable(text).split()))
    return "".join(f"`{each}`" if index % 2 else _MARKUP.sub(r"\\\g<0>", each) for index, each in enumerate(pieces))


def _is_folded(case: CaseResult, fail_on: Collection[str]) -> bool:
    return case.verdict in _FOLDED and not case.gaps and not case.failing_flag(fail_on)


def _table(cases: list[CaseResult], fail_on: Collection[str]) -> Iterator[str]:
    if cases:
        yield "\n| Verdict | Scenario | Builds | Time | Note |\n|---|---|---|--:|---|\n"
    for case in cases:
        is_failing = case.verdict in ("fail", "error") or case.failing_flag(fail_on)
        verdict = f"**{case.verdict}**" if is_failing else case.verdict
        note = "; ".join(filter(None, [_note(case), *(_shortened(f"gap: {gap}") for gap in case.gaps[:_MAX_GAPS])]))
        took = "" if case.verdict == "skip" else f"{case.seconds:.0f} s"
        yield f"| {verdict} | {as_text(case.scenario)} | {as_text(case.title)} | {took} | {note} |\n"


def _note(case: CaseResult) -> str:
    if case.verdict == "known-bug":
        return "; ".join(map(_bug, case.known_bugs))
    if case.verdict == "unexpected-pass":
        return "not seen: " + "; ".join(map(_bug, case.not_seen))
    return _shortened(terminal.short_reason(case))


def _shortened(reason: str) -> str:
    return as_text(reason) if len(reason) <= _MAX_NOTE else f"{as_text(reason[:_MAX_NOTE])}…"


def _bug(bug: Bug) -> str:
    return " ".join([_link(bug.id, bug.url), *map(as_text, terminal.about_bug(bug))])


def _link(name: str, url: str | None) -> str:
    if url and url.startswith(("https://", "http://")):
        return f"[{as_text(name)}]({quote(printable(url), safe=':/?#&=%+@,;')})"
    return as_text(name)


def as_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))


def _code(text: str) -> str:
    text = printable(text if len(text) <= _MAX_DETAILS else f"{text[:_MAX_DETAILS]}\n…")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}\n"


def templates_of(module: str) -> Environment:
    """The Markdown templates in the folder `templates` beside the module."""
    loader = PackageLoader(module.rpartition(".")[0])
    return Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
