"""`mountproof clean`"""

from contextlib import closing
from pathlib import Path

import click

from mountproof.cli import options
from mountproof.report.text import printable


@click.command("clean", short_help="Remove what killed runs left.")
@options.backend_option
@click.option("--inventory", type=options.FILE, help="Read the machines for --backend ssh from this file.")
def command(backend: str, inventory: Path | None) -> None:
    """Remove what killed runs left behind on a backend. A live run, the cache and results are never touched."""
    from mountproof.cli.display import Display
    from mountproof.hosts import open_backend

    with closing(open_backend(backend, inventory=inventory, say=Display().note)) as opened:
        removed = opened.sweep()
    for each in removed:
        click.echo(printable(f"removed {each}"))
    if not removed:
        click.echo(f"nothing to remove on the {opened.name} backend")
