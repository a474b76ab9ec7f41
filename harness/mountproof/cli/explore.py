"""`mountproof explore`"""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mountproof.cli import options
from mountproof.cli.searching import budget_option, open_trial_runner
from mountproof.errors import BadInput
from mountproof.plural import counted

if TYPE_CHECKING:
    from mountproof.search.explore.reproducers import Reproducer
    from mountproof.search.trials import Trial


@click.command("explore", short_help="Look for bugs that have no scenario.")
@click.option("--from", "old", metavar="OLD", help="Upgrade from this build.")
@click.option("--to", "new", metavar="NEW", help="Upgrade to this build.")
@click.option("--nomad", metavar="BUILD", help="Use this one build throughout.")
@click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="Generate the walks from this seed.  [default: random]"
)
@budget_option("10m")
@click.option("--allow-known", is_flag=True, help="Exit 0 if every finding matches a bug of the catalogue.")
@options.profile_option
@options.machine_options
@options.out_option
def command(
    old: str | None,
    new: str | None,
    nomad: str | None,
    seed: int | None,
    budget: float,
    allow_known: bool,
    profile: Path | None,
    out: Path | None,
    **flags: Any,
) -> int:
    """Generate and run long random scenarios, called walks, and shrink each finding of the standing checks.

    Each kind of finding is saved under DIR/findings/ as a scenario that `run` reproduces.

    \b
      mountproof explore --from 1.9.7 --to 1.11.3
      mountproof explore --nomad ./bin/nomad --seed 1 --budget 30m

    The exit status is 0 if nothing was found, 1 for a finding, 2 for bad input, 3 for an error with no finding, and
    130 when interrupted.
    """
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.results.run import exit_status
    from mountproof.search.explore.exploration import Exploration
    from mountproof.search.explore.reproducers import FOLDER
    from mountproof.search.explore.walks import walks

    if (nomad is None) == (old is None and new is None):
        raise click.UsageError("name the builds in one way: --from and --to, or --nomad")
    versions = options.VersionFlags(old=old, new=new, nomad=[nomad] if nomad else [])
    if out and any(path for name in (FOLDER, "walks") for path in (out / name).glob("*")):
        raise BadInput(f"{out}: an earlier exploration saved its scenarios here; name another folder")
    seed = random.randrange(100_000) if seed is None else seed
    with open_session(options.take(MachineFlags, flags)) as session:
        selection, show = versions.select(session.target), session.display.show
        ((first, last),) = selection.paths
        with open_trial_runner(session, out, profile, budget) as runner:
            show([f"seed {seed}"])
            generated = walks(seed, same_build=first == last)
            exploration = Exploration(runner, selection, generated, on_walk=lambda trial: show([_walk_line(trial)]))
            try:
                exploration.run()
            finally:
                reproducers = exploration.reproducers
                show([""])
                for reproducer in reproducers:
                    show([*_reproducer_lines(reproducer), ""])
                unknown = sum(reproducer.known is None for reproducer in reproducers)
                tally = f"{counted(len(reproducers), 'kind')} of finding, {unknown} not in the catalogue"
                extent = f"{exploration.steps} steps in {runner.elapsed:.0f} s with seed {seed}"
                show([f"{tally}; {extent}; results in {runner.folder.shown}"])
    if unknown or (reproducers and not allow_known):
        return 1
    others = [case for case in runner.folder.results.cases if case.verdict != "fail"]
    status = exit_status(others) if others or not reproducers else 0
    if not exploration.steps and status != 3:
        raise BadInput("no walk took a step" + ("; give it a longer --budget" if runner.over else ""))
    return 3 if status == 3 else 0


def _walk_line(trial: "Trial") -> str:
    from mountproof.search.explore.reproducers import primary_findings

    result, plan = trial.result, trial.case.plan
    note = ", ".join(each.full_rule for each in primary_findings(trial.judge))
    if not note and trial.failed_to_run:
        note = result.reason or ""
    extent = f"{trial.judge.state.number} of {len(plan.steps)} steps"
    return f"{result.verdict.upper()}  {plan.scenario.name}  {extent}  ({result.seconds:.1f} s)  {note}".rstrip()


def _reproducer_lines(reproducer: "Reproducer") -> Iterator[str]:
    known, best = reproducer.known, reproducer.shrinker.best
    yield f"{'KNOWN-BUG' if known else 'FAIL'}  {reproducer.name}  from {', '.join(reproducer.walks)}"
    if known:
        yield f"  it is the known bug {known.url or known.id}"
    if reproducer.size <= 12:
        yield from (f"  {n:>2}. {step.describe()}" for n, step in enumerate(best.variant.steps.values(), 1))
    yield from (f"  {each.check}: {each.violation.message}  [{each.full_rule}]" for each in reproducer.findings)
    yield f"  {counted(reproducer.size, 'step')}; {reproducer.shrinker.describe_confidence()}"
    yield f"  again: {reproducer.shrinker.again}"
