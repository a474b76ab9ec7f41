"""What a scenario does beyond running and stopping jobs. Two bugs that break one rule are told apart by it."""

from collections.abc import Collection, Sequence

from mountproof.scenario.fields import split_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps.base import CONCURRENCY, Step
from mountproof.scenario.steps.jobs import Run
from mountproof.scenario.steps.nodes import restart_of


def causes(scenario: Scenario, until: str | None = None) -> frozenset[str]:
    """The triggers of the scenario's steps and jobs, up to the step whose `id` is `until`."""
    steps = [step for _, _, step in scenario.all_steps()]
    steps = steps[: next((number for number, step in enumerate(steps, 1) if until and step.id == until), None)]
    return causes_among(steps, scenario) | ({restart_of("client")} if scenario.is_upgrade else set())


def causes_among(steps: Sequence[Step], scenario: Scenario) -> frozenset[str]:
    """The triggers of these steps, and of the jobs that they run."""
    used = {step.job: scenario.jobs[step.job] for step in steps if isinstance(step, Run)}
    volumes = {scenario.volume_of(name, source) for name, job in used.items() for source in job.volumes.values()}
    shapes = causes_of_jobs(
        volumes,
        reads=any(job.read_only for job in used.values()),
        delays=any(job.shutdown_delay for job in used.values()),
        sets_options=any(job.mount_options for job in used.values()),
        overlaps=any(scenario.count_of(job) > 1 for job in used) or not all(step.waits for step in steps),
    )
    return shapes | {trigger for step in steps if (trigger := step.trigger())}


def causes_of_jobs(
    volumes: Collection[str], *, reads: bool, delays: bool, sets_options: bool, overlaps: bool
) -> frozenset[str]:
    shapes = {
        "one ID in two namespaces": len({split_name(name)[1] for name in volumes}) < len(volumes),
        "a reader": reads,
        "a shutdown delay": delays,
        "a job's own mount options": sets_options,
        CONCURRENCY: overlaps,
    }
    return frozenset(name for name, present in shapes.items() if present)
