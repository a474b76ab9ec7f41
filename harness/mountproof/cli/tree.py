"""`mountproof tree`"""

import click

from mountproof.cli.attached import cluster_option


@click.command("tree", short_help="Draw the mounts of a cluster that is up.")
@click.argument("clients", nargs=-1, metavar="[CLIENT]...")
@cluster_option
def command(clients: tuple[str, ...], cluster: str | None) -> None:
    """Draw each client's mounts as they are now, with the volume behind each and the job that it is for."""
    from mountproof.cli.display import Display
    from mountproof.live.channel import call
    from mountproof.live.registry import find

    Display().show(call(find(cluster), "tree", nodes=clients))
