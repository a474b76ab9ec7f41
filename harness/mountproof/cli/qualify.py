"""`mountproof qualify`"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mountproof.cli import options
from mountproof.errors import BadInput
from mountproof.plural import counted

if TYPE_CHECKING:
    from mountproof.build import Build
    from mountproof.cli.session import Session
    from mountproof.runner.case import Case
    from mountproof.scenario.load import Loaded

SWEPT_WORKLOAD = "plain-workload"


@click.command("qualify", short_help="Say what an upgrade to a build would bring and fix.")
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
    out: Path | None,
    baseline: Path | None,
    teardown: bool,
    coverage: bool,
    fail_fast: bool,
    sweep: bool,
    recover: bool,
    **flags: Any,
) -> int:
    """Run the catalogue on MINE, on CANDIDATE, on mixed versions and across the upgrade, and compare the results.

    CANDIDATE and MINE are each a release number, the path of a binary, or PATH@VERSION.
    If you name scenarios, they run in place of the catalogue.

    \b
      mountproof qualify 1.9.7 --from 1.7.7
      mountproof qualify ./bin/nomad --tag upgrade
      mountproof qualify 1.11.3 --from 1.9.7 --site site

    The exit status is 0 if the candidate qualifies. It is 1 for a new failure, a known bug that the upgrade brings,
    damage to a job of your own scenario, a scenario that fails on both builds, a job that never ran, or an unsupported
    case. It is 2 for bad input or no case to run, 3 for an error, and 130 when interrupted.
    """
    from mountproof.cli.case_run import CaseRun
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.cli.sweeping import Sweeping
    from mountproof.plan.matrix import Selection
    from mountproof.report.folder import results_folder
    from mountproof.report.qualification.changes import with_changes
    from mountproof.report.qualification.compare import compare
    from mountproof.report.qualification.model import write_qualification
    from mountproof.report.qualification.question import make_question, missing_minors, with_swept
    from mountproof.report.qualification.wording import summary
    from mountproof.report.results import CaseResult
    from mountproof.runner.baseline import Baseline
    from mountproof.runner.case import header_of
    from mountproof.runner.cases import target_of
    from mountproof.runner.go_coverage import require_instrumented

    if site:
        profile = _profile_of(site, profile)
    own_folder = site / "scenarios" if site and any((site / "scenarios").glob("*.y*ml")) else None
    loaded = options.load(scenarios, tags, profile, beside=own_folder)
    for name, count in Counter(each.scenario.name for each in loaded).items():
        if count > 1:
            raise BadInput(f"{count} scenarios are called `{name}`, and results are compared by name; rename one")
    with open_session(options.take(MachineFlags, flags), recover=recover) as session:
        new = session.build(candidate)
        old = _origins(session, new, origins)
        untried = [] if origins else missing_minors(new.version, [build.version for build in old])
        for minor in untried:
            session.display.note(f"warning: no release of {minor} can be had, so the upgrade from it is not tried")
        if coverage:
            require_instrumented([new])
        cases = _cases(session, loaded, new, old, profile, teardown)
        swept: Sequence[Loaded] = (
            loaded if sweep else [] if scenarios or tags else options.load([SWEPT_WORKLOAD], profile=profile)
        )
        upgrades = Selection(paths=tuple((target_of(origin), target_of(new)) for origin in old))
        swept, again = session.prepared(swept, upgrades, profile)
        sweeping = Sweeping(swept, upgrades, ("steps", "calls") if sweep else ("calls",))
        planned = [(case.dir, case.plan, case.builds) for case in cases]
        own = {each.scenario.name for each in loaded if each.own}
        question = make_question(new, old, planned, profile, own=own, untried=untried)
        session.display.note(f"qualifying {new.version} from {', '.join(b.version for b in old)}: {len(cases)} cases")
        header = partial(header_of, backend=session.backend, options=session.settings)
        earlier = Baseline(baseline, new.sha256, header) if baseline else None
        with results_folder(out, sources=[earlier.path] if earlier else []) as folder:

            def is_decided(case: CaseResult) -> bool:
                """Only an item that was measured on both sides is sure to stay when the other cases end."""
                return fail_fast and any(
                    item.blocks and item.measured for item in compare(question, folder.results).items
                )

            def add_to_question(batch: "Sequence[Case]") -> "Sequence[Case]":
                nonlocal question
                question = with_swept(question, [(case.dir, case.plan, case.builds) for case in batch])
                write_qualification(folder.path, compare(question, folder.results))
                return batch

            # The qualification is also saved before the run, so that a killed run's folder says what is missing.
            write_qualification(folder.path, compare(question, folder.results))
            try:
                with CaseRun(session, folder, is_decided=is_decided, baseline=earlier, coverage=coverage) as run:
                    run.add(cases)
                    if not run.is_over:
                        sweeping.run(run, again, adapt=add_to_question)
            finally:
                qualification = compare(question, folder.results)
                write_qualification(folder.path, qualification)
            qualification = with_changes(qualification, folder.path, folder.results)
            write_qualification(folder.path, qualification)
        if earlier:
            session.display.show([f"{counted(len(earlier.reused), 'case')} reused from {baseline}"])
        session.display.show(["", *summary(qualification, folder.shown)])
    return qualification.exit_status


def _profile_of(site: Path, other: Path | None) -> Path:
    from mountproof.scenario.load import SITE_PROFILE

    if other:
        raise click.UsageError(f"--site brings its own profile; put your keys into {site / SITE_PROFILE}")
    if not (site / SITE_PROFILE).is_file():
        raise BadInput(f"{site}: this is no site, since it has no {SITE_PROFILE}; make one with `mountproof import`")
    return site / SITE_PROFILE


def _cases(
    session: "Session",
    loaded: "Sequence[Loaded]",
    candidate: "Build",
    origins: "Sequence[Build]",
    profile: Path | None,
    teardown: bool,
) -> "list[Case]":
    from mountproof.report.qualification.question import acl_twins, selection_for
    from mountproof.runner.cases import target_of

    selection = selection_for(target_of(candidate), list(map(target_of, origins)))
    cases = session.cases(loaded, selection, profile, teardown=teardown)
    return cases + session.cases(acl_twins(loaded), selection, profile, teardown=teardown, acl=True)


def _origins(session: "Session", candidate: "Build", named: tuple[str, ...]) -> "list[Build]":
    from mountproof.report.qualification.question import default_origins

    specs = named or default_origins(candidate.version, session.releases.available())
    if not specs:
        raise BadInput(
            f"no release before {candidate.version} and within Nomad's supported skew can be had; name one with --from"
        )
    builds = {(build.sha256, build.version): build for build in map(session.build, specs)}
    for build in builds.values():
        if build.sha256 == candidate.sha256:
            raise BadInput(f"--from {build.spec} is the candidate's own binary, so there is nothing to compare")
    return list(builds.values())
