"""`mountproof run`"""

from pathlib import Path
from typing import Any

import click

from mountproof.cli import options
from mountproof.cli.completion import scenario_names
from mountproof.errors import BadInput


def _use_git_exit_statuses(context: click.Context, parameter: click.Parameter, wanted: bool) -> bool:
    # git would read 2 and 3 as a bad commit. The status 125 makes it skip the commit, and 128 makes it stop.
    if wanted:
        context.ensure_object(dict).update({2: 128, 3: 125})
    return wanted


@click.command("run", short_help="Run scenarios on real Nomad.")
@click.argument("scenarios", nargs=-1, metavar="[SCENARIO]...", shell_complete=scenario_names)
@options.version_options
@options.tag_option
@options.profile_option
@options.teardown_option
@options.acl_option
@options.coverage_option
@options.machine_options
@options.out_option
@options.exit_status_options
@options.fail_fast_option
@options.expect_fixed_option
@options.shard_option
@click.option(
    "--repeat",
    type=click.IntRange(min=1, max=10_000),
    default=1,
    metavar="N",
    help="Run each case N times, and report those whose verdict varies.",
)
@click.option(
    "--git-bisect",
    is_flag=True,
    is_eager=True,
    callback=_use_git_exit_statuses,
    help="Exit as `git bisect run` expects: 125 for an error, and 128 for bad input.",
)
@click.option("--pause-on-failure", is_flag=True, help="At a case's first finding, keep its cluster until `down`.")
def command(
    scenarios: tuple[str, ...],
    tags: tuple[str, ...],
    profile: Path | None,
    out: Path | None,
    fail_on: tuple[str, ...],
    strict: bool,
    fail_fast: bool,
    teardown: bool,
    acl: bool,
    coverage: bool,
    expect_fixed: tuple[str, ...],
    repeat: int,
    git_bisect: bool,
    pause_on_failure: bool,
    shard: tuple[int, int] | None,
    **flags: Any,
) -> int:
    """Run scenarios on real Nomad, and give each case a verdict.

    A SCENARIO is a name from `mountproof list`, a YAML file or a folder. By default, the whole catalogue runs.
    A build is a release number, the path of a binary, or PATH@VERSION.

    \b
      mountproof run live-upgrade --from 1.7.7 --to 1.9.7
      mountproof run staging-collision --nomad 1.7.7 --nomad ./bin/nomad

    The exit status is 1 if a case fails or is flaky, 2 for bad input or no case to run, 3 for an error, 130 when
    interrupted, and otherwise 0.
    """
    from mountproof.cli.pausing import pausing_on_failure
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.report import terminal
    from mountproof.report.folder import results_folder
    from mountproof.report.results import Shard, closing_status, exit_status, with_gaps
    from mountproof.runner.cases import repeated
    from mountproof.runner.go_coverage import require_instrumented
    from mountproof.runner.shards import split_into_shards
    from mountproof.scenario.fields import suggest
    from mountproof.scenario.known_bugs import common_bugs

    fail_on = with_gaps(fail_on, strict)
    loaded = options.load(scenarios, tags, profile)
    versions = options.take(options.VersionFlags, flags)
    known = sorted({bug.name for each in loaded for bug in (*each.scenario.known_bugs, *common_bugs())})
    for bug in expect_fixed:
        if bug not in known:
            raise BadInput(f"--expect-fixed: these scenarios have no known bug `{bug}`; {suggest(bug, known)}")
    with open_session(options.take(MachineFlags, flags), expect_fixed) as session:
        cases = session.cases(loaded, versions.select(session.target), profile, teardown=teardown, acl=acl)
        cases = repeated(cases, repeat)
        if coverage:
            require_instrumented(session.builds)
        if pause_on_failure:
            cases = pausing_on_failure(cases, session.display)
        with results_folder(out, fail_on) as folder:
            if shard:
                index, count = shard
                folder.shard = Shard(index=index, count=count, run=tuple(case.dir for case in cases))
                cases = split_into_shards(cases, count)[index - 1]
            try:
                session.run(
                    cases,
                    folder,
                    is_decided=lambda case: fail_fast and exit_status([case], fail_on) == 1,
                    coverage=coverage,
                )
            finally:
                session.display.show(terminal.repeats(folder.results.cases))
    if git_bisect and exit_status(folder.results.cases, fail_on) == 2:
        return 125  # No case was meant for this commit, so git should skip it.
    return closing_status(folder.results, fail_on)
