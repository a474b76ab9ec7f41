"""What a scenario does beyond running and stopping jobs. Two bugs that break one rule are told apart by it."""

from mountproof.scenario.fields import split_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps.base import CONCURRENCY
from mountproof.scenario.steps.jobs import Run
from mountproof.scenario.steps.nodes import restart_of


def causes(scenario: Scenario, until: str | None = None) -> frozenset[str]:
    """The triggers of the scenario's steps and jobs, up to the step whose `id` is `until`."""
    steps = [step for _, _, step in scenario.all_steps()]
    steps = steps[: next((number for number, step in enumerate(steps, 1) if until and step.id == until), None)]
    used = {step.job: scenario.jobs[step.job] for step in steps if isinstance(step, Run)}
    volumes = {scenario.volume_of(name, source) for name, job in used.items() for source in job.volumes.values()}
    shapes = {
        restart_of("client"): scenario.is_upgrade,
        "one ID in two namespaces": len({split_name(name)[1] for name in volumes}) < len(volumes),
        "a reader": any(job.read_only for job in used.values()),
        "a shutdown delay": any(job.shutdown_delay for job in used.values()),
        CONCURRENCY: any(job.count > 1 for job in used.values()) or not all(step.waits for step in steps),
    }
    triggers = {trigger for step in steps if (trigger := step.trigger())}
    return frozenset(triggers | {name for name, present in shapes.items() if present})
