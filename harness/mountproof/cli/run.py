"""`mountproof run`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from mountproof.cli import options
from mountproof.cli.completion import scenario_names
from mountproof.cli.searching import budget_option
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
@options.sweep_option
@options.recover_option
@budget_option(None, "Run the most different cases first, and start none after this much time, such as 30m.")
@click.option(
    "--resume", is_flag=True, help="Finish the run in --out, or else the latest, and keep its finished cases."
)
@options.failed_option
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
    sweeps: tuple[str, ...],
    recover: bool,
    budget: float,
    resume: bool,
    failed: bool,
    **flags: Any,
) -> int:
    """Run scenarios on real Nomad, and give each case a verdict.

    A SCENARIO is a name from `mountproof list`, a YAML file or a folder. By default, the whole catalogue runs.
    A build is a release number, the path of a binary, or PATH@VERSION.

    \b
      mountproof run live-upgrade --from 1.7.7 --to 1.9.7
      mountproof run staging-collision --nomad 1.7.7 --nomad ./bin/nomad
      mountproof run mine.yaml --from 1.9.7 --to 1.11.3 --sweep calls --recover

    The exit status is 1 if a case fails or is flaky, 2 for bad input or no case to run, 3 for an error, 130 when
    interrupted, and otherwise 0.
    """
    from mountproof.cli.case_run import CaseRun
    from mountproof.cli.pausing import pausing_on_failure
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.cli.sweeping import Sweeping
    from mountproof.live.forward import can_tell_owners
    from mountproof.report import terminal
    from mountproof.report.folder import results_folder
    from mountproof.results.case import CaseResult
    from mountproof.results.run import closing_status, exit_status, with_gaps
    from mountproof.runner.case import Case
    from mountproof.runner.cases import make_cases, repeated
    from mountproof.runner.go_coverage import require_instrumented
    from mountproof.runner.reuse import SameRun
    from mountproof.runner.shards import split_into_shards
    from mountproof.scenario.fields import suggest
    from mountproof.scenario.known_bugs import common_bugs

    fail_on, acl = with_gaps(fail_on, strict), acl or (pause_on_failure and not can_tell_owners())
    loaded = options.load(scenarios, tags, profile)
    versions = options.take(options.VersionFlags, flags)
    known = sorted({bug.name for each in loaded for bug in (*each.scenario.known_bugs, *common_bugs())})
    for bug in expect_fixed:
        if bug not in known:
            raise BadInput(f"--expect-fixed: these scenarios have no known bug `{bug}`; {suggest(bug, known)}")
    if sweeps and repeat > 1:
        raise click.UsageError("--repeat can't go with --sweep; repeat the scenario.yaml of the point in question")
    with open_session(options.take(MachineFlags, flags), expect_fixed, recover=recover) as session:
        selection = versions.select(session.target)
        scenarios_to_run, again = session.prepared(loaded, selection, profile, teardown=teardown, acl=acl)
        sweeping = Sweeping(session, scenarios_to_run, selection, sweeps, again) if sweeps else None
        cases = [] if sweeping else repeated(make_cases(scenarios_to_run, selection, session.build, again), repeat)
        if coverage:
            require_instrumented(session.builds)

        def adapt(batch: Sequence[Case]) -> Sequence[Case]:
            return pausing_on_failure(batch, session.display) if pause_on_failure else batch

        def is_decided(case: CaseResult) -> bool:
            return fail_fast and exit_status([case], fail_on) == 1

        cases = list(adapt(cases))
        whole = session.shard(shard, cases) if shard else None
        if shard and not sweeping:
            cases = split_into_shards(cases, shard[1])[shard[0] - 1]
        same_run = SameRun(
            "--failed" if failed else "--resume",
            {case.dir for case in (sweeping.references if sweeping else cases)},
            sweeping.kinds if sweeping else {},
        )
        with results_folder(out, fail_on, resume=same_run.require if resume or failed else None) as folder:
            folder.shard = whole
            try:
                with CaseRun(
                    session, folder, is_decided=is_decided, coverage=coverage, budget=budget, only_failed=failed
                ) as run:
                    if sweeping:
                        sweeping.run(run, shard=shard, adapt=adapt)
                    else:
                        run.add(cases)
            finally:
                session.display.show(terminal.repeats(folder.results.cases))
    if sweeping and not sweeping.points and not folder.results.left_out and exit_status(folder.results.cases) in (0, 2):
        raise BadInput("\n".join(f"{name} can't be swept: {why}" for name, why in sweeping.not_swept.items()))
    if git_bisect and exit_status(folder.results.cases, fail_on) == 2:
        return 125  # No case was meant for this commit, so git should skip it.
    return closing_status(folder.results, fail_on)
