"""`mountproof shell`"""

import sys

import click

from mountproof.cli.attached import cluster_option, run_on_host


@click.command("shell", short_help="Open a shell on a node that is up.")
@click.argument("node")
@click.argument("argv", nargs=-1, metavar="[-- COMMAND...]")
@cluster_option
def command(node: str, argv: tuple[str, ...], cluster: str | None) -> int:
    """Open a root shell on a node, in the agent's view of the mounts, with the agent's `nomad` on the path.

    With a COMMAND, or a script on standard input, run that instead and exit with its status.

    \b
      mountproof shell client-1
      mountproof shell client-1 -- grep csi /proc/self/mountinfo
    """
    from mountproof.live.registry import find
    from mountproof.live.terminal import attach

    registered = find(cluster)
    if argv or not sys.stdin.isatty():
        return run_on_host(registered, node, list(argv or ["sh"]), feed=not argv)
    attach(registered, node)
    return 0
