"""Sends requests one after the other, so that the allocations which they start or stop never meet."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from mountproof.checks.expectation.allocations import is_changing
from mountproof.history.views import Sample
from mountproof.runner.actions.registry import Deferred
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.waiting import WaitTimedOut, wait_until
from mountproof.scenario import rules

_OBSERVATIONS = 3
"""The first may have begun before the request, and each reads its witnesses in turn."""


def in_turn(cluster: LiveCluster, requests: Sequence[Callable[[], Sample]]) -> Deferred:
    """No request follows one that was refused."""

    def send() -> list[Sample]:
        answers: list[Sample] = []
        for request in requests:
            if answers:
                _await_rest(cluster)
            answers.append(request())
            if answers[-1].status != 200:
                break
        return answers

    return send


def change_job(cluster: LiveCluster, job: str, requests: Sequence[Callable[[], Sample]]) -> Deferred:
    """Sends changes to a job in turn. In a scenario that goes one at a time, none meets a deployment either.

    To mark a job stable, Nomad saves the deployed version again, and so undoes a change that came in that moment.
    """

    def send(request: Callable[[], Sample]) -> Sample:
        if cluster.scenario.one_at_a_time:
            await_deployment(cluster, job)
        return request()

    return in_turn(cluster, [partial(send, each) for each in requests])


def await_deployment(cluster: LiveCluster, job: str) -> None:
    submitted = cluster.state.now.jobs.get(job)
    if submitted and submitted.deploy_seconds:
        seconds = (submitted.deploy_seconds + rules.JOB / 2) * cluster.options.time_scale
        with suppress(WaitTimedOut):
            what = f"the deployment of {job} to end"
            wait_until(what, lambda: not cluster.nomad.is_deploying(job), seconds, cluster.log)


def _await_rest(cluster: LiveCluster) -> None:
    state, judge, calm = cluster.state, cluster.recorder.judge, set[float]()
    reported = {finding.violation.key for finding in list(judge.findings)}

    def is_at_rest() -> bool:
        now = state.now
        is_busy = (
            now.nomad.scheduling
            or any(is_changing(alloc, state) for alloc in now.nomad.allocs if now.job_of(alloc))
            or any(call.volume for call in list(state.open_calls.values()))
            or any(each.rule in rules.STUCK and each.key not in reported for each in judge.wrong)
        )
        if is_busy:
            calm.clear()
        else:
            calm.add(state.time)
        return len(calm) > _OBSERVATIONS

    seconds = rules.CLEANUP + max(map(state.stop_seconds, state.now.nomad.allocs), default=0)
    with suppress(WaitTimedOut):  # The checks report what never comes to rest.
        wait_until("the last start or stop to finish", is_at_rest, seconds * cluster.options.time_scale, cluster.log)
