"""Actions on jobs."""

from collections.abc import Callable

from mountproof.history.views import Alloc, Sample
from mountproof.nomad.jobs import job_hcl
from mountproof.runner.actions.registry import Deferred, act, defer
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.steps import jobs


@act.register
def _run(step: jobs.Run, cluster: LiveCluster) -> Deferred:
    cluster.recorder.save(f"jobs/{step.job}.nomad.hcl", job_hcl(cluster.scenario, step.job))
    job = cluster.nomad.parse_scenario_job(cluster.scenario, step.job)
    cluster.recorder.record(job.record())
    return defer(cluster.nomad.register_job, job)


@act.register
def _stop(step: jobs.Stop, cluster: LiveCluster) -> Deferred:
    return defer(cluster.nomad.stop_job, step.job, purge=step.purge)


@act.register
def _scale(step: jobs.Scale, cluster: LiveCluster) -> Deferred:
    group = next((alloc.group for alloc in cluster.state.now.allocs_of(step.job)), "app")
    return defer(cluster.nomad.scale_job, step.job, group, step.count)


def _for_each_alloc(cluster: LiveCluster, job: str, request: Callable[[Alloc], Sample]) -> Deferred:
    allocs = [alloc for alloc in cluster.state.now.allocs_of(job) if alloc.wanted]
    return lambda: [request(alloc) for alloc in allocs]


@act.register
def _restart_job(step: jobs.RestartJob, cluster: LiveCluster) -> Deferred:
    return _for_each_alloc(cluster, step.job, cluster.nomad.stop_alloc)


@act.register
def _restart_alloc(step: jobs.RestartAlloc, cluster: LiveCluster) -> Deferred:
    return _for_each_alloc(cluster, step.job, cluster.nomad.restart_alloc)
