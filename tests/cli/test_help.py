"""`mountproof --help` groups the commands by what the user wants to do."""

import re
from importlib import import_module
from pkgutil import iter_modules

from click.testing import CliRunner

from mountproof import cli


def listed():
    """The commands under each heading of the help, each with its summary."""
    shown = CliRunner().invoke(cli.cli, ["--help"], terminal_width=80).output
    sections = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", shown, re.MULTILINE))
    del sections["Options"]
    return {heading: [line.split(maxsplit=1) for line in lines.splitlines()] for heading, lines in sections.items()}


def test_each_job_has_a_heading_and_qualifying_comes_first():
    groups = {heading: [name for name, _ in rows] for heading, rows in listed().items()}
    assert next(iter(groups.items())) == ("Qualify an upgrade", ["qualify", "import"])
    assert {"run", "report"} <= set(groups["Run scenarios, by hand or in CI"])
    assert {"up", "tree", "down"} <= set(groups["Reproduce a bug on a live cluster"])


def test_every_command_is_listed_once_with_its_whole_summary():
    modules = [import_module(f"{cli.__name__}.{each.name}") for each in iter_modules(cli.__path__)]
    commands = [module.command for module in modules if hasattr(module, "command")]
    rows = [row for rows in listed().values() for row in rows]
    assert sorted(rows) == sorted([each.name, each.get_short_help_str(200)] for each in commands)
