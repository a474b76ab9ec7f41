"""The `api` and `cli` steps."""

import shlex
from collections.abc import Sequence
from typing import Any

from mountproof.errors import HarnessError
from mountproof.history.views import Alloc, Sample
from mountproof.hosts import paths
from mountproof.nomad.volumes import secrets_of
from mountproof.runner.actions.registry import Ask, act
from mountproof.runner.agent import REQUEST_TIMEOUT
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.steps.requests import Api, Cli
from mountproof.scenario.templates import by_either_name, fill


def _in_order(oldest_first: Sequence[Alloc]) -> list[Alloc]:
    """The running ones first, by their index, and then those that have ended, the latest first."""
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
def _api(step: Api, cluster: LiveCluster) -> Ask:
    method, path = _filled(step.api, cluster).split(maxsplit=1)
    api, body = cluster.api, _filled(step.body, cluster)
    return lambda: [api.request(method, path, body) for _ in range(step.samples)]


@act.register
def _cli(step: Cli, cluster: LiveCluster) -> Ask:
    planned = cluster.state.planned
    assert planned is not None
    assert planned.build is not None
    argv = [paths.nomad(cluster.builds[planned.build].sha256), *shlex.split(_filled(step.cli, cluster))]
    host, env, stdin = cluster.server.host, cluster.cli_environment(), _filled(step.stdin, cluster).encode()
    timeout = REQUEST_TIMEOUT * cluster.settings.time_scale

    def run() -> Sample:
        done = host.run(argv, env=env, stdin=stdin, timeout=timeout)
        if done.status is None:
            raise HarnessError(f"`nomad {step.cli}` did not end within {timeout:g} s")
        return Sample(status=done.status, text=done.stdout + done.stderr)

    return lambda: [run() for _ in range(step.samples)]
