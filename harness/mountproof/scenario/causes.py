"""What a scenario does beyond running and stopping jobs. Two bugs that break one rule are told apart by it."""

from mountproof.scenario.fields import split_name
from mountproof.scenario.model import Scenario, role_of
from mountproof.scenario.steps import jobs, nodes, plugin, requests
from mountproof.scenario.steps.base import Expectation, Step

AT_ONCE = "allocations that come and go at once"


def causes(scenario: Scenario, until: str | None = None) -> frozenset[str]:
    """Up to the step with that `id`. A delay is no cause: it only makes sure of a race that is there without it."""
    steps = [step for _, _, step in scenario.all_steps()]
    steps = steps[: next((number for number, step in enumerate(steps, 1) if until and step.id == until), None)]
    used = {step.job: scenario.jobs[step.job] for step in steps if isinstance(step, jobs.Run)}
    volumes = {scenario.volume_of(name, source) for name, job in used.items() for source in job.volumes.values()}
    shapes = {
        "a restart of a client": scenario.is_upgrade,
        "one ID in two namespaces": len({split_name(name)[1] for name in volumes}) < len(volumes),
        "a reader": any(job.read_only for job in used.values()),
        "a shutdown delay": any(job.shutdown_delay for job in used.values()),
        AT_ONCE: any(job.count > 1 for job in used.values()) or not all(getattr(s, "wait", True) for s in steps),
    }
    return frozenset({*filter(None, map(_cause, steps)), *(name for name, there in shapes.items() if there)})


def _cause(step: Step) -> str | None:
    match step:
        case jobs.Run() | jobs.Stop() | plugin.Heal() | plugin.Release() | nodes.Start() | nodes.Undrain():
            return None
        case Expectation() | requests.Api() | requests.Cli():
            return None
        case nodes.Restart() | nodes.Upgrade() | nodes.Kill():
            return f"a restart of a {role_of(step.node)}"
        case jobs.Scale() | jobs.RestartJob() | nodes.Drain(keep_plugin=True):
            return AT_ONCE
        case plugin.Fault():
            return f"a failed {step.fault.rpc}" if step.fault.error else AT_ONCE if step.fault.hold else None
    return step.key
