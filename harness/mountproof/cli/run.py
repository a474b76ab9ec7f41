"""`mountproof run`"""

from pathlib import Path
from typing import Any

import click

from mountproof.cli import options
from mountproof.errors import BadInput


@click.command("run", short_help="Run scenarios on real Nomad.")
@click.argument("scenarios", nargs=-1, metavar="[SCENARIO]...")
@options.version_options
@options.tag_option
@options.profile_option
@options.machine_options
@options.out_option
@options.fail_on_option
@click.option("--expect-fixed", metavar="ID", multiple=True, help="Set this known_bugs entry aside. Repeatable.")
def command(
    scenarios: tuple[str, ...],
    tags: tuple[str, ...],
    profile: Path | None,
    out: Path | None,
    fail_on: tuple[str, ...],
    expect_fixed: tuple[str, ...],
    **flags: Any,
) -> int:
    """Run scenarios on real Nomad, and give each case a verdict.

    A SCENARIO is a name from `mountproof list`, a YAML file or a folder. With none, the whole catalogue runs.
    A build is a release number, the path of a binary, or PATH@VERSION.

    \b
      mountproof run live-upgrade --from 1.7.7 --to 1.9.7
      mountproof run staging-collision --nomad 1.7.7 --nomad ./bin/nomad

    Exit status: 0; 1 for a fail; 2 for bad input or no case to run; 3 for an error; 130 when interrupted.
    """
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.report.folder import results_folder
    from mountproof.report.results import exit_status
    from mountproof.scenario.fields import suggest

    loaded = options.load(scenarios, tags, profile)
    versions = options.take(options.VersionFlags, flags)
    known = sorted({bug.name for each in loaded for bug in each.scenario.known_bugs})
    for bug in expect_fixed:
        if bug not in known:
            raise BadInput(f"--expect-fixed: these scenarios have no known bug `{bug}`; {suggest(bug, known)}")
    with open_session(options.take(MachineFlags, flags), expect_fixed) as session:
        cases = session.cases(loaded, versions.select(session.target), profile)
        with results_folder(out) as folder:
            status = exit_status(session.run(cases, folder), fail_on)
    if status == 2:
        raise BadInput("no case was left to run")
    return status
