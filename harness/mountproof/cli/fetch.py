"""`mountproof fetch`"""

import click

from mountproof.architectures import ARCHITECTURES
from mountproof.cli import options
from mountproof.report.text import printable


@click.command("fetch", short_help="Download builds into the cache.")
@click.argument("builds", nargs=-1, metavar="[BUILD]...")
@options.backend_option
@options.source_option
@click.option(
    "--arch",
    type=click.Choice(list(ARCHITECTURES)),
    help="Fetch for hosts of this architecture.  [default: this machine's]",
)
def command(builds: tuple[str, ...], backend: str, source: str, arch: str | None) -> None:
    """Download builds, and what the backend's hosts need, so that a run needs no network."""
    from mountproof.architectures import this_architecture
    from mountproof.cli.display import Display
    from mountproof.hosts import fetch_backend
    from mountproof.releases import Releases

    display, architecture = Display(), arch or this_architecture()
    releases = Releases(source=source, architecture=architecture, progress=display.download)
    for spec in builds:
        with display.downloads():
            build = releases.resolve(spec)
        click.echo(printable(f"{build.version}  {build.source}  {build.sha256}  {build.path}"))
    fetch_backend(backend, architecture=architecture, say=display.note)
