"""`mountproof qualify`"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from mountproof.cli import options
from mountproof.cli.decisions import DecisionFlags, decision_options, show_qualification
from mountproof.cli.searching import budget_option
from mountproof.plural import counted

SWEPT_WORKLOAD = "plain-workload"


@click.command("qualify", short_help="Say whether to upgrade to a build, and how.")
@click.argument("candidate")
@click.argument("scenarios", nargs=-1, metavar="[SCENARIO]...")
@click.option(
    "--from",
    "origins",
    metavar="MINE",
    multiple=True,
    help="Upgrade from this build, which you run now. Repeatable.  "
    "[default: the latest release of each minor in the supported skew]",
)
@click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Reuse the origins' cases from these results, where the scenario, builds and mountproof are the same.",
)
@click.option("--sweep", is_flag=True, help="Also upgrade at every step and during every call of each plain scenario.")
@options.recover_option
@options.tag_option
@options.profile_option
@click.option(
    "--site",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Also run the scenarios that `mountproof import` wrote here, and apply its profile.",
)
@click.option(
    "--snapshot",
    type=options.FILE,
    help="Also upgrade a server that has this file of `nomad operator snapshot save`. Give one --from.",
)
@decision_options
@budget_option(None, "Run the cases that cover the most first, and start none after this much time, such as 3m.")
@options.shard_option
@options.failed_option
@options.teardown_option
@options.coverage_option
@options.fail_fast_option
@options.machine_options
@options.out_option
def command(
    candidate: str,
    scenarios: tuple[str, ...],
    origins: tuple[str, ...],
    tags: tuple[str, ...],
    profile: Path | None,
    site: Path | None,
    snapshot: Path | None,
    out: Path | None,
    baseline: Path | None,
    teardown: bool,
    coverage: bool,
    fail_fast: bool,
    sweep: bool,
    recover: bool,
    budget: float,
    shard: tuple[int, int] | None,
    failed: bool,
    **flags: Any,
) -> int:
    """Run the catalogue on MINE, on CANDIDATE, on mixed versions and across the upgrade, and compare the results.

    CANDIDATE and MINE are each a release number, the path of a binary, or PATH@VERSION.
    If you name scenarios, they run in place of the catalogue. The answer fits on one screen, and --verbose adds the
    cases and all that stands behind it.

    \b
      mountproof qualify 1.9.7 --from 1.7.7
      mountproof qualify ./bin/nomad --tag upgrade
      mountproof qualify 1.11.3 --from 1.9.7 --site site --upgrade drain

    The exit status is 0 for GO. It is 1 for DON'T GO, and for GO IF until you choose that method with --upgrade. It is
    2 for bad input or no case to run, 3 for an error or if something of your own was not tried, and 130 when
    interrupted.
    """
    from mountproof.cli import asking
    from mountproof.cli.case_run import CaseRun
    from mountproof.cli.display import Display
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.cli.shrinking import shrink_a_failure
    from mountproof.cli.sweeping import Sweeping
    from mountproof.qualify.answer import answer, changes_in
    from mountproof.qualify.model import Decisions, write_qualification
    from mountproof.qualify.policy import blocks
    from mountproof.qualify.question import with_swept
    from mountproof.report.folder import results_folder
    from mountproof.results.case import SCENARIO_FILE, CaseResult
    from mountproof.runner.case import Case
    from mountproof.runner.cases import repeated_from
    from mountproof.runner.cover import covering_most_first
    from mountproof.runner.go_coverage import require_instrumented
    from mountproof.runner.reuse import Baseline, SameRun
    from mountproof.runner.shards import split_by_scenario

    if site and profile:
        raise click.UsageError(f"--site brings its own profile; put your keys into {asking.profile_of(site)}")
    if snapshot and len(origins) != 1:
        raise click.UsageError("--snapshot needs one --from, which is the release that the snapshot's servers run")
    state = asking.state_in(snapshot) if snapshot else None
    profile = asking.profile_of(site) if site else profile
    decisions = options.take(DecisionFlags, flags).read() or Decisions()
    loaded = asking.scenarios_of(scenarios, tags, profile, site)
    machine = options.take(MachineFlags, flags)
    with open_session(machine, display=Display(is_brief=not machine.verbose), recover=recover) as session:
        asked = asking.ask(
            session,
            loaded,
            candidate,
            origins,
            profile=profile,
            site=site,
            teardown=teardown,
            decisions=decisions,
            state=state,
        )
        question, cases, new = asked.question, asked.cases, asked.candidate
        if coverage:
            require_instrumented([new])
        swept = loaded if sweep else [] if scenarios or tags else options.load([SWEPT_WORKLOAD], profile=profile)
        kinds = ("steps", "calls") if sweep else ("calls",)
        to_sweep, again = session.prepared(swept, asked.upgrades, profile)
        sweeping = Sweeping(session, to_sweep, asked.upgrades, kinds, again)
        question = with_swept(question, [(case.dir, case.plan, case.builds) for case in sweeping.references])
        whole = session.shard(shard, [*cases, *sweeping.references]) if shard else None
        if shard:
            names = split_by_scenario([*cases, *sweeping.references], sweeping.kinds, shard[1])[shard[0] - 1]
            cases = [case for case in cases if case.plan.scenario.name in names]
            to_sweep = [each for each in to_sweep if each.scenario.name in names]
            sweeping = Sweeping(session, to_sweep, asked.upgrades, kinds, again)
        labels = ", ".join(each.version for each in question.origins)
        session.display.note(f"qualifying {new.version} from {labels}: {len(cases)} cases")
        earlier = Baseline(baseline, new.sha256) if baseline else None
        planned = [case.dir for case in (*cases, *sweeping.references)]
        resume = SameRun("--failed", set(planned), sweeping.kinds, is_qualification=True).require if failed else None
        with results_folder(out, sources=[earlier.path] if earlier else [], resume=resume) as folder:
            folder.shard = whole
            folder.announce(planned)

            def is_decided(case: CaseResult) -> bool:
                """Only a row that was measured on both sides is sure to stay, and a site may yet excuse a bug."""
                rows = answer(question, folder.results).rows if fail_fast else ()
                return any(blocks(row, decisions) and row.is_measured and not (site and row.bug) for row in rows)

            def add_to_question(batch: Sequence[Case]) -> Sequence[Case]:
                nonlocal question
                question = with_swept(question, [(case.dir, case.plan, case.builds) for case in batch])
                write_qualification(folder.path, answer(question, folder.results))
                return batch

            cases = [
                repeated_from(case, folder.path / case.dir / SCENARIO_FILE) if case.dir in asked.derived else case
                for case in cases
            ]
            # The qualification is also saved before the run, so that a killed run's folder says what is missing.
            write_qualification(folder.path, answer(question, folder.results))
            try:
                with CaseRun(
                    session,
                    folder,
                    is_decided=is_decided,
                    baseline=earlier,
                    coverage=coverage,
                    budget=budget,
                    only_failed=failed,
                ) as run:
                    seconds, own = (
                        earlier.seconds if earlier else None,
                        {each.dir for each in question.every_case if each.is_of_the_users_jobs},
                    )
                    run.add(cases, order=partial(covering_most_first, candidate=new.sha256, seconds=seconds, own=own))
                    if not run.is_decided:
                        sweeping.run(run, adapt=add_to_question)
            finally:
                write_qualification(folder.path, answer(question, folder.results))
            qualification = answer(question, folder.results, changes_in(folder.path, question, folder.results))
            write_qualification(folder.path, qualification)
            if not fail_fast:
                shrink_a_failure(session, folder, cases, qualification, origin=asked.an_origin, profile=profile)
        if earlier:
            session.display.tell(f"{counted(len(earlier.reused), 'case')} reused from {baseline}")
        show_qualification(session.display, qualification, folder.shown)
    return qualification.exit_status
