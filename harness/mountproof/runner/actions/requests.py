"""The `api` and `cli` steps."""

import shlex
from collections.abc import Sequence
from typing import Any

from mountproof.errors import HarnessError
from mountproof.history.views import Alloc, Sample
from mountproof.nomad.volumes import secrets_of
from mountproof.runner.actions.registry import Deferred, act
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.steps.requests import Api, Cli
from mountproof.scenario.templates import by_either_name, fill

STREAM_SECONDS = 3.0


def _in_order(oldest_first: Sequence[Alloc]) -> list[Alloc]:
    """Put the running allocations first, by their index, and then those that have ended, the latest first."""
    running = sorted((alloc for alloc in oldest_first if alloc.wanted), key=lambda alloc: alloc.index)
    return running + [alloc for alloc in reversed(oldest_first) if not alloc.wanted]


def _filled(value: Any, cluster: LiveCluster) -> Any:
    now = cluster.state.now
    ids = {name: {"id": node.id} for moment in (cluster.state.before, now) for name, node in moment.nomad.nodes.items()}
    allocs = {job: _in_order(now.allocs_of(job)) for job in cluster.scenario.jobs}
    volumes = {
        name: {"secrets": secrets_of(volume)}
        | ({"external_id": now.external_ids[name]} if name in now.external_ids else {})
        for name, volume in cluster.scenario.volumes.items()
    }
    context = {
        "nodes": {name: {"address": agent.host.address, **ids.get(name, {})} for name, agent in cluster.agents.items()},
        "allocs": by_either_name({job: [{"id": each.id, "node": each.node} for each in allocs[job]] for job in allocs}),
        "volumes": by_either_name(volumes),
        "snapshots": by_either_name({name: {"id": snapshot} for name, snapshot in cluster.snapshots.items()}),
    }
    try:
        return fill(value, context)
    except ValueError as error:
        raise HarnessError(f"step {cluster.state.number}: {error}") from None


def with_expect_filled(step: Api | Cli, cluster: LiveCluster) -> Api | Cli:
    expect = _filled(step.expect.model_dump(), cluster)
    return step.model_copy(update={"expect": step.expect.model_validate(expect)})


@act.register
def _api(step: Api, cluster: LiveCluster) -> Deferred:
    method, path = _filled(step.api, cluster).split(maxsplit=1)
    nomad, body = cluster.nomad, _filled(step.body, cluster)
    listen = (step.within or STREAM_SECONDS) * cluster.options.time_scale if step.is_stream else None
    return lambda: [nomad.request(method, path, body, listen=listen) for _ in range(step.samples)]


@act.register
def _cli(step: Cli, cluster: LiveCluster) -> Deferred:
    planned = cluster.state.planned
    assert planned is not None
    arguments, stdin = shlex.split(_filled(step.cli, cluster)), _filled(step.stdin, cluster)

    def run() -> Sample:
        answer = cluster.run_cli(arguments, stdin=stdin, build=planned.build)
        if answer.status is None:
            raise HarnessError(f"`nomad {step.cli}` did not end within {cluster.request_timeout:g} s")
        return answer

    return lambda: [run() for _ in range(step.samples)]
