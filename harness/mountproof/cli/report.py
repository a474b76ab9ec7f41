"""`mountproof report`"""

from pathlib import Path
from typing import Any

import click

from mountproof.cli import options
from mountproof.cli.decisions import DecisionFlags, answered_again, decision_options, show_qualification
from mountproof.errors import BadInput


@click.command("report", short_help="Merge results, and write their reports.")
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="DIR...")
@options.out_option
@options.exit_status_options
@decision_options
@click.option("--verbose", "-v", is_flag=True, help="For a qualification, also show its cases and all the evidence.")
def command(
    folders: tuple[Path, ...], out: Path | None, fail_on: tuple[str, ...], strict: bool, verbose: bool, **flags: Any
) -> int:
    """Merge the results of shards, or of any runs, into one folder with their cases' files and new reports.

    \b
      mountproof report shards/* --out results

    The exit status is that of one run of all the cases. It is 3 if a shard or a case is missing and nothing failed.
    For a qualification, or its shards, it is that of the qualification.
    """
    from mountproof.cli.display import Display
    from mountproof.qualify.answer import changes_in
    from mountproof.qualify.model import read_qualification, write_qualification
    from mountproof.qualify.question import merged_question
    from mountproof.report import terminal
    from mountproof.report.folder import results_folder
    from mountproof.results.merge import merge, require_one_run
    from mountproof.results.run import closing_status, read_results, with_gaps

    # The paths are resolved first, because making the new folder moves the link `latest`.
    runs = {source.resolve(): read_results(source) for source in folders}
    fail_on, decisions = with_gaps(fail_on, strict), options.take(DecisionFlags, flags).read()
    saved = {source: each for source in runs if (each := read_qualification(source))}
    if saved and len(runs) > 1 and not all(source in saved and results.shard for source, results in runs.items()):
        raise BadInput(f"{next(iter(saved))}: a qualification can be merged only from its own shards; report it alone")
    if decisions and not saved:
        raise click.UsageError(
            "--accept, --waivers, --upgrade and --block-on are for the results of one `qualify`, or its shards"
        )
    require_one_run(runs)
    question = merged_question({source: each.question for source, each in saved.items()}) if saved else None
    with results_folder(out, fail_on, sources=runs) as folder:
        merge(runs, folder)
        if question:
            first, *others = saved.values()
            changes = changes_in(folder.path, question, folder.results) if others else first.changes
            qualification = answered_again(question, folder.results, decisions, fail_on, changes)
            write_qualification(folder.path, qualification)
    results, display = folder.results, Display(is_brief=bool(question) and not verbose)
    for case in results.cases:
        display.show([terminal.headline(case), *terminal.details(case, None, folder.shown)])
    display.show(
        [*terminal.missing(results.missing), "", f"{terminal.summary(results.cases)}; results in {folder.shown}"]
    )
    display.show(terminal.repeats(results.cases))
    if question:
        show_qualification(display, qualification, folder.shown)
        return qualification.exit_status
    return closing_status(results, fail_on)
