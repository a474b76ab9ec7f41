"""Replaces the secrets that an `expect_calls` step asserts on, so that the step can be saved and judged again."""

import re
from collections.abc import Callable, Mapping
from typing import Any

_LITERAL = re.compile(r"""'((?:\\.|[^'\\])*)'|`"((?:\\.|[^"\\])*)"`""")
_OF_SECRETS = re.compile(r"(?<![\w.\"'])secrets\b")
_OF_SHAPE = re.compile(r"\b(keys|length|type)\(")
"""A query with one of these functions asks for the names or the number of the secrets, and not for their values."""


def with_secrets_replaced(queries: Mapping[str, Any], replace: Callable[[str], str]) -> dict[str, Any]:
    def in_value(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: in_value(each) for key, each in value.items()}
        if isinstance(value, list):
            return [in_value(each) for each in value]
        return replace(str(value)) if isinstance(value, str | int) and not isinstance(value, bool) else value

    def in_literal(match: re.Match[str]) -> str:
        text = re.sub(r"""\\(['"])""", r"\1", match[1] or match[2] or "")
        return f"'{replace(text)}'" if text else match[0]

    replaced = {}
    for query, wanted in queries.items():
        if _OF_SECRETS.search(query) and not _OF_SHAPE.search(query):
            query, wanted = _LITERAL.sub(in_literal, query), in_value(wanted)
        replaced[query] = wanted
    return replaced
