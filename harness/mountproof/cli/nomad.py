"""`mountproof nomad`"""

import os
import signal
import sys

import click

from mountproof.cli.attached import cluster_option, run_on_host
from mountproof.cli.env import CONNECTION_VARIABLES


@click.command(
    "nomad",
    short_help="Run `nomad` against a cluster that is up.",
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="-- ARGS...")
@cluster_option
def command(arguments: tuple[str, ...], cluster: str | None) -> int:
    """Run the servers' own build of `nomad` against the cluster, and exit with its status.

    The binary runs on this machine, with your files and your terminal. If this machine can't run it, it runs on one
    of the cluster's servers.

    \b
      mountproof nomad -- volume status -namespace team-a data
    """
    from mountproof.architectures import this_architecture
    from mountproof.live.channel import call
    from mountproof.live.registry import find

    registered = find(cluster)
    about = call(registered, "describe")
    if sys.platform != "linux" or about["architecture"] != this_architecture():
        return run_on_host(registered, about["server"], ["nomad", *arguments], feed="-" in arguments)
    env = {name: value for name, value in os.environ.items() if name not in CONNECTION_VARIABLES}
    if os.environ.get("NO_COLOR"):
        env["NOMAD_CLI_NO_COLOR"] = "1"
    env |= call(registered, "env", user=os.geteuid())
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores SIGPIPE, and `nomad` would inherit that.
    return os.execve(about["binary"], ["nomad", *arguments], env)
