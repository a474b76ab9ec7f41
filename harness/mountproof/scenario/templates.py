"""Fills in the `{{ ... }}` of `api` and `cli` steps. A scenario is data, so a template can only look values up."""

import re
from collections.abc import Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

_ENVIRONMENT = ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
_ENVIRONMENT.globals.clear()

# With no calls, loops or arithmetic, a template can't run code or grow without bound.
_LOOKUPS = (nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.Getattr, nodes.Getitem, nodes.Neg)


def fill(value: Any, context: Mapping[str, Any]) -> Any:
    """Fill in every text within a value. Raises `ValueError` for a bad template or a missing value."""
    if isinstance(value, dict):
        return {fill(key, context): fill(each, context) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [fill(each, context) for each in value]
    if not isinstance(value, str):
        return value
    return re.sub(r"\{\{.*?\}\}|\{\{", lambda match: _look_up(match[0], context), value)


def _look_up(text: str, context: Mapping[str, Any]) -> str:
    try:
        tree = _ENVIRONMENT.parse(text)
        if not all(isinstance(node, _LOOKUPS) for node in tree.find_all(nodes.Node)):
            raise ValueError(f'`{text}` does more than look a value up, as {{{{ nodes["client-1"].id }}}} does')
        return _ENVIRONMENT.from_string(tree).render(context)
    except (TemplateError, TypeError, RecursionError) as error:
        cause = str(error).replace("'dict object' has no attribute", "there is no").replace("list object", "the list")
        raise ValueError(f"`{text}` can't be filled in: {cause}") from None
