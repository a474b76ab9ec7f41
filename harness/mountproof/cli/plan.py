"""`mountproof plan`"""

import re
from pathlib import Path
from typing import Any

import click

from mountproof.cli import options
from mountproof.cli.completion import scenario_names
from mountproof.errors import BadInput
from mountproof.report.text import printable


@click.command("plan", short_help="Print a scenario's numbered steps.")
@click.argument("scenario", shell_complete=scenario_names)
@options.version_options
@options.profile_option
@options.teardown_option
@options.sweep_option
@options.machine_options
def command(scenario: str, profile: Path | None, teardown: bool, sweeps: tuple[str, ...], **flags: Any) -> None:
    """Print the numbered steps of each case, and those that `when` drops. Nothing is started or downloaded.

    With --sweep, list the sweep's cases. The calls come from a reference run, so `--sweep calls` does start a cluster.
    """
    from mountproof.plan.matrix import Target, skew_warnings, slots
    from mountproof.plan.planner import format_plan
    from mountproof.releases import Releases
    from mountproof.releases.source import is_release

    def target(spec: str) -> Target:
        if is_release(version := spec.removeprefix("v")):
            return Target(spec, version, version)
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", version) and not Path(spec).is_file():
            # The resolver would ask the release sources for a suggestion, and `plan` uses no network.
            raise BadInput(f"{spec} is not a whole version: a release has three numbers")
        build = Releases().resolve(spec)
        return Target(spec, build.version, build.sha256)

    loaded = options.load([scenario], profile=profile)
    loaded = options.with_teardown(loaded, True) if teardown else loaded
    selection = options.take(options.VersionFlags, flags).select(target)
    for warning in skew_warnings(selection):
        click.echo(f"warning: {warning}", err=True)
    if sweeps:
        from mountproof.cli.session import MachineFlags
        from mountproof.cli.sweeping import listing

        for line in listing(loaded, selection, sweeps, options.take(MachineFlags, flags)):
            click.echo(printable(line))
        return
    listings = [
        format_plan(slot.plan) + (f"  skipped: {slot.skip}\n" if slot.skip else "")
        for each in loaded
        for slot in slots(each.scenario, selection)
    ]
    click.echo(printable("\n".join(listings)), nl=False)
