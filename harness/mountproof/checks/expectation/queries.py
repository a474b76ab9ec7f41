"""Holds JSON against JMESPath expressions and the values that they should give."""

import json
from collections.abc import Mapping
from typing import Any

import jmespath
from jmespath.visitor import TreeInterpreter

MOST_WORK = 1_000_000
"""The limit on a query's steps and on the size of what it builds, which is about a second of work. A limit in seconds
would give another verdict on another machine."""
_BUILDS_VALUES = ("multi_select_list", "multi_select_dict", "function_expression")


class _BoundedInterpreter(TreeInterpreter):
    def __init__(self, data: Any) -> None:
        super().__init__()
        self._work_left = MOST_WORK + 2 * len(str(data))

    def visit(self, node: Any, *arguments: Any, **options: Any) -> Any:
        result = super().visit(node, *arguments, **options)
        # A list can hold one value many times over, so a few steps can build something that is too large to compare.
        parts = [result if node["type"] in _BUILDS_VALUES else None]
        while parts:
            part = parts.pop()
            parts += part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
            self._work_left -= 1 + (len(part) // 16 if isinstance(part, str) else 0)
            if self._work_left < 0:
                raise ValueError("it takes too long")
        return result


def _same(found: Any, wanted: Any) -> bool:
    """Compare as JSON does, where `true` is not 1."""
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(_same, found, wanted))
    if isinstance(found, dict) and isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(_same(found[key], wanted[key]) for key in found)
    return isinstance(found, bool) == isinstance(wanted, bool) and bool(found == wanted)


def evaluate(query: str, data: Any) -> Any:
    """Raises `ValueError` if the query can't be evaluated."""
    try:
        return _BoundedInterpreter(data).visit(jmespath.compile(query).parsed, data)
    except Exception as error:  # JMESPath lets Python's own errors through, as when it orders a text and a number.
        raise ValueError(f"`{query}` can't be evaluated: {str(error)[:200]}") from None


def mismatches(expected: Mapping[str, Any], data: Any) -> list[str]:
    wrong = []
    for query, wanted in expected.items():
        try:
            found = evaluate(query, data)
        except ValueError as error:
            wrong.append(str(error))
            continue
        if not _same(found, wanted):
            wrong.append(f"`{query}` should be {json.dumps(wanted)}, and is {json.dumps(found)[:300]}")
    return wrong
