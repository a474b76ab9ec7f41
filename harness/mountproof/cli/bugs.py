"""`mountproof bugs`"""

import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, get_args

import click

from mountproof.cli import options
from mountproof.errors import BadInput, HarnessError
from mountproof.scenario.rules import HARM_MEANINGS, Harm

_WIDTH = 110


@click.command("bugs", short_help="List, search and report Nomad's known bugs.")
@click.argument("words", nargs=-1, metavar="[ID | WORDS... | CASE_DIR]")
@click.option(
    "--nomad",
    "--release",
    "release",
    metavar="RELEASE",
    help="Take only the bugs of this release. With --report, run this build.",
)
@click.option("--harm", type=click.Choice(get_args(Harm)), help="Take only the bugs with this harm.")
@click.option(
    "--report",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write the draft of an upstream issue into this new folder. For a bug, its scenario is run first.",
)
@options.machine_options
def command(words: tuple[str, ...], release: str | None, harm: str | None, report: Path | None, **flags: Any) -> int:
    """List the known bugs, show one by its ID, or find those that fit some words or a pasted error message.

    \b
      mountproof bugs --nomad 1.9.7 --harm data
      mountproof bugs 'Unexpected response code: 500 (Unknown allocation)'
      mountproof bugs 25813 --report draft
      mountproof bugs mountproof-results/latest/mine/1.11.3 --report draft

    The exit status is 1 if no bug fits, 2 for bad input, and 3 if the bug did not show for a report.
    """
    from mountproof.bugs import index
    from mountproof.cli.display import Display
    from mountproof.scenario.bugs import catalogue_bugs

    bugs, display, query = catalogue_bugs(), Display(), " ".join(words).strip()
    name = query.removeprefix("#").partition("/")[0] if query.removeprefix("#").partition("/")[0] in bugs else None
    if report:
        _report(name, query, report, release, flags)
        display.answer([f"Wrote {report / 'issue.md'}. Read it before you paste it; nothing has been sent."])
        return 0
    names = [name] if name else index.matching(query) if query else index.worst_first()
    names = [each for each in names if harm in (None, bugs[each].harm) and _has(release, each)]
    if not names:
        display.answer(["No known bug fits. `mountproof bugs` lists them all."])
        return 1
    display.answer(_one(names[0]) if query and not names[1:] else _several(names))
    display.answer(
        [] if query or release or harm else ["", *textwrap.wrap(str(index.Count.of_the_catalogue()), _WIDTH)]
    )
    return 0


def _has(release: str | None, name: str) -> bool:
    from mountproof.bugs.catalogue import release_meets

    try:
        return release is None or release_meets(name, release)
    except ValueError as error:
        raise BadInput(f"--nomad: {error}") from None


def _one(name: str) -> Iterator[str]:
    from mountproof.bugs.index import facts_of

    yield name
    for label, text in facts_of(name):
        if label == "Reproduce":
            yield f"  {label}: {text.strip('`')}"
        else:
            yield textwrap.fill(
                f"{label}: {text}",
                _WIDTH,
                initial_indent="  ",
                subsequent_indent="    ",
                break_on_hyphens=False,
                break_long_words=False,
            )


def _several(names: Sequence[str]) -> Iterator[str]:
    from mountproof.bugs.index import releases_of
    from mountproof.scenario.bugs import catalogue_bugs

    bugs = catalogue_bugs()
    for harm, group in groupby(names, lambda name: bugs[name].harm):
        yield f"{harm}: {HARM_MEANINGS[harm]}"
        for name in group:
            bug = bugs[name]
            notes = [bug.kind] * (bug.kind != "bug") + [f"one with {bug.same_cause_as}"] * bool(bug.same_cause_as)
            yield f"  {name}  {releases_of(name)}" + "".join(f"  ({each})" for each in notes)
            yield f"      {textwrap.shorten(bug.symptoms, _WIDTH - 6, placeholder=' ...')}"


def _report(name: str | None, query: str, out: Path, build: str | None, flags: dict[str, Any]) -> None:
    from mountproof.bugs.index import reproduction
    from mountproof.cli.display import Display
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.draft.issue import check_folder, write_draft
    from mountproof.history.file import NAME
    from mountproof.results.verdict import conclude
    from mountproof.runner.case import run_case

    check_folder(out)
    if name is None:
        if not query or not (Path(query) / NAME).is_file():
            raise BadInput(f"--report needs the ID of a bug, or the folder of a case, which has a {NAME}")
        return write_draft(Path(query), out)
    if not (arguments := reproduction(name)):
        raise BadInput(f"no scenario shows {name} on a release that has been run; give the folder of a case that does")
    given = dict(zip(arguments[1::2], arguments[2::2], strict=True))
    if "--nomad" in given:
        versions = options.VersionFlags(
            nomad=[build or given["--nomad"]], orders=list(filter(None, [given.get("--order")]))
        )
    else:
        versions = options.VersionFlags(
            old=given["--from"], new=build or given["--to"], orders=list(filter(None, [given.get("--order")]))
        )
    with (
        open_session(options.take(MachineFlags, flags), display=Display(stderr=True)) as session,
        tempfile.TemporaryDirectory() as folder,
    ):
        case = session.cases(options.load(arguments[:1]), versions.select(session.target))[0]
        if case.skip:
            raise BadInput(f"{arguments[0]} is not for {case.plan.describe_versions()}: {case.skip}")
        session.backend.prepare(case.builds)
        session.display.note(f"running {arguments[0]} on {case.plan.describe_versions()}")
        judgement = conclude(run_case(case, session.backend, Path(folder), session.settings))
        if not any(each.entry and each.entry.name == name for each in judgement.findings):
            raise HarnessError(
                f"{name} did not show this time: {judgement.reason or 'the verdict was ' + judgement.verdict}"
            )
        return write_draft(Path(folder) / case.dir, out, name)
