"""What a scenario does beyond running and stopping jobs. Cases are ordered, and reproducers compared, by it."""

from collections.abc import Sequence

from mountproof.scenario.fields import split_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps.base import CONCURRENCY, Step
from mountproof.scenario.steps.jobs import Run
from mountproof.scenario.steps.nodes import restart_of


def causes(scenario: Scenario) -> frozenset[str]:
    """The triggers of the scenario's steps and jobs."""
    steps = [step for _, _, step in scenario.all_steps()]
    return causes_among(steps, scenario) | ({restart_of("client")} if scenario.is_upgrade else set())


def causes_among(steps: Sequence[Step], scenario: Scenario) -> frozenset[str]:
    """The triggers of these steps, and of the jobs that they run."""
    used = {step.job: scenario.jobs[step.job] for step in steps if isinstance(step, Run)}
    volumes = {scenario.volume_of(name, source) for name, job in used.items() for source in job.volumes.values()}
    shapes = {
        "one ID in two namespaces": len({split_name(name)[1] for name in volumes}) < len(volumes),
        "a reader": any(job.read_only for job in used.values()),
        "a shutdown delay": any(job.shutdown_delay for job in used.values()),
        "a job's own mount options": any(job.mount_options for job in used.values()),
        CONCURRENCY: any(scenario.count_of(job) > 1 for job in used) or not all(step.waits for step in steps),
    }
    triggers = {trigger for step in steps if (trigger := step.trigger())}
    return frozenset(name for name, present in shapes.items() if present) | triggers
