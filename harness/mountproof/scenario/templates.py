"""Fills in the `{{ ... }}` of `api` and `cli` steps. A scenario is data, so a template can only look values up."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import Environment, TemplateError, nodes

from mountproof.scenario.fields import DEFAULT_NAMESPACE, short_name, suggest
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps import jobs

MAX_TEMPLATE = 500
"""The most characters that one template may have, from `{{` to `}}`."""
MAX_FILLED = 1_000_000
"""Characters that the templates of one value may add up to, since each can name the same long secret."""

_JINJA = Environment()


def fill(value: Any, context: Mapping[str, Any]) -> Any:
    """Fill in every text within a value. Raises `ValueError` for a bad template or a missing value."""
    filled = 0

    def replace(match: re.Match[str]) -> str:
        nonlocal filled
        filled += len(text := _look_up(match[0], context))
        if filled > MAX_FILLED:
            raise ValueError(f"its templates fill in more than the limit of {MAX_FILLED:,} characters")
        return text

    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {walk(key): walk(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [walk(each) for each in value]
        return re.sub(r"\{\{.*?\}\}|\{\{", replace, value) if isinstance(value, str) else value

    return walk(value)


def _look_up(text: str, context: Mapping[str, Any]) -> str:
    try:
        if len(text) > MAX_TEMPLATE:
            raise ValueError(f"it is longer than the limit of {MAX_TEMPLATE} characters")
        found = _evaluate(_parse(text), context)
        if not isinstance(found, str | int):
            raise ValueError("it names several values, not one")
    except (TemplateError, ValueError, RecursionError) as error:
        hint = """; to keep `{{` as it is, write {{ "{{" }}""" if isinstance(error, TemplateError) else ""
        raise ValueError(f"`{text[:200]}` can't be filled in: {error}{hint}") from None
    return str(found)


@lru_cache(maxsize=1024)
def _parse(text: str) -> nodes.Node:
    match _JINJA.parse(text).body:
        case [nodes.Output(nodes=[expression])]:
            return expression
    raise ValueError("it is not one expression")


def _evaluate(node: nodes.Node, context: Mapping[str, Any]) -> Any:
    """Jinja2 only parses. With no calls, loops or Python attributes, nothing can run code or grow without bound."""
    match node:
        case nodes.Const():
            return node.value
        case nodes.Neg(node=nodes.Const(value=int(number))):
            return -number
        case nodes.Name():
            return _item(context, node.name)
        case nodes.Getattr():
            return _item(_evaluate(node.node, context), node.attr)
        case nodes.Getitem():
            return _item(_evaluate(node.node, context), _evaluate(node.arg, context))
        case nodes.Slice(step=None):
            return slice(*(end and _evaluate(end, context) for end in (node.start, node.stop)))
    raise ValueError('a template can only look a value up, as {{ nodes["client-1"].id }} does')


def _item(within: Any, key: Any) -> Any:
    try:
        return within[key]
    except (LookupError, TypeError):
        hint = f"; {suggest(str(key), within)}" if isinstance(within, Mapping) else ""
        raise ValueError(f"there is no `{key}`{hint}") from None


class _Examples(Mapping[str, Any]):
    """An example value for each name, with or without `default/`. Only those that a template names are made."""

    def __init__(self, defined: Mapping[str, Any], example: Callable[[Any], Any]) -> None:
        self._defined = defined
        self._example = example

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str):
            raise KeyError(name)
        return self._example(self._defined[name if name in self._defined else f"{DEFAULT_NAMESPACE}/{name}"])

    def __iter__(self) -> Iterator[str]:
        return map(short_name, self._defined)

    def __len__(self) -> int:
        return len(self._defined)


def example_context(scenario: Scenario) -> dict[str, Any]:
    """The shape of what `mountproof.runner.actions.requests` offers to templates."""
    return {
        "nodes": {node: {"id": "x", "address": "x"} for node in scenario.cluster.nodes},
        "allocs": _Examples(scenario.jobs, lambda job: [{"id": "x", "node": "client-1"}] * jobs.MAX_COUNT),
        "volumes": _Examples(
            scenario.volumes,
            lambda volume: {"external_id": "x", "secrets": _Examples(volume.secrets, lambda secret: "x")},
        ),
        "snapshots": _Examples(scenario.volumes, lambda volume: {"id": "x"}),
    }


def by_either_name(values: dict[str, Any]) -> dict[str, Any]:
    return values | {short_name(name): value for name, value in values.items()}
