"""Finds the action of a step, by the step's class."""

from collections.abc import Callable, Sequence
from functools import singledispatch

from mountproof.history.views import Sample
from mountproof.runner.site import Site
from mountproof.scenario.steps.base import Expectation, Step

Ask = Callable[[], Sequence[Sample]]
"""A request to Nomad. It is made in the background, since the plugin may hold it up and the looks must go on."""


@singledispatch
def act(step: Step, site: Site) -> Ask | None:
    raise NotImplementedError(f"the step `{step.key}` has no action")


@act.register
def _only_look(step: Expectation, site: Site) -> None:
    return None


def ask(site: Site, method: str, path: str, body: object = None) -> Ask:
    api = site.api
    return lambda: [api.request(method, path, body)]
