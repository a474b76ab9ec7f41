"""`mountproof down`"""

import click

from mountproof.cli.attached import cluster_option


@click.command("down", short_help="Take down a cluster that is up.")
@cluster_option
def command(cluster: str | None) -> None:
    """Remove a cluster, and finish its results, which `mountproof recheck` can then read."""
    from mountproof.cli.display import Display
    from mountproof.live.channel import call
    from mountproof.live.registry import find

    Display().show(call(find(cluster), "down"))
