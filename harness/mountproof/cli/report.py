"""`mountproof report`"""

from pathlib import Path

import click

from mountproof.cli import options


@click.command("report", short_help="Merge results, and write their reports.")
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="DIR...")
@options.out_option
@options.exit_status_options
def command(folders: tuple[Path, ...], out: Path | None, fail_on: tuple[str, ...], strict: bool) -> int:
    """Merge the results of shards, or of any runs, into one folder with their cases' files and new reports.

    \b
      mountproof report shards/* --out results

    The exit status is that of one run of all the cases. It is 3 if a shard or a case is missing and nothing failed.
    """
    from mountproof.cli.display import Display
    from mountproof.report import terminal
    from mountproof.report.folder import results_folder
    from mountproof.report.merge import merge
    from mountproof.report.results import closing_status, read_results, with_gaps

    # The paths are resolved first, because making the new folder moves the link `latest`.
    runs = {source.resolve(): read_results(source) for source in folders}
    fail_on = with_gaps(fail_on, strict)
    with results_folder(out, fail_on, sources=runs) as folder:
        merge(runs, folder)
    results, display = folder.results, Display()
    for case in results.cases:
        display.show([terminal.headline(case), *terminal.details(case, None, folder.shown)])
    display.show(
        [*terminal.missing(results.missing), "", f"{terminal.summary(results.cases)}; results in {folder.shown}"]
    )
    display.show(terminal.repeats(results.cases))
    return closing_status(results, fail_on)
