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
from mountproof.runner.site import Site
from mountproof.scenario.lint import by_either_name
from mountproof.scenario.steps.requests import Api, Cli
from mountproof.scenario.templates import fill


def _in_order(oldest_first: Sequence[Alloc]) -> list[Alloc]:
    """The running ones first, by their index, and then those that have ended, the latest first."""
    running = sorted((alloc for alloc in oldest_first if alloc.wanted), key=lambda alloc: alloc.index)
    return running + [alloc for alloc in reversed(oldest_first) if not alloc.wanted]


def _filled(value: Any, site: Site) -> Any:
    now = site.state.now
    ids = {name: {"id": node.id} for moment in (site.state.before, now) for name, node in moment.nomad.nodes.items()}
    allocs = {job: _in_order(now.allocs_of(job)) for job in site.scenario.jobs}
    volumes = {
        name: {"secrets": secrets_of(volume)}
        | ({"external_id": now.external_ids[name]} if name in now.external_ids else {})
        for name, volume in site.scenario.volumes.items()
    }
    context = {
        "nodes": {name: {"address": agent.host.address, **ids.get(name, {})} for name, agent in site.agents.items()},
        "allocs": by_either_name({job: [{"id": each.id, "node": each.node} for each in allocs[job]] for job in allocs}),
        "volumes": by_either_name(volumes),
        "snapshots": by_either_name({name: {"id": snapshot} for name, snapshot in site.snapshots.items()}),
    }
    try:
        return fill(value, context)
    except ValueError as error:
        raise HarnessError(f"step {site.state.number}: {error}") from None


def with_expect_filled(step: Api | Cli, site: Site) -> Api | Cli:
    expect = _filled(step.expect.model_dump(), site)
    return step.model_copy(update={"expect": step.expect.model_validate(expect)})


@act.register
def _api(step: Api, site: Site) -> Ask:
    method, path = _filled(step.api, site).split(maxsplit=1)
    api, body = site.api, _filled(step.body, site)
    return lambda: [api.request(method, path, body) for _ in range(step.samples)]


@act.register
def _cli(step: Cli, site: Site) -> Ask:
    planned = site.state.planned
    assert planned is not None
    assert planned.build is not None
    argv = [paths.nomad(site.builds[planned.build].sha256), *shlex.split(_filled(step.cli, site))]
    host, env, stdin = site.server.host, site.cli_environment(), _filled(step.stdin, site).encode()
    timeout = REQUEST_TIMEOUT * site.settings.time_scale

    def run() -> Sample:
        done = host.run(argv, env=env, stdin=stdin, timeout=timeout)
        if done.status is None:
            raise HarnessError(f"`nomad {step.cli}` did not end within {timeout:g} s")
        return Sample(status=done.status, text=done.stdout + done.stderr)

    return lambda: [run() for _ in range(step.samples)]
