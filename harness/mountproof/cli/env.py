"""`mountproof env`"""

import os
import shlex

import click

from mountproof.cli.attached import cluster_option

CONNECTION_VARIABLES = (
    *("NOMAD_TOKEN", "NOMAD_REGION", "NOMAD_NAMESPACE", "NOMAD_HTTP_AUTH"),
    *("NOMAD_CACERT", "NOMAD_CAPATH", "NOMAD_CLIENT_CERT", "NOMAD_CLIENT_KEY", "NOMAD_TLS_SERVER_NAME"),
)
"""These are unset, because the user's values for them belong to the user's real cluster."""


@click.command("env", short_help="Print NOMAD_ADDR for a cluster that is up.")
@cluster_option
def command(cluster: str | None) -> None:
    """Print the variables that point your own `nomad` at the cluster. Its UI is at the same address.

    \b
      eval "$(mountproof env)"
    """
    from mountproof.live.channel import call
    from mountproof.live.registry import find

    caller = os.environ.get("SUDO_UID", "")
    env = call(find(cluster), "env", user=int(caller) if caller.isdecimal() else os.geteuid())
    click.echo(f"unset {' '.join(name for name in CONNECTION_VARIABLES if name not in env)};")
    for name, value in env.items():
        click.echo(f"export {name}={shlex.quote(value)};")
    click.echo(f"# The UI is at {env['NOMAD_ADDR']}/ui")
