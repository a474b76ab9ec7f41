"""Holds JSON against JMESPath expressions and the values that they should give."""

import json
from collections.abc import Mapping
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError


def _same(found: Any, wanted: Any) -> bool:
    """Compare as JSON does, where `true` is not 1."""
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(_same, found, wanted))
    if isinstance(found, dict) and isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(_same(found[key], wanted[key]) for key in found)
    return isinstance(found, bool) == isinstance(wanted, bool) and bool(found == wanted)


def mismatches(expected: Mapping[str, Any], data: Any) -> list[str]:
    wrong = []
    for query, wanted in expected.items():
        try:
            found = jmespath.search(query, data)
        except JMESPathError as error:
            wrong.append(f"`{query}` can't be worked out: {str(error)[:200]}")
            continue
        if not _same(found, wanted):
            wrong.append(f"`{query}` should be {json.dumps(wanted)}, and is {json.dumps(found)[:300]}")
    return wrong
