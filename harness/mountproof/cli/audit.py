"""`mountproof audit`"""

import os
from contextlib import closing
from pathlib import Path

import click

from mountproof.cli import options
from mountproof.cli.searching import duration
from mountproof.errors import HarnessError

_DEFAULT_ADDRESS = "http://127.0.0.1:4646"


def _release(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    from mountproof.versions import parse_version

    try:
        return value if value is None or parse_version(value) else None
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command("audit", short_help="Check a running cluster's mounts and claims, read-only.")
@click.option("--here", metavar="NODE", help="Read this machine, which is the client with this name or ID.")
@click.option(
    "--ssh",
    "logins",
    metavar="[LOGIN]",
    multiple=True,
    is_flag=False,
    flag_value="{address}",
    help="Read the machine at [USER@]HOST[:PORT] over SSH. With {name} or {address} in it, or with no LOGIN, read "
    "every client. Repeatable.",
)
@click.option("--inventory", type=options.FILE, help="Read the machines in this file over SSH.")
@click.option("--since", type=click.Path(path_type=Path), metavar="DIR", help="Compare with the audit in this folder.")
@click.option("--to", metavar="RELEASE", callback=_release, help="Say what an upgrade to this release puts at risk.")
@click.option(
    "--grace",
    metavar="TIME",
    default="60s",
    show_default=True,
    callback=duration,
    help="Report only what stays wrong for this long.",
)
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="Write audit.json and report.html into this folder."
)
@click.option("--verbose", "-v", is_flag=True, help="Show every finding, and not only the worst few.")
def command(
    here: str | None,
    logins: tuple[str, ...],
    inventory: Path | None,
    since: Path | None,
    to: str | None,
    grace: float,
    out: Path | None,
    verbose: bool,
) -> int:
    """Judge the cluster at NOMAD_ADDR, with any CSI driver. Only GET requests are sent, and only /proc is read.

    \b
      mountproof audit --ssh 'admin@{address}' --to 1.11.3 --out before
      mountproof audit --here client-7 --since before

    With ACLs, NOMAD_TOKEN needs this policy:

    \b
      namespace "*" { policy = "read" }
      node { policy = "read" }
      plugin { policy = "read" }

    The exit status is 0 for no finding, 1 for a finding, and 2 for bad input. It is 3 if there is no finding, but
    something could not be read.
    """
    from mountproof.audit import folder
    from mountproof.audit.answer import answer
    from mountproof.audit.looks import Auditor
    from mountproof.audit.servers import Servers
    from mountproof.audit.targets import check_login, find_targets, inventory_targets
    from mountproof.cli.display import Display
    from mountproof.report.audit import MOST, audit_lines
    from mountproof.site.api import NoAnswer, SiteApi

    for login in logins:
        check_login(login)
    if out:
        folder.check_folder(out, since)
    if inventory:
        logins = tuple(each for each in logins if each != "{address}")  # The file says where a bare --ssh leads.
    listed = list(inventory_targets(inventory)) if inventory else []
    earlier, display = folder.read_earlier(since) if since else None, Display()
    env = {**os.environ, "NOMAD_ADDR": os.environ.get("NOMAD_ADDR") or _DEFAULT_ADDRESS}
    try:
        with closing(SiteApi(env)) as api, display.counting() as progress:
            servers = Servers(api, env.get("NOMAD_REGION"), progress)
            targets = [*find_targets(here, logins, servers.clients.values()), *listed]
            auditor = Auditor(servers, targets, grace, progress)
            auditor.run(earlier)
    except NoAnswer as error:
        raise HarnessError(str(error)) from None
    audit = answer(auditor, servers, earlier, to)
    display.answer(audit_lines(audit, None if verbose else MOST))
    if out:
        folder.write_folder(out, auditor, audit)
        display.answer([f"Report: {out / 'report.html'}"])
    return audit.exit_status
