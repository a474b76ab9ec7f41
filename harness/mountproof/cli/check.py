"""`mountproof check`"""

import click

from mountproof.cli.attached import cluster_option


@click.command("check", short_help="Judge a cluster that is up, after your own commands.")
@cluster_option
def command(cluster: str | None) -> int:
    """Wait until the cluster has settled, and run the checks on it. Your commands are saved as steps of a scenario,
    and the command that runs that scenario is printed.

    \b
      mountproof nomad -- job stop web
      mountproof check

    The exit status is 1 if anything is wrong that no known bug explains.
    """
    from mountproof.cli.display import Display
    from mountproof.live.channel import call
    from mountproof.live.registry import find

    registered, display = find(cluster), Display()
    with display.cases():
        display.busy(registered.name, "waiting for the cluster to settle")
        outcome = call(registered, "check")
    display.show(outcome["lines"])
    return int(outcome["failed"])
