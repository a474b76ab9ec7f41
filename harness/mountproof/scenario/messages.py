"""Pydantic's errors, in the words of someone who writes YAML."""

import re

from pydantic_core import ErrorDetails

from mountproof.scenario.fields import shown_key, suggest

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
    "tuple_type": "a list",
    "list_type": "a list",
}


_KINDS = {dict: "a mapping", list: "a list", type(None): "nothing", bool: "true or false", int: "a number"}


def _found(value: object) -> str:
    """The value itself is not quoted, since it may be a secret in the wrong place."""
    return _KINDS.get(type(value), "text" if type(value) is str else "a number")


def explain(error: ErrorDetails) -> tuple[tuple[str | int, ...], str]:
    """The keys that lead to the error, and its message."""
    # Pydantic adds the tag of each union member that it tried, and marks a mapping's key with `[key]`.
    keys = tuple(key for key in error["loc"] if not re.fullmatch(r"<\w+>|\[key\]", str(key)))
    name = next((key for key in reversed(keys) if isinstance(key, str)), "the file")
    name = shown_key(name if name.isprintable() else repr(name))
    context = error.get("ctx", {})
    kind = error["type"]
    if kind == "bad_key":
        return (*keys, context["key"]), context["message"]
    if kind == "missing":
        return keys, f"`{name}` is missing"
    if kind == "value_error":
        return keys, f"{name}: {context['error']}"
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return keys, f"{name}: this is not known; {suggest(str(error['input']), choices)}"
    if kind in _EXPECTED:
        return keys, f"{name}: expected {_EXPECTED[kind]}, found {_found(error['input'])}"
    if kind == "too_short":
        return keys, f"{name}: must not be empty"
    if kind == "too_long":
        # Pydantic stops counting at the limit when it validates item by item.
        count = context["actual_length"] or len(error["input"])
        return keys, f"{name}: there are {count}, and the limit is {context['max_length']}"
    return keys, f"{name}: {error['msg'].replace('Input should', 'must')}"
