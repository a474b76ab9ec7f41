"""Fills in the `{{ ... }}` of `api` and `cli` steps. A scenario is data, so a template can only look values up."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import Environment, TemplateError, nodes

from mountproof.scenario import vocabulary
from mountproof.scenario.agent_config import Location
from mountproof.scenario.fields import DEFAULT_NAMESPACE, short_name, suggest
from mountproof.scenario.setup import Setup

MAX_TEMPLATE = 500
"""The most characters that one template may have, from `{{` to `}}`."""
MAX_FILLED = 1_000_000
"""Characters that the templates of one value may add up to, since each can name the same long secret."""

_JINJA = Environment()


_KEPT_ALONE = re.compile(r"\{\{\s*kept\b[^{}]*\}\}")


def fill(value: Any, context: Mapping[str, Any], *, is_json: bool = False) -> Any:
    """Fill in every text within a value. Raises `ValueError` for a bad template or a missing value.

    In JSON, a text that is nothing but a kept value becomes that value, so that a number stays a number.
    """
    filled = 0

    def look_up(template: str, *, as_text: bool) -> Any:
        nonlocal filled
        filled += len(str(found := _look_up(template, context, as_text=as_text)))
        if filled > MAX_FILLED:
            raise ValueError(f"its templates fill in more than the limit of {MAX_FILLED:,} characters")
        return found

    def in_text(text: str) -> str:
        return re.sub(r"\{\{.*?\}\}|\{\{", lambda match: str(look_up(match[0], as_text=True)), text)

    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {in_text(key) if isinstance(key, str) else key: walk(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [walk(each) for each in value]
        if not isinstance(value, str):
            return value
        return look_up(value, as_text=False) if is_json and _KEPT_ALONE.fullmatch(value) else in_text(value)

    return walk(value)


def _look_up(text: str, context: Mapping[str, Any], *, as_text: bool) -> Any:
    try:
        if len(text) > MAX_TEMPLATE:
            raise ValueError(f"it is longer than the limit of {MAX_TEMPLATE} characters")
        found = _evaluate(_parse(text), context)
        if as_text and not isinstance(found, str | int | float):
            raise ValueError("it names several values, not one")
    except (TemplateError, ValueError, RecursionError) as error:
        hint = """; to keep `{{` as it is, write {{ "{{" }}""" if isinstance(error, TemplateError) else ""
        raise ValueError(f"`{text[:200]}` can't be filled in: {error}{hint}") from None
    return found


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


class _AnyValue(str):
    """Stands for a kept value, of which nothing is known before the case runs."""

    def __getitem__(self, key: object) -> str:
        return self


def example_context(scenario: Setup, kept: Collection[str] | None = None) -> dict[str, Any]:
    """The shape of what `mountproof.runner.actions.requests` offers to templates. Without `kept`, any name is kept."""
    return {
        "nodes": {node: {"id": "x", "address": "x"} for node in scenario.cluster.nodes},
        "allocs": _Examples(scenario.jobs, lambda job: [{"id": "x", "node": "client-1"}] * vocabulary.MAX_COUNT),
        "volumes": _Examples(
            scenario.volumes,
            lambda volume: {
                **dict.fromkeys(("id", "path") if volume.host else ("external_id",), "x"),
                "secrets": _Examples(volume.secrets, lambda secret: "x"),
            },
        ),
        "snapshots": _Examples(scenario.volumes, lambda volume: {"id": "x"}),
        "cluster": Location().for_templates(),
        "kept": _AnyValue("x") if kept is None else dict.fromkeys(kept, _AnyValue("x")),
    }


def by_either_name(values: dict[str, Any]) -> dict[str, Any]:
    return values | {short_name(name): value for name, value in values.items()}
