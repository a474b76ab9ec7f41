"""Finds the action of a step, by the step's class."""

from collections.abc import Callable, Sequence
from functools import singledispatch

from mountproof.history.views import Sample
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.steps.base import Expectation, Step

Ask = Callable[[], Sequence[Sample]]
"""A request to Nomad. It is made in the background, since the plugin may hold it up and the looks must go on."""


@singledispatch
def act(step: Step, cluster: LiveCluster) -> Ask | None:
    raise NotImplementedError(f"the step `{step.key}` has no action")


@act.register
def _only_look(step: Expectation, cluster: LiveCluster) -> None:
    return None


def ask(cluster: LiveCluster, method: str, path: str, body: object = None) -> Ask:
    api = cluster.api
    return lambda: [api.request(method, path, body)]
