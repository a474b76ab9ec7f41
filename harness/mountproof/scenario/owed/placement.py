"""Which allocations must be placed, which must not, and who holds each claim."""

from mountproof.scenario.intent import Intent
from mountproof.scenario.placement import clients_of, host_volumes_of
from mountproof.scenario.setup import Setup


def volumes_of(job: str, count: int, scenario: Setup) -> list[str]:
    """The volumes of a job, repeated for each allocation that uses them."""
    sources = scenario.jobs[job].volumes.values()
    return [scenario.volume_of(job, source, index) for source in sources for index in range(count)]


def users(volume: str, intent: Intent, scenario: Setup) -> list[str]:
    """The job of each allocation that should have the volume."""
    return [
        job
        for job, count in intent.jobs.items()
        if job not in intent.blocked
        for each in volumes_of(job, count, scenario)
        if each == volume
    ]


def why_unplaceable(job: str, count: int, intent: Intent, scenario: Setup) -> str | None:
    """What keeps this many allocations of a job from running, or None if they must run."""
    clients, wanted = intent.eligible_clients(scenario), volumes_of(job, count, scenario)
    homes = [scenario.clients_with(volume) for volume in host_volumes_of(scenario, job)]
    if not (nodes := set(clients).intersection(clients_of(scenario, job) or clients, *homes)):
        return "the job has no client to run on"
    for volume in wanted:
        if volume not in intent.volumes:
            return "a volume of the job does not exist"
        holders = [each for each in users(volume, intent, scenario) if each != job] + [job] * wanted.count(volume)
        writers = sum(not scenario.jobs[each].read_only for each in holders)
        if not scenario.volumes[volume].mode.admits(writers, len(holders) - writers):
            return "a volume of the job has no claim left"
        needed = scenario.volumes[volume].topology.items()
        if not (nodes := {node for node in nodes if needed <= scenario.plugin.topology.get(node, {}).items()}):
            return "no client has the topology of the job's volumes"
    if (limit := scenario.plugin.volume_limit) and all(
        len(scenario.csi_volumes.keys() & {*wanted, *_surely_on(node, intent, scenario)}) > limit for node in nodes
    ):
        return "the plugin takes no more volumes on the job's clients"
    return None


def _surely_on(node: str, intent: Intent, scenario: Setup) -> list[str]:
    return [
        volume
        for job, count in intent.jobs.items()
        if job not in intent.blocked and (clients_of(scenario, job) or scenario.cluster.names("client")) == [node]
        for volume in volumes_of(job, count, scenario)
    ]


def are_claims_known(intent: Intent, scenario: Setup) -> bool:
    """A file's job, a batch job, a deployment or a blocked job that may have woken can hold claims, or none."""
    jobs = {name: scenario.jobs[name] for name in intent.jobs}
    return (
        not (intent.deploying or intent.launched or intent.drained or intent.killed or intent.cut)
        and not any(job.file or job.may_complete for job in jobs.values())
        and all(why_unplaceable(job, intent.jobs[job], intent, scenario) for job in intent.blocked & jobs.keys())
    )
