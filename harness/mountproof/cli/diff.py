"""`mountproof diff`"""

from pathlib import Path

import click

from mountproof.errors import BadInput


@click.command("diff", short_help="Say what two builds did differently in the same scenarios.")
@click.argument("old", type=click.Path(path_type=Path), metavar="OLD_RESULTS")
@click.argument("new", type=click.Path(path_type=Path), metavar="NEW_RESULTS")
def command(old: Path, new: Path) -> None:
    """Compare the calls, the paths, the API's records and the agents' errors of two runs.

    IDs, times and whatever varies between two runs of one build are set aside. No Nomad is started.

    \b
      mountproof run --nomad 1.7.7 --out old
      mountproof run --nomad 1.9.7 --out new
      mountproof diff old new

    A difference is not a fault, so the exit status is 0 whatever is found. It is 2 if the runs share no scenario.
    """
    from mountproof.cli.display import Display
    from mountproof.diff import runs
    from mountproof.results.run import read_results

    changes = runs.changes_between(old, read_results(old).cases, new, read_results(new).cases)
    if not changes.compared:
        cause = f": {', '.join(changes.edited)} changed between them" if changes.edited else " that ran in both"
        raise BadInput(f"{old} and {new} share no scenario{cause}")
    Display().show(list(runs.lines(changes)))
