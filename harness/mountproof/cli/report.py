"""`mountproof report`"""

from pathlib import Path
from typing import Any

import click

from mountproof.cli import options
from mountproof.cli.decisions import DecisionFlags, decision_options, show_qualification


@click.command("report", short_help="Merge results, and write their reports.")
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="DIR...")
@options.out_option
@options.exit_status_options
@decision_options
def command(folders: tuple[Path, ...], out: Path | None, fail_on: tuple[str, ...], strict: bool, **flags: Any) -> int:
    """Merge the results of shards, or of any runs, into one folder with their cases' files and new reports.

    \b
      mountproof report shards/* --out results

    The exit status is that of one run of all the cases. It is 3 if a shard or a case is missing and nothing failed.
    For the shards of `qualify`, or with --accept, --waivers or --block-on, it is that of the qualification.
    """
    from mountproof.cli.display import Display
    from mountproof.qualify.changes import with_changes
    from mountproof.qualify.compare import compare
    from mountproof.qualify.model import write_qualification
    from mountproof.report import terminal
    from mountproof.results.folder import results_folder
    from mountproof.results.merge import merge, merged_question
    from mountproof.results.run import closing_status, read_results, with_gaps

    # The paths are resolved first, because making the new folder moves the link `latest`.
    runs = {source.resolve(): read_results(source) for source in folders}
    fail_on = with_gaps(fail_on, strict)
    decisions, question = options.take(DecisionFlags, flags).read(), merged_question(runs)
    if decisions and not question:
        raise click.UsageError("--accept, --waivers and --block-on are for the results of one `qualify`, or its shards")
    decides = decisions or any(results.shard for results in runs.values())
    with results_folder(out, fail_on, sources=runs) as folder:
        merge(runs, folder)
        if question and decides:
            question = question.model_copy(update={"decisions": decisions or question.decisions})
            qualification = with_changes(compare(question, folder.results), folder.path, folder.results)
            write_qualification(folder.path, qualification)
        elif question:
            folder.keep_qualification(*runs)
    results, display = folder.results, Display()
    for case in results.cases:
        display.show([terminal.headline(case), *terminal.details(case, None, folder.shown)])
    display.show(
        [*terminal.missing(results.missing), "", f"{terminal.summary(results.cases)}; results in {folder.shown}"]
    )
    display.show(terminal.repeats(results.cases))
    if question and decides:
        show_qualification(display, qualification, folder.shown)
        return 1 if any(case.failing_flag(fail_on) for case in results.cases) else qualification.exit_status
    return closing_status(results, fail_on)
