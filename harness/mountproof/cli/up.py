"""`mountproof up`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mountproof.cli import options
from mountproof.cli.completion import scenario_names
from mountproof.errors import BadInput

if TYPE_CHECKING:
    from mountproof.plan.model import Plan


class _RecordsArguments(click.Command):
    """Keeps the command's arguments, so that the background process can be started with the same ones."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = ["up", *args]
        return super().parse_args(ctx, args)


def step_number(plan: "Plan", until: str | None) -> int:
    from mountproof.scenario.fields import suggest

    ids = {planned.step.id: planned.number or 0 for planned in reversed(plan.steps) if planned.step.id}
    if until is None:
        return len(plan.steps)
    if until in map(str, range(len(plan.steps) + 1)):
        return int(until)
    if until in ids:
        return ids[until]
    hint = f"; of the ids, {suggest(until, ids)}" if ids else ""
    raise BadInput(f"--until: this case has no step `{until}`. `mountproof plan` lists its {len(plan.steps)}{hint}")


@click.command("up", cls=_RecordsArguments, short_help="Run a scenario, and leave its cluster up.")
@click.argument("scenario", shell_complete=scenario_names)
@options.version_options
@click.option(
    "--until", metavar="STEP", help="Stop after the step with this number or id. With 0, stop before the first step."
)
@options.profile_option
@options.machine_options
@options.out_option
def command(scenario: str, until: str | None, profile: Path | None, out: Path | None, **flags: Any) -> int:
    """Run one case of a scenario, and leave its cluster up in the background until `mountproof down`.

    \b
      mountproof up staging-collision --nomad 1.7.7
      mountproof up live-upgrade --from 1.7.7 --to 1.9.7 --order server-first --until 3

    The exit status is 0 once the cluster is up, whatever was found, 2 for bad input, and 3 if it did not come up.
    """
    from mountproof.cli import background

    versions = options.take(options.VersionFlags, flags)
    if not background.in_background():
        return background.launch(click.get_current_context().meta["arguments"])

    from mountproof.cli import pausing
    from mountproof.cli.case_run import CaseRun
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.live.channel import Channel
    from mountproof.live.forward import can_tell_owners
    from mountproof.report.folder import results_folder
    from mountproof.runner.case import Pause

    loaded, display = options.load([scenario], profile=profile), background.BackgroundDisplay()
    loaded = options.with_teardown(loaded, False)  # The point of `up` is to look at what still runs.
    down_requests: list[Channel] = []
    if len(loaded) != 1:
        raise BadInput(f"{scenario}: `up` takes one scenario, and this folder has {len(loaded)}")
    try:
        with open_session(options.take(MachineFlags, flags), display=display) as session:
            cases = session.cases(loaded, versions.select(session.target), profile, acl=not can_tell_owners())
            case = next((each for each in cases if not each.skip), cases[0])
            if case.skip:
                raise BadInput(f"{case.plan.scenario.name} is not for {case.plan.describe_versions()}: {case.skip}")
            pause = Pause(
                lambda paused: down_requests.append(pausing.serve_until_down(paused, display, display.detach)),
                step_number(case.plan, until),
            )
            if len(cases) > 1:
                display.note(f"these flags name {len(cases)} cases; taking {case.plan.describe_versions()}")
            with results_folder(out) as folder:
                folder.shown = folder.path.absolute()  # By the time of `down`, `latest` may lead to another run.
                with CaseRun(session, folder) as run:
                    run.add([replace(case, plan=case.plan.with_plugin(), pause=pause)])
    finally:
        for channel in down_requests:
            pausing.answer_down(channel, display.lines_since_detach or [])
    return 0 if down_requests else 3
