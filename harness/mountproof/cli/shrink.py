"""`mountproof shrink`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mountproof.cli import options
from mountproof.cli.completion import scenario_names
from mountproof.cli.searching import budget_option, open_trial_runner
from mountproof.errors import BadInput, HarnessError
from mountproof.plural import counted

if TYPE_CHECKING:
    from mountproof.checks.finding import Finding
    from mountproof.scenario.model import Scenario
    from mountproof.search.trials import Trial


@click.command("shrink", short_help="Cut a failing scenario down to a few steps.")
@click.argument("scenario", shell_complete=scenario_names)
@options.version_options
@click.option(
    "--output",
    type=options.FILE,
    metavar="FILE",
    help="Save the short scenario in this new file.  [default: NAME-shrunk.yaml in the results]",
)
@click.option("--finding", "wanted", metavar="CHECK[/RULE]", help="Keep this finding.  [default: the first]")
@budget_option(None)
@options.profile_option
@options.machine_options
@options.out_option
def command(
    scenario: str,
    output: Path | None,
    wanted: str | None,
    budget: float,
    profile: Path | None,
    out: Path | None,
    **flags: Any,
) -> int:
    """Drop steps, jobs, volumes, nodes and settings for as long as the same finding still shows.

    \b
      mountproof shrink long.yaml --nomad 1.7.7 --output short.yaml

    The exit status is 0 on success, 3 for an error, and 130 when interrupted. It is 2 for bad input, which includes
    a scenario with no finding and a finding that won't repeat. The best result so far is always saved.
    """
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.results.folder import chown_to_sudo_user
    from mountproof.results.stored import write_atomically
    from mountproof.runner.secrets import Secrets
    from mountproof.scenario.document import Document
    from mountproof.scenario.dump import scenario_text
    from mountproof.scenario.known_bugs import check_or_rule
    from mountproof.scenario.load import Loaded, catalogue
    from mountproof.search.shrink.parts import Original
    from mountproof.search.shrink.shrinker import Shrinker, identity

    found = options.load([scenario])
    if len(found) > 1:
        raise BadInput(f"{scenario}: this folder has {len(found)} scenarios; name one of them")
    (loaded,) = found
    versions = options.take(options.VersionFlags, flags)
    source = Path(loaded.argument) if Path(loaded.argument).is_file() else catalogue()[loaded.argument]
    original = Original(Document.read(source).data, source)
    try:
        if wanted:
            wanted = check_or_rule(wanted)
    except ValueError as error:
        raise BadInput(f"--finding: {error}") from None
    if output and os.path.lexists(output):
        raise BadInput(f"{output}: this exists already, and would be lost; name another file")
    if output and not os.access(output.parent, os.W_OK):
        raise BadInput(f"{output}: its folder is not there, or can't be written to")

    with open_session(options.take(MachineFlags, flags)) as session:
        selection, show = versions.select(session.target), session.display.show
        with open_trial_runner(session, out, profile, budget) as runner:
            trials = runner.try_all(runner.cases(Loaded(original.scenario, loaded.argument), selection))
            trial, finding = _choose(trials, wanted, ran_out=runner.over)
            clean = [each for each in trials if identity(finding) not in map(identity, each.judge.findings)]
            control = next((each.selection for each in clean if not each.failed_to_run), None)
            show([f"keeping {finding.full_rule} on {trial.case.plan.describe_versions()}: {finding.violation.message}"])
            if finding.check == "expectation" and control is None:
                session.display.note(_NO_CONTROL)
            path = output or runner.folder.shown / f"{source.stem}-shrunk.yaml"
            secrets = Secrets(trial.case.plan)

            def save() -> None:
                text = scenario_text(secrets.with_stand_ins(original.moved(shrinker.best.variant, path.parent)))
                if output:
                    write_atomically(output, text)
                    chown_to_sudo_user([output])
                else:
                    runner.folder.write_scenario(path.name, text)

            def report() -> None:
                save()
                show([f"{_describe_size(shrinker.best.variant.scenario)} after {runner.elapsed:.0f} s"])

            control = control if finding.check == "expectation" else None
            shrinker = Shrinker(runner, original, trial, finding, argument=str(path), control=control, on_better=report)
            try:
                save()
                runner.drive(shrinker.next_task)
            finally:
                runner.keep(shrinker.best.trial)
                best = shrinker.best.variant
                outcome = f"from {_describe_size(original.scenario)} to {_describe_size(best.scenario)}"
                if _describe_size(original.scenario) == _describe_size(best.scenario) and shrinker.minimal:
                    outcome = "nothing to shrink: the finding needs every step, job, volume and node"
                show(
                    ["", f"{outcome}; {shrinker.describe_confidence()}", f"saved as {path}", f"again: {shrinker.again}"]
                )
    if shrinker.best.missed:
        return 2
    return 3 if shrinker.errors and not shrinker.best.reliable else 0


_NO_CONTROL = (
    "warning: an expectation can also fail because a step has gone; "
    "name a build that passes too, with a second --nomad, and the result will still pass on it"
)


def _choose(trials: "list[Trial]", wanted: str | None, *, ran_out: bool) -> "tuple[Trial, Finding]":
    """Choose the first finding that matches `wanted`, preferring one that no known bug explains."""
    from mountproof.results.verdict import conclude
    from mountproof.search.trials import rank

    if not trials:
        raise BadInput("nothing to shrink: the scenario is not meant for these builds")
    every = [(trial, each) for trial in trials for each in conclude(trial.judge).findings]
    asked = [pair for pair in every if wanted in (None, pair[1].check, pair[1].full_rule)]
    if asked:
        trial, chosen = min(asked, key=lambda pair: (pair[1].entry is not None, rank(pair[1])))
        return trial, chosen
    for trial in trials:
        if trial.failed_to_run:
            raise HarnessError(f"the scenario could not be run: {trial.result.reason}")
    if ran_out:
        raise BadInput("nothing to shrink: the time ran out before the scenario showed the finding")
    others = ", ".join(dict.fromkeys(each.full_rule for _, each in every))
    shown = f"only {others}" if others else "no finding"
    raise BadInput(f"nothing to shrink: the scenario shows {shown} on these builds")


def _describe_size(scenario: "Scenario") -> str:
    counts = {
        "step": len(list(scenario.all_steps())),
        "job": len(scenario.jobs),
        "volume": len(scenario.volumes),
        "node": len(scenario.cluster.nodes),
    }
    return ", ".join(counted(count, word) for word, count in counts.items())
