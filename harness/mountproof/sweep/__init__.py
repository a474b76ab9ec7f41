"""Makes upgrade scenarios of a plain scenario, with the upgrade at each of its moments in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mountproof.errors import BadInput
from mountproof.plan.matrix import Selection, Slot, slots
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps.requests import Request
from mountproof.scenario.vocabulary import PLUGIN_JOBS
from mountproof.sweep.points import Swept

_PLUGIN_JOB_IDS = [job.partition("/")[2] for job in PLUGIN_JOBS.values()]


def require_sweepable(selection: Selection) -> None:
    if selection.skewed or any(len(path) > 2 for path in selection.paths):
        raise BadInput("--sweep tries one upgrade at every moment; name it with --from and --to, or with --nomad")


def why_not_swept(scenario: Scenario) -> str | None:
    if scenario.is_upgrade or scenario.orders_itself:
        return "it places its own upgrades, and a sweep takes a scenario with none"
    for step in scenario.steps:
        changes = isinstance(step, Request) and step.changes_cluster
        if changes and any(job in step.model_dump_json() for job in _PLUGIN_JOB_IDS):
            return "it changes the plugin's jobs itself, so nothing says whether an upgrade should leave them healthy"
    return None


def slots_of(swept: Sequence[Swept], selection: Selection) -> Iterator[Slot]:
    """Yield a case for each point and order, but for those in which the upgrade or the hold makes a step impossible."""
    for each in swept:
        for order in selection.orders:
            try:
                (slot,) = slots(each.scenario, replace(selection, orders=(order,)))
            except BadInput:  # For one, the upgrade starts an agent that the scenario will start itself.
                continue
            yield replace(slot, plan=each.placed_in(slot.plan))
