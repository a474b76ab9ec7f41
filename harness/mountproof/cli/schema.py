"""`mountproof schema`"""

import json

import click


def schema_text() -> str:
    from mountproof.scenario.schema import scenario_schema

    return json.dumps(scenario_schema(), indent=2) + "\n"


@click.command("schema", short_help="Print the JSON Schema of scenarios.")
def command() -> None:
    """Print the JSON Schema of scenario files, which gives an editor completion and marks typos.

    \b
      mountproof schema > mountproof.schema.json
    """
    click.echo(schema_text(), nl=False)
