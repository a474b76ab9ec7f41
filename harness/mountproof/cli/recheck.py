"""`mountproof recheck`"""

from pathlib import Path

import click

from mountproof.cli import options
from mountproof.cli.decisions import answered_again, show_qualification


@click.command("recheck", short_help="Judge a saved run again.")
@click.argument("saved", type=click.Path(path_type=Path), metavar="DIR")
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="Save the new results.  [default: only show them]"
)
@options.exit_status_options
def command(saved: Path, out: Path | None, fail_on: tuple[str, ...], strict: bool) -> int:
    """Judge a saved run, or one case's folder, again. It needs no Nomad, no root and no network.

    \b
      mountproof recheck mountproof-results/latest
      mountproof recheck staging-collision/1.7.7 --out rechecked

    The exit status is that of `run` or, for a qualification, that of `qualify`.
    """
    from mountproof.cli.display import Display
    from mountproof.qualify.model import read_qualification, write_qualification
    from mountproof.report import terminal
    from mountproof.report.folder import results_folder
    from mountproof.report.recheck import recheck
    from mountproof.results.case_files import case_files
    from mountproof.results.run import closing_status, with_gaps

    fail_on = with_gaps(fail_on, strict)
    results, cases = recheck(saved)
    earlier = read_qualification(saved)
    qualification = earlier and answered_again(earlier.question, results, None, fail_on, earlier.changes)
    if out is not None:
        with results_folder(out, fail_on, sources=[saved]) as folder:
            folder.shard = results.shard
            if qualification:
                write_qualification(folder.path, qualification)
            folder.expect(results.folders)
            folder.leave_out(results.left_out)
            for case in cases:
                folder.put(case.result, case_files(case.folder.resolve().parent, case.folder.resolve().name))
    display = Display()
    for case in cases:
        display.show(case.lines)
    where = f"; results in {out}" if out else ""
    display.show([*terminal.missing(results.missing), "", terminal.summary(results.cases) + where])
    display.show(terminal.repeats(results.cases))
    if qualification:
        show_qualification(Display(is_brief=True), qualification, out or saved)
        return qualification.exit_status
    return closing_status(results, fail_on)
