"""`mountproof upgrade`"""

from dataclasses import asdict

import click

from mountproof.cli import options
from mountproof.cli.attached import cluster_option


@click.command("upgrade", short_help="Restart a node that is up on another build.")
@click.argument("node")
@click.argument("build")
@options.source_option
@cluster_option
def command(node: str, build: str, source: str, cluster: str | None) -> int:
    """Restart a node's agent on any release or binary, with its tasks and mounts in place, and run the checks.

    \b
      mountproof upgrade client-1 1.9.7
      mountproof upgrade client-1 ./bin/nomad

    The exit status is 1 for a finding that no known bug explains.
    """
    from mountproof.cli.display import Display
    from mountproof.live.channel import call
    from mountproof.live.registry import find
    from mountproof.releases import Releases

    registered, display = find(cluster), Display()
    architecture = call(registered, "describe", node=node)["architecture"]
    with display.downloads():
        chosen = Releases(source=source, architecture=architecture, progress=display.download).resolve(build)
    with display.cases():
        display.busy(node, f"upgrade {node} to {chosen.version}")
        outcome = call(registered, "upgrade", node=node, build=asdict(chosen) | {"path": str(chosen.path.absolute())})
    display.show(outcome["lines"])
    return int(outcome["failed"])
