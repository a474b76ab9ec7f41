"""Actions on jobs."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from mountproof.errors import Unsupported
from mountproof.history.records import JobSubmitted
from mountproof.history.views import Alloc, Sample
from mountproof.nomad.jobs import ParsedJob, ScenarioJob, job_hcl, needs_log_collectors
from mountproof.nomad.stand_in import FINISH_SIGNAL
from mountproof.runner.actions.registry import Deferred, act, defer
from mountproof.runner.actions.turns import await_deployment, change_job, in_turn
from mountproof.runner.job_needs import needed_service
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.waiting import WaitTimedOut, wait_until
from mountproof.scenario import rules
from mountproof.scenario.steps import batch, deployments, jobs
from mountproof.versions import parse_version


@act.register
def _run(step: jobs.Run, cluster: LiveCluster) -> Deferred:
    return _submit(step.job, cluster.state.intent.revision_of(step.job), cluster)


@act.register
def _deploy(step: deployments.Deploy, cluster: LiveCluster) -> Deferred:
    return _submit(step.job, cluster.state.intent.latest_revision, cluster)


def _parsed(name: str, revision: int, cluster: LiveCluster) -> ScenarioJob:
    versions = [cluster.builds[cluster.state.builds[server.name]].version for server in cluster.of_role("server")]
    hcl = job_hcl(
        cluster.scenario, name, min(versions, key=parse_version), collects_logs=needs_log_collectors(cluster.state.plan)
    )
    cluster.recorder.save(f"jobs/{name}.nomad.hcl", hcl)
    job = cluster.nomad.parse_scenario_job(cluster.scenario, name, hcl)
    if revision:
        job.revise(revision, broken=revision in cluster.state.intent.broken)
    return job


def _wanted(job: str, cluster: LiveCluster) -> list[Alloc]:
    return [alloc for alloc in cluster.state.now.allocs_of(job) if alloc.wanted]


def _submit(name: str, revision: int, cluster: LiveCluster) -> Deferred:
    job, nomad = _parsed(name, revision, cluster), cluster.nomad
    cluster.recorder.record(job.record())

    def register(each: ParsedJob) -> Sample:
        answer = nomad.register_job(each)
        if cluster.scenario.jobs[name].file and answer.status != 200 and (cause := needed_service(name, answer.text)):
            raise Unsupported(cause)
        return answer

    smaller = job.smaller() if cluster.scenario.one_at_a_time and not _wanted(name, cluster) else []
    return change_job(cluster, name, [partial(register, each) for each in (*smaller, job)])


@act.register
def _stop(step: jobs.Stop, cluster: LiveCluster) -> Deferred:
    nomad, running = cluster.nomad, len(_wanted(step.job, cluster))
    smaller: list[ParsedJob] = []
    if cluster.scenario.one_at_a_time and running > 1:
        smaller = _parsed(step.job, cluster.state.intent.revision_of(step.job), cluster).smaller()[: running - 1]
    shrinking = [partial(nomad.register_job, each) for each in reversed(smaller)]
    return change_job(cluster, step.job, [*shrinking, partial(nomad.stop_job, step.job, purge=step.purge)])


@act.register
def _stop_jobs(step: jobs.StopJobs, cluster: LiveCluster) -> Deferred:
    nomad, state = cluster.nomad, cluster.state
    names = list(dict.fromkeys([*state.now.nomad.blocked, *state.now.unfinished_jobs]))

    def stop(job: str) -> Sample:
        (answer,) = change_job(cluster, job, [partial(nomad.stop_job, job, purge=False)])()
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
def _settle(step: jobs.Settle, cluster: LiveCluster) -> None:
    """The step only waits."""


@act.register
def _scale(step: jobs.Scale, cluster: LiveCluster) -> Deferred:
    nomad, job = cluster.nomad, cluster.state.now.jobs[step.job]

    def scale() -> list[Sample]:
        """Nomad refuses to scale a job during a deployment. If that never ends, the refusal is the step's finding."""
        await_deployment(cluster, step.job)
        return [nomad.scale_job(step.job, step.group or job.first_group, step.count)]

    return scale


def _for_each_alloc(cluster: LiveCluster, job: str, request: Callable[[Alloc], Sample]) -> Deferred:
    allocs = _wanted(job, cluster)
    return lambda: [request(alloc) for alloc in allocs]


@act.register
def _restart_job(step: jobs.RestartJob, cluster: LiveCluster) -> Deferred:
    return _for_each_alloc(cluster, step.job, cluster.nomad.stop_alloc)


@act.register
def _restart_alloc(step: jobs.RestartAlloc, cluster: LiveCluster) -> Deferred:
    return _for_each_alloc(cluster, step.job, cluster.nomad.restart_alloc)


@act.register
def _crash(step: jobs.Crash, cluster: LiveCluster) -> None:
    now = cluster.state.now
    for alloc in now.allocs_of(step.job):
        for task in now.processes.get(alloc.id, {}).values():
            cluster.agents[alloc.node].host.signal(task.pid, "SIGKILL")
            cluster.log.info("killed the task %s of %s on %s", task.name, now.describe(alloc), alloc.node)


@act.register
def _promote(step: deployments.Promote, cluster: LiveCluster) -> Deferred:
    return defer(cluster.nomad.settle_deployment, step.job, "promote")


@act.register
def _fail_deployment(step: deployments.FailDeployment, cluster: LiveCluster) -> Deferred:
    return defer(cluster.nomad.settle_deployment, step.job, "fail")


@act.register
def _revert(step: deployments.Revert, cluster: LiveCluster) -> Deferred:
    return defer(cluster.nomad.revert_job, step.job, cluster.state.intent.revision_of(step.job))


@act.register
def _dispatch(step: batch.Dispatch, cluster: LiveCluster) -> Deferred:
    return defer(cluster.nomad.dispatch_job, step.job)


@act.register
def _force(step: batch.Force, cluster: LiveCluster) -> Deferred:
    time.sleep(1)  # Nomad names a launched job after the second of its launch, so two in one second would be one job.
    return defer(cluster.nomad.force_job, step.job)


@act.register
def _finish(step: batch.Finish, cluster: LiveCluster) -> Deferred:
    nomad, now = cluster.nomad, cluster.state.now

    def finish(alloc: Alloc, job: JobSubmitted) -> Sample:
        tasks = [task.name for task in job.tasks_of(alloc.group) if not task.hook]
        answers = [nomad.signal_task(alloc, task, FINISH_SIGNAL) for task in tasks]
        return next((each for each in answers if each.status != 200), answers[-1])

    requests = [
        partial(finish, alloc, job)
        for alloc in now.allocs.values()
        if alloc.wanted and batch.is_of(alloc.job, step.job) and (job := now.job_of(alloc))
    ]
    return in_turn(cluster, requests) if cluster.scenario.one_at_a_time else lambda: [each() for each in requests]
