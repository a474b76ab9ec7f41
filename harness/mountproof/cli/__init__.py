"""The command line, with one module for each command.

A command imports what it needs only when it runs, so that `--help` is quick.
"""

import contextlib
import gc
import signal
import sys
import traceback
from importlib import import_module
from types import FrameType

import click

from mountproof.errors import BadInput, MountproofError
from mountproof.inputs import forget_inputs
from mountproof.report.text import printable

GROUPS = {
    "Qualify an upgrade": ("qualify", "import"),
    "Check your real cluster": ("audit",),
    "Run scenarios, by hand or in CI": ("run", "list", "report", "recheck", "diff"),
    "Reproduce a bug on a live cluster": ("up", "tree", "logs", "shell", "nomad", "env", "check", "upgrade", "down"),
    "Find a bug and narrow it down": ("bugs", "explore", "shrink", "bisect"),
    "Write a scenario": ("new", "lint", "plan", "schema"),
    "Set up this machine": ("doctor", "fetch", "clean", "completion"),
}
"""The commands by what the user wants to do, as `--help` lists them."""
COMMANDS = tuple(name for names in GROUPS.values() for name in names)
"""Each command is the function `command` in the module of the same name, unless Python forbids that name."""
_MODULES = {"import": "import_site"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]  # `list` is a command, whose module shadows the builtin here.

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{_MODULES.get(cmd_name, cmd_name)}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))  # With one width for every name, the summaries of all the groups line up.
        for heading, names in GROUPS.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            rows = [(name.ljust(width), each.get_short_help_str(formatter.width)) for name, each in commands.items()]
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="mountproof")
def cli() -> None:
    """Test Nomad's storage through upgrades, on real agents and real mounts."""


def _interrupt(number: int, frame: FrameType | None) -> None:
    # The teardown is short, and a second signal must not cut it off.
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt


def _print_error(message: str) -> None:
    with contextlib.suppress(OSError):
        click.echo(printable(message), err=True)


def _run() -> int:
    forget_inputs()
    replacements: dict[int, int] = {}  # A flag such as --git-bisect can replace one exit status with another.
    status = _status(replacements)
    return replacements.get(status, status)


def _status(replacements: dict[int, int]) -> int:
    try:
        return int(cli.main(prog_name="mountproof", standalone_mode=False, obj=replacements) or 0)
    except click.ClickException as error:
        error.show()
        return 2
    except (click.Abort, KeyboardInterrupt):
        _print_error("interrupted")
        return 130
    except BadInput as error:
        _print_error(str(error))
        return 2
    except (MountproofError, OSError) as error:
        _print_error(f"error: {error}")
        return 3
    except Exception:
        _print_error(f"{traceback.format_exc()}\nmountproof crashed. Please report it, with the lines above.")
        return 3


def main() -> None:
    gc.set_threshold(50_000)  # Nearly all that we make lives long or is freed at once, so the search seldom finds any.
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, SIGHUP stays ignored.
        signal.signal(signal.SIGHUP, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    sys.exit(_run())
