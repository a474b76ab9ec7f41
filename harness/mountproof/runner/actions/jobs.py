"""Actions on jobs."""

from mountproof.nomad.jobs import OwnJob, ParsedJob, job_hcl
from mountproof.nomad.transport import named
from mountproof.runner.actions.registry import Ask, act, ask
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.fields import split_name
from mountproof.scenario.steps import jobs


@act.register
def _run(step: jobs.Run, cluster: LiveCluster) -> Ask:
    hcl = job_hcl(cluster.scenario, step.job)
    cluster.recorder.save(f"jobs/{step.job}.nomad.hcl", hcl)
    job = (
        OwnJob(cluster.api, cluster.scenario, step.job)
        if cluster.scenario.jobs[step.job].file
        else ParsedJob(cluster.api, hcl)
    )
    cluster.recorder.record(job.record())
    return ask(cluster, *job.registration())


@act.register
def _stop(step: jobs.Stop, cluster: LiveCluster) -> Ask:
    return ask(cluster, "DELETE", named("/v1/job", step.job, purge=str(step.purge).lower()))


@act.register
def _scale(step: jobs.Scale, cluster: LiveCluster) -> Ask:
    group = next((alloc.group for alloc in cluster.state.now.allocs_of(step.job)), "app")
    return ask(cluster, "POST", named("/v1/job", step.job, "/scale"), {"Count": step.count, "Target": {"Group": group}})


def _each_alloc(cluster: LiveCluster, job: str, path: str) -> Ask:
    api, namespace = cluster.api, split_name(job)[0]
    allocs = [alloc.id for alloc in cluster.state.now.allocs_of(job) if alloc.wanted]
    return lambda: [api.request("POST", f"{path.format(alloc)}?namespace={namespace}", {}) for alloc in allocs]


@act.register
def _restart_job(step: jobs.RestartJob, cluster: LiveCluster) -> Ask:
    return _each_alloc(cluster, step.job, "/v1/allocation/{}/stop")


@act.register
def _restart_alloc(step: jobs.RestartAlloc, cluster: LiveCluster) -> Ask:
    return _each_alloc(cluster, step.job, "/v1/client/allocation/{}/restart")
