"""Finds the action of a step, by the step's class."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import ParamSpec

from mountproof.history.views import Sample
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.steps.base import Expectation, Step

P = ParamSpec("P")

Deferred = Callable[[], Sequence[Sample]]
"""Sends a step's requests to Nomad, and returns the answers.

The runner calls it in the background, because the plugin may hold a request up while the observations must go on.
"""


@singledispatch
def act(step: Step, cluster: LiveCluster) -> Deferred | None:
    """Do what the step does to the cluster, and return its requests to Nomad, if it has any."""
    raise NotImplementedError(f"the step `{step.key}` has no action")


@act.register
def _expectation(step: Expectation, cluster: LiveCluster) -> None:
    """An expectation changes nothing. The checks judge it on the observations that follow."""


def defer(request: Callable[P, Sample], *arguments: P.args, **options: P.kwargs) -> Deferred:
    return lambda: [request(*arguments, **options)]
