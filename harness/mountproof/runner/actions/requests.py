"""The `api` and `cli` steps."""

import shlex
from collections.abc import Callable
from functools import partial
from typing import Any

from mountproof.checks.expectation.answers import kept_values
from mountproof.errors import HarnessError
from mountproof.history.records import VolumeSubmitted
from mountproof.history.views import Sample
from mountproof.nomad.transport import Unanswered
from mountproof.nomad.volume_specs import submitted_by_api, submitted_by_cli
from mountproof.nomad.volumes import secrets_of
from mountproof.runner.actions.registry import Deferred, act
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.request_effects import REGISTER
from mountproof.scenario.steps.requests import Api, Cli, Program, Shell
from mountproof.scenario.templates import by_either_name, fill

STREAM_SECONDS = 3.0


def _filled(value: Any, cluster: LiveCluster, *, is_json: bool = False) -> Any:
    now = cluster.state.now
    ids = {name: {"id": node.id} for moment in (cluster.state.before, now) for name, node in moment.nomad.nodes.items()}
    allocs = {job: now.allocs_running_first(job) for job in cluster.scenario.jobs}
    volumes = {
        name: {"secrets": secrets_of(volume)}
        | ({"external_id": now.external_ids[name]} if name in now.external_ids else {})
        | (_of_host_volume(name, cluster) if volume.host else {})
        for name, volume in cluster.scenario.volumes.items()
    }
    context = {
        "nodes": {name: {"address": agent.host.address, **ids.get(name, {})} for name, agent in cluster.agents.items()},
        "allocs": by_either_name({job: [{"id": each.id, "node": each.node} for each in allocs[job]] for job in allocs}),
        "volumes": by_either_name(volumes),
        "snapshots": by_either_name({name: {"id": snapshot} for name, snapshot in cluster.snapshots.items()}),
        "kept": cluster.kept,
        "cluster": cluster.location.for_templates(),
    }
    try:
        return fill(value, context, is_json=is_json)
    except ValueError as error:
        raise HarnessError(f"step {cluster.state.number}: {error}") from None


def _of_host_volume(name: str, cluster: LiveCluster) -> dict[str, str]:
    """The volume as the first of its clients has it."""
    known = cluster.state.now.host_volume(cluster.scenario.clients_with(name)[0], name)
    return {"id": known.id, "path": known.path} if known else {}


def with_expect_filled(step: Api | Program, cluster: LiveCluster) -> Api | Program:
    expect = _filled(step.expect.model_dump(), cluster, is_json=isinstance(step, Api))
    return step.model_copy(update={"expect": step.expect.model_validate(expect)})


def _limited_token(step: Api | Program, cluster: LiveCluster) -> str | None:
    if step.policy is None:
        return None
    try:
        token = cluster.nomad.create_token(f"mountproof-step-{cluster.state.number}", step.policy)
    except Unanswered as error:
        raise HarnessError(f"step {cluster.state.number}: no token could be made for its policy: {error}") from None
    cluster.recorder.keep_secret([token])
    for server in cluster.reachable("server"):
        server.wait_for(f"{server.name} to know the step's token", partial(server.nomad.knows_token, token))
    return token


def _repeated(step: Api | Program, cluster: LiveCluster, ask: Callable[[], Sample]) -> Deferred:
    def send() -> list[Sample]:
        samples = [ask() for _ in range(step.samples)]
        cluster.kept |= kept_values(step, samples[-1])[0]
        return samples

    return send


@act.register
def _api(step: Api, cluster: LiveCluster) -> Deferred:
    method, path = _filled(step.api, cluster).split(maxsplit=1)
    nomad, body = cluster.nomad, _filled(step.body, cluster, is_json=True)
    listen = (step.within or STREAM_SECONDS) * cluster.options.time_scale if step.is_stream else None
    if step.effect.like == REGISTER and method != "DELETE":
        for record in submitted_by_api(path, body, cluster.recorder.secrets.tag_key):
            cluster.recorder.record(record)
    token = _limited_token(step, cluster)
    return _repeated(step, cluster, lambda: nomad.request(method, path, body, listen=listen, token=token))


@act.register
def _cli(step: Cli, cluster: LiveCluster) -> Deferred:
    planned = cluster.state.planned
    assert planned is not None
    arguments, stdin = shlex.split(_filled(step.cli, cluster)), _filled(step.stdin, cluster)
    if step.effect.like == REGISTER:
        cluster.recorder.record(submitted_by_cli(arguments, stdin, cluster.recorder.secrets.tag_key))
    token = _limited_token(step, cluster)

    def run() -> Sample:
        answer = cluster.run_cli(arguments, stdin=stdin, build=planned.build, token=token)
        if answer.status is None:
            raise HarnessError(f"`nomad {step.cli}` did not end within {cluster.request_timeout:g} s")
        return answer

    return _repeated(step, cluster, run)


@act.register
def _shell(step: Shell, cluster: LiveCluster) -> Deferred:
    argv, stdin = _filled(step.command, cluster), _filled(step.stdin, cluster)
    cluster.recorder.record(VolumeSubmitted())  # It may register any volume.
    token = _limited_token(step, cluster)

    def run() -> Sample:
        done = cluster.run_on(step.shell, argv, stdin, cluster.request_timeout, token=token)
        if done.status is None:
            raise HarnessError(f"{argv[0]} did not end within {cluster.request_timeout:g} s")
        return Sample(status=done.status, text=done.stdout + done.stderr)

    return _repeated(step, cluster, run)
