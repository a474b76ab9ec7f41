"""Says on which clients a job may run.

A scenario is written for its own number of clients. Two jobs that it runs on its only client must still meet there when
a profile adds more, or a step such as `restart: client-1` would hit them only by chance.
"""

from mountproof.scenario.fields import requested_volume
from mountproof.scenario.outline import outline
from mountproof.scenario.setup import ClusterSpec, Job, Setup
from mountproof.scenario.vocabulary import SYSTEM_JOB_TYPES


def job_clients(cluster: ClusterSpec) -> list[str]:
    """Return the clients to which the cluster keeps its jobs, or an empty list if they may run on any."""
    return cluster.clients_for_jobs if len(cluster.clients_for_jobs) < cluster.clients else []


def clients_of(scenario: Setup, name: str) -> list[str]:
    """Return the clients to which the job is constrained, or an empty list if the scheduler has a free choice."""
    job = scenario.jobs[name]
    if job.node:
        return [job.node]
    if job.file and _places_itself(job.file.contents()):
        return []
    return job_clients(scenario.cluster)


def host_volumes_of(scenario: Setup, name: str) -> list[str]:
    """Return the scenario's host volumes that the job's first allocation asks for."""
    job = scenario.jobs[name]
    blocks = [each for each in outline(job.file.contents()).walk() if each.get("type") == "host"] if job.file else []
    named = [scenario.volume_of(name, source) for source in job.volumes.values()] + [
        requested_volume(name, each.get("source") or "", 0 if each.get("per_alloc") == "true" else None)
        for each in blocks
    ]
    return [each for each in named if each in scenario.volumes and scenario.volumes[each].host]


def runs_on_every_client(job: Job) -> bool:
    jobs = outline(job.file.contents()).all("job") if job.file else []
    return any(each.get("type") in SYSTEM_JOB_TYPES for each in jobs)


def _places_itself(hcl: str) -> bool:
    """Whether a job file asks for particular clients, or for several, which another constraint could deny it."""
    for block in outline(hcl).walk():
        if block.name == "spread":
            return True
        words = (word for entry in block.entries for word in (entry.name, entry.value or ""))
        if block.name in ("constraint", "affinity") and any(
            "distinct_" in each or ".unique." in each for each in words
        ):
            return True
    return False
