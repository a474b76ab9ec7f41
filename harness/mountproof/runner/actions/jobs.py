"""Actions on jobs."""

from collections.abc import Callable
from contextlib import suppress

from mountproof.errors import Unsupported
from mountproof.history.views import Alloc, Sample
from mountproof.nomad.jobs import job_hcl
from mountproof.runner.actions.registry import Deferred, act, defer
from mountproof.runner.job_needs import needed_service
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.waiting import WaitTimedOut, wait_until
from mountproof.scenario import rules
from mountproof.scenario.steps import jobs


@act.register
def _run(step: jobs.Run, cluster: LiveCluster) -> Deferred:
    cluster.recorder.save(f"jobs/{step.job}.nomad.hcl", job_hcl(cluster.scenario, step.job))
    job = cluster.nomad.parse_scenario_job(cluster.scenario, step.job)
    cluster.recorder.record(job.record())
    nomad, is_own = cluster.nomad, cluster.scenario.jobs[step.job].file is not None

    def register() -> list[Sample]:
        answer = nomad.register_job(job)
        if is_own and answer.status != 200 and (cause := needed_service(step.job, answer.text)):
            raise Unsupported(cause)
        return [answer]

    return register


@act.register
def _stop(step: jobs.Stop, cluster: LiveCluster) -> Deferred:
    return defer(cluster.nomad.stop_job, step.job, purge=step.purge)


@act.register
def _stop_jobs(step: jobs.StopJobs, cluster: LiveCluster) -> Deferred:
    nomad, state = cluster.nomad, cluster.state
    names = list(dict.fromkeys([*state.now.nomad.blocked, *state.now.unfinished_jobs]))

    def stop(job: str) -> Sample:
        answer = nomad.stop_job(job, purge=False)
        seconds = rules.JOB + max(map(state.stop_seconds, state.now.allocs_of(job)), default=0)
        with suppress(WaitTimedOut):  # The step's own wait reports a job that does not stop.
            wait_until(
                f"{job} to stop",
                lambda: job not in state.now.unfinished_jobs,
                seconds * cluster.options.time_scale,
                cluster.log,
            )
        return answer

    return lambda: [stop(job) for job in names]


@act.register
def _scale(step: jobs.Scale, cluster: LiveCluster) -> Deferred:
    nomad, job = cluster.nomad, cluster.state.now.jobs[step.job]

    def scale() -> list[Sample]:
        """Nomad refuses to scale a job during a deployment. If that never ends, the refusal is the step's finding."""
        if job.deploy_seconds:
            seconds = (job.deploy_seconds + rules.JOB / 2) * cluster.options.time_scale
            with suppress(WaitTimedOut):
                what = f"the deployment of {step.job} to end"
                wait_until(what, lambda: not nomad.is_deploying(step.job), seconds, cluster.log)
        return [nomad.scale_job(step.job, step.group or job.first_group, step.count)]

    return scale


def _for_each_alloc(cluster: LiveCluster, job: str, request: Callable[[Alloc], Sample]) -> Deferred:
    allocs = [alloc for alloc in cluster.state.now.allocs_of(job) if alloc.wanted]
    return lambda: [request(alloc) for alloc in allocs]


@act.register
def _restart_job(step: jobs.RestartJob, cluster: LiveCluster) -> Deferred:
    return _for_each_alloc(cluster, step.job, cluster.nomad.stop_alloc)


@act.register
def _restart_alloc(step: jobs.RestartAlloc, cluster: LiveCluster) -> Deferred:
    return _for_each_alloc(cluster, step.job, cluster.nomad.restart_alloc)
