"""`mountproof lint`"""

from pathlib import Path

import click

from mountproof.cli import options
from mountproof.cli.completion import scenario_names


@click.command("lint", short_help="Validate scenarios.")
@click.argument("scenarios", nargs=-1, metavar="[SCENARIO]...", shell_complete=scenario_names)
@options.profile_option
def command(scenarios: tuple[str, ...], profile: Path | None) -> None:
    """Validate scenarios, without starting anything. If no SCENARIO is given, validate the catalogue."""
    count = len(options.load(scenarios, profile=profile))
    click.echo("1 scenario is valid" if count == 1 else f"{count} scenarios are valid")
