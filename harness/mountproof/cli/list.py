"""`mountproof list`"""

import click

from mountproof.cli import options


@click.command("list", short_help="List the catalogue.")
@options.tag_option
def command(tags: tuple[str, ...]) -> None:
    """List the catalogue's scenarios, with their tags and the bugs that each reproduces."""
    for loaded in options.load((), tags):
        scenario = loaded.scenario
        bugs = ", ".join(dict.fromkeys(bug.name for bug in scenario.known_bugs))
        heading = scenario.name
        if scenario.tags:
            heading += f"  [{', '.join(scenario.tags)}]"
        if bugs:
            heading += f"  bugs: {bugs}"
        click.echo(heading)
        click.echo(click.wrap_text(" ".join(scenario.description.split()), 100, "    ", "    "))
