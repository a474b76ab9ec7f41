"""The option and the helper that are shared by the commands that work on a running cluster."""

import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from mountproof.live.registry import RegisteredCluster


def _cluster_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from mountproof.live.registry import clusters

    return [registered.name for registered in clusters() if registered.name.startswith(typed)]


cluster_option = click.option(
    "--cluster", metavar="NAME", shell_complete=_cluster_names, help="Use this cluster, if several are up."
)


def run_on_host(registered: "RegisteredCluster", node: str, argv: list[str], *, feed: bool) -> int:
    """Run a program on a node without a terminal, and return its exit status.

    With `feed`, it gets our standard input.
    """
    from mountproof.live.channel import call

    stdin = sys.stdin.buffer.read().decode(errors="surrogateescape") if feed else ""
    done = call(registered, "run", node=node, argv=argv, stdin=stdin)
    sys.stdout.write(done["stdout"])
    sys.stderr.write(done["stderr"])
    return int(done["status"] if done["status"] >= 0 else 128 - done["status"])
