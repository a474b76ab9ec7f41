"""Prints docs/reference/track-record.md from real results: python tools/track_record.py RESULTS_DIR..."""

import os
import platform
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import click

from mountproof.errors import BadInput
from mountproof.report.html.grid import Cell, GridRow, make_grid
from mountproof.report.terminal import summary
from mountproof.report.text import printable
from mountproof.results.case import Bug, CaseResult
from mountproof.results.run import read_results
from mountproof.scenario.load import catalogue, find_scenarios

INTRODUCTION = """\
This page shows on which releases a real run of the catalogue reproduced each bug. `make track-record` runs the
catalogue on conda-forge's releases and writes the page. To add releases that conda-forge lacks, run the catalogue on
their binaries, and give those results to `tools/track_record.py` too. [Known bugs](bugs.md) describes each."""

LEGEND = """\
| Cell | Meaning |
|---|---|
| **bug** | This bug showed, and the verdict was `known-bug`. An order is named if the bug showed in no other order |
| pass | The scenario had no finding |
| other | Only another of the scenario's known bugs showed |
| skip | The scenario is not meant for these versions |
| empty | The case was not run. Only an upgrade scenario runs across two releases |

Any other verdict is given by name. In a column for a single release, an upgrade scenario restarts the agents without
changing their version."""


@dataclass(frozen=True)
class BugInScenario:
    """One bug in one scenario."""

    bug: Bug
    row: GridRow

    @property
    def reproduced(self) -> bool:
        return any(_shows(case, self.bug) for cell in self.row.cells for case in cell.cases)


def latest_cases(folders: Iterable[Path]) -> tuple[list[CaseResult], list[str]]:
    """Each case's result from the last folder that has one, and the cases that were to run and have no result."""
    cases = {}
    missing: list[str] = []
    for results in map(read_results, folders):
        missing += results.missing
        for case in results.cases:
            cases[case.scenario, case.order, case.versions, tuple(build.role for build in case.builds)] = case
    return list(cases.values()), sorted(set(missing) - {case.dir for case in cases.values()})


def _shows(case: CaseResult, bug: Bug) -> bool:
    return any(each.id == bug.id for each in case.known_bugs)


def _text(text: str) -> str:
    """Backticks are kept, since descriptions use them for code."""
    parts = re.split(r"(`[^`]+`)", " ".join(printable(text).split()))
    marks = (r"[\\`*_\[\]<>&|~]", r"\|")
    return "".join(re.sub(marks[index % 2], r"\\\g<0>", part) for index, part in enumerate(parts))


def _link(bug: Bug) -> str:
    return f"[{_text(bug.id)}]({quote(bug.url, safe=':/?#&=%+@,;')})" if bug.url else _text(bug.id)


def _scenario(name: str, files: dict[str, Path]) -> str:
    if name not in files:
        return _text(name)
    below = files[name].as_posix().rpartition("/scenarios/")[2]
    return f"[{_text(name)}](../../scenarios/{quote(below)})"


def _word(case: CaseResult, bug: Bug | None) -> str:
    if case.verdict == "known-bug":
        return "**bug**" if bug and _shows(case, bug) else "other"
    return case.verdict if case.verdict in ("pass", "skip") else f"**{case.verdict.upper()}**"


def _cell(cell: Cell, bug: Bug | None) -> str:
    words = [_word(case, bug) for case in cell.cases]
    if len(set(words)) <= 1:
        return "".join(words[:1])
    pairs = zip(words, cell.cases, strict=True)
    return ", ".join(f"{word} {case.order}" for word, case in pairs if word != "pass")


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def _bug_order(bug: Bug) -> tuple[bool, str]:
    """Bugs with an upstream report come first, by number, and the others follow by name."""
    return not bug.url, bug.id.zfill(8) if bug.url else bug.id


def _entries(rows: Sequence[GridRow], listed: dict[str, list[Bug]]) -> list[BugInScenario]:
    """The catalogue's entries are added to those in the results, so that one which never shows is not hidden."""
    entries = []
    for row in rows:
        met = [bug for cell in row.cells for case in cell.cases for bug in (*case.known_bugs, *case.not_seen)]
        bugs = {bug.id: bug for bug in [*met, *reversed(listed.get(row.scenario, []))]}
        entries += [BugInScenario(bug, row) for bug in bugs.values()]
    return sorted(entries, key=lambda each: _bug_order(each.bug))


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.+)$", cpuinfo.read_text() if cpuinfo.exists() else "", re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = ".".join(platform.release().split(".")[:2])
    processor = model[1] if model else platform.machine()
    return f"{os.cpu_count()} cores ({processor}), {memory:.0f} GiB of memory, {platform.system()} {kernel}"


def page(cases: Sequence[CaseResult], missing: Sequence[str]) -> Iterator[str]:
    """The paragraphs of the page."""
    scenarios, paths = find_scenarios([]), catalogue()
    files = {each.scenario.name: paths[each.argument] for each in scenarios}
    listed = {each.scenario.name: [Bug.of(bug) for bug in each.scenario.known_bugs] for each in scenarios}
    grid = make_grid(cases)
    rows = sorted(grid.rows, key=lambda row: row.scenario)
    columns = [_text(column.label) for column in grid.columns]
    entries = _entries(rows, listed)

    yield "# Track record"
    yield INTRODUCTION
    yield f"{summary(cases)}."
    if unseen := {entry.bug.id for entry in entries} - {entry.bug.id for entry in entries if entry.reproduced}:
        yield f"Listed, and not seen: {', '.join(map(_text, sorted(unseen)))}."
    if absent := [*sorted(listed.keys() - {row.scenario for row in rows}), *missing]:
        yield f"Not run: {', '.join(map(_text, absent))}."

    yield "## Verdicts"
    yield _table(
        ["Bug", "Scenario", *columns],
        (
            [_link(e.bug), _scenario(e.row.scenario, files), *(_cell(cell, e.bug) for cell in e.row.cells)]
            for e in entries
        ),
    )
    yield LEGEND
    if clean := [row for row in rows if all(entry.row is not row for entry in entries)]:
        yield "## Scenarios with no known bug"
        yield _table(
            ["Scenario", *columns],
            ([_scenario(row.scenario, files), *(_cell(cell, None) for cell in row.cells)] for row in clean),
        )

    yield "## Method"
    yield "\n".join(f"    {command}" for command in _commands(cases))
    sources = sorted({build.source for case in cases for build in case.builds})
    backends = sorted({case.backend for case in cases if case.backend})
    minutes = sum(case.seconds for case in cases) / 60
    yield (
        f"- Binaries: {_text(', '.join(sources))}. Plugin: the fake one. Backend: {_text(', '.join(backends))}.\n"
        f"- Hardware: {hardware()}.\n"
        f"- The times of the cases add up to {minutes:.0f} minutes. Several cases run at once.\n"
        "- Where the results hold a case more than once, its last result counts."
    )


def _commands(cases: Sequence[CaseResult]) -> list[str]:
    """The `mountproof run` commands that produce these cases."""
    alone, others = [], []
    for column in make_grid(cases).columns:
        if column.label.startswith("server "):
            others.append("--" + column.label.replace(", ", " --"))
        elif len(path := column.label.split(" → ")) > 1:
            others.append(" ".join([f"--from {path[0]}", *(f"--via {via}" for via in path[1:-1]), f"--to {path[-1]}"]))
        else:
            alone.append(f"--nomad {column.label}")
    return [printable(f"mountproof run {flags}") for flags in [" ".join(alone), *others] if flags]


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="RESULTS_DIR...", type=click.Path(path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    """Print the track record. Run it on the machine that made the results, since it names this machine's hardware."""
    try:
        cases, missing = latest_cases(folders)
        if not cases:
            raise BadInput("these results have no case in them")
        text = "\n\n".join(page(cases, missing))
    except BadInput as error:
        click.echo(printable(str(error)), err=True)
        sys.exit(2)
    sys.stdout.buffer.write(f"{text}\n".encode())


if __name__ == "__main__":
    main()
