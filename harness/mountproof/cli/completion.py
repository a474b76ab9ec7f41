"""`mountproof completion`"""

from pathlib import Path

import click
from click.shell_completion import CompletionItem, get_completion_class


def scenario_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """Complete the names in the catalogue, and the scenario files in this folder.

    Bash can't mix names with paths, so paths are offered only when no name in the catalogue fits.
    """
    from mountproof.scenario.load import SUFFIXES, catalogue

    names = [name for name in catalogue() if name.startswith(typed)]
    if not names:
        return [CompletionItem(typed, type="file")]
    names += sorted(path.name for path in Path().iterdir() if path.suffix in SUFFIXES and path.name.startswith(typed))
    return [CompletionItem(name) for name in names]


@click.command("completion", short_help="Print the script that completes commands in a shell.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print the script that completes commands, flags and the names of scenarios.

    \b
      eval "$(mountproof completion bash)"     in ~/.bashrc
      eval "$(mountproof completion zsh)"      in ~/.zshrc
      mountproof completion fish | source      in ~/.config/fish/config.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(
        completer(click.get_current_context().find_root().command, {}, "mountproof", "_MOUNTPROOF_COMPLETE").source()
    )
