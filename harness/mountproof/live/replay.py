"""Saves all that has been done to a cluster that is up as a scenario, with the command that runs it."""

import shlex
from itertools import pairwise

from mountproof.live.commands import Commands
from mountproof.plan.model import PlannedStep
from mountproof.results.case import SCENARIO_FILE
from mountproof.runner.paused_case import PausedCase
from mountproof.scenario.dump import text_of
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.jobs import Settle
from mountproof.scenario.steps.nodes import Downgrade, Upgrade

_STILL_NEEDED = ("--backend", "--inventory", "--image", "--source", "--time-scale")


class Replay:
    def __init__(self, paused: PausedCase, commands: Commands) -> None:
        self._paused, self._commands = paused, commands
        self._scenario = paused.cluster.scenario
        self._words = shlex.split(paused.cluster.state.case.again)

    def save(self) -> list[str]:
        """Make the saved scenario the case's `again`, if the person has done anything. Return the lines that say so."""
        cluster, lines = self._paused.cluster, [f"not in the scenario: {each}" for each in self._commands.unrecorded]
        plan, recorder = cluster.state.plan, cluster.recorder
        steps = self._commands.steps_after(0)
        if not any(self._commands.steps_after(number) for number in range(len(plan.steps) + 1)):
            return lines
        if (flags := self._build_flags()) is None:
            return [*lines, "no scenario is saved, since one can't go through these builds in this order"]
        for planned in plan.steps:
            steps += [self._plain(planned), *self._commands.steps_after(planned.number or 0)]
        steps = [step for step, later in zip(steps, [*steps[1:], None], strict=True) if not _both_settle(step, later)]
        for step in steps:
            recorder.secrets.find_in_step(step)
        recorder.save(SCENARIO_FILE, text_of(recorder.secrets.conceal(self._with_steps(steps))))
        # The scenario has the profile in it, but for the secrets of a CSI driver.
        names = (*_STILL_NEEDED, *["--profile"] * bool(self._scenario.plugin.is_own))
        flags += [word for pair in pairwise(self._words) if pair[0] in names for word in pair]
        again = shlex.join(["mountproof", "run", str(recorder.folder.absolute() / SCENARIO_FILE), *flags])
        self._paused.set_again(again)
        return [*lines, f"again: {again}"]

    def _build_flags(self) -> list[str] | None:
        cluster = self._paused.cluster
        plan, specs = cluster.state.plan, [build.spec for build in cluster.builds]
        later = {specs[each.build or 0] for each in plan.steps if isinstance(each.step, Upgrade | Downgrade)}
        if plan.shape == "skewed":
            return None if later else ["--server", specs[0], "--client", specs[1]]
        if len(later := later - {specs[0]}) > 1:
            return None
        return ["--from", specs[0], "--to", *later] if later else ["--nomad", specs[0]]

    def _plain(self, planned: PlannedStep) -> Step:
        """The step as it was taken, with no condition left to decide."""
        step, builds = planned.step.model_copy(update={"when": None, "unless": None}), self._paused.cluster.builds
        if not isinstance(step, Upgrade | Downgrade):
            return step
        rest = step.model_dump(exclude_defaults=True, exclude={step.key})
        if builds[planned.build or 0].spec != builds[0].spec:
            return Upgrade(upgrade=step.node, **rest)
        has_new = len(self._build_flags() or ()) > 2
        return Downgrade(downgrade=step.node, **rest) if has_new else Upgrade(upgrade=step.node, **rest)

    def _with_steps(self, steps: list[Step]) -> Scenario:
        ids = {None, *(step.id for step in steps)}
        bugs = [bug.model_copy(update={"sometimes": True}) for bug in self._scenario.known_bugs if bug.at in ids]
        rest = {"mixed": None, "upgraded": None, "teardown": False, "requires": None}
        return self._scenario.model_copy(update={"steps": tuple(steps), "known_bugs": tuple(bugs), **rest})


def _both_settle(step: Step, later: Step | None) -> bool:
    return isinstance(step, Settle) and isinstance(later, Settle)
