"""Reads the flags of `mountproof run` from pytest's configuration, its command line and a test's mark."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import pytest
from click.core import ParameterSource

from mountproof.cli import options
from mountproof.cli.options import VersionFlags
from mountproof.cli.session import MachineFlags
from mountproof.report.text import printable
from mountproof.results.run import with_gaps
from mountproof.runner.cases import UnresolvedCase

_PYTEST_EQUIVALENTS = {
    "--jobs": "-n",
    "-j": "-n",
    "--tag": "-m",
    "--shard": "-n, or --tx",
    "--fail-fast": "-x",
    "--resume": "--stepwise, or --lf",
    "--pause-on-failure": "--pdb",
}


@click.command(add_help_option=False)
@options.version_options
@options.profile_option
@options.teardown_option
@options.machine_options
@options.out_option
@options.exit_status_options
@options.expect_fixed_option
@options.sweep_option
@options.recover_option
def _flag_parser(**flags: Any) -> None:
    """This command never runs. It exists so that click parses the flags."""


@dataclass(frozen=True)
class Flags:
    versions: VersionFlags | None
    machine: MachineFlags
    profile: Path | None
    out: Path | None
    fail_on: tuple[str, ...]
    expect_fixed: tuple[str, ...]
    teardown: bool
    sweeps: tuple[str, ...]
    recover: bool


def read_flags(config: pytest.Config) -> Flags:
    """Merge the configured flags with those on the command line, which win.

    If the command line names any build, all the builds in the configuration are ignored.
    """
    defaults = _flag_parser.make_context("mountproof", []).params
    configured = _given("the setting `mountproof`", config.getini("mountproof"))
    typed = _given("--mountproof", " ".join(config.getoption("mountproof")))
    version_keys = VersionFlags.__annotations__.keys()
    if typed.keys() & (version_keys - {"orders"}):
        configured = {key: value for key, value in configured.items() if key not in version_keys}
    given = configured | typed
    values = defaults | given
    try:
        versions = options.take(VersionFlags, values) if given.keys() & version_keys else None
    except click.ClickException as error:
        raise pytest.UsageError(f"mountproof: {error.format_message()}") from None
    return Flags(
        versions=versions,
        machine=options.take(MachineFlags, values),
        profile=values["profile"],
        out=values["out"],
        fail_on=with_gaps(values["fail_on"], values["strict"]),
        expect_fixed=values["expect_fixed"],
        teardown=values["teardown"],
        sweeps=values["sweeps"],
        recover=values["recover"],
    )


def _given(origin: str, text: str) -> dict[str, Any]:
    """Parse `text`, and return only the flags that it sets. `origin` names its source in an error message."""
    try:
        words = shlex.split(text)
        for word in words:
            if (flag := word.partition("=")[0]) in _PYTEST_EQUIVALENTS:
                raise click.UsageError(f"in place of {flag}, use pytest's {_PYTEST_EQUIVALENTS[flag]}")
        context = _flag_parser.make_context("mountproof", words)
    except (ValueError, click.ClickException) as error:
        cause = error.format_message() if isinstance(error, click.ClickException) else str(error)
        raise pytest.UsageError(printable(f"{origin}: {cause}")) from None
    source = context.get_parameter_source
    return {key: value for key, value in context.params.items() if source(key) is ParameterSource.COMMANDLINE}


def marks_of(unresolved: UnresolvedCase, config: pytest.Config) -> list[pytest.MarkDecorator]:
    marks = [pytest.mark.skip(reason=printable(unresolved.slot.skip))] if unresolved.slot.skip else []
    for tag in unresolved.slot.plan.scenario.tags:
        declared = [line.partition(":")[0].strip() for line in config.getini("markers")]
        # A tag is only a label, so it must not turn on a mark that takes arguments, such as `skip` or `timeout`.
        if any(name.startswith(f"{tag}(") for name in declared):
            continue
        if tag not in declared:
            config.addinivalue_line("markers", f"{tag}: a tag of a mountproof scenario")
        marks.append(getattr(pytest.mark, tag))
    return marks
