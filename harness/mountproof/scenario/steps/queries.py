"""The JMESPath queries and regular expressions that steps hold answers against."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import AfterValidator

from mountproof.plural import counted
from mountproof.scenario.fields import Text, Texts, bad_key, suggest
from mountproof.scenario.references import Mistakes


def query_mistakes(keys: tuple[str, ...], queries: Iterable[str]) -> Mistakes:
    """Lint refuses these, and the model does not, since a saved history that holds such a query must still open."""
    import jmespath

    for query in queries:
        for mistake in _mistakes(jmespath.compile(query).parsed):
            yield (*keys, query), f"`{query}` can't be evaluated: {mistake}"


def pattern_mistakes(keys: tuple[str, ...], patterns: Iterable[str]) -> Mistakes:
    for pattern in patterns:
        if re.search(r"(?<!\\)\{[1-9]\d{5,}[,}]", pattern):  # Compiling takes memory in line with the count.
            yield keys, f"{pattern!r} repeats something 100,000 times or more"


def _mistakes(node: Any) -> Iterator[str]:
    """JMESPath's own parser takes any function with any arguments, and complains only when it has data."""
    from jmespath.functions import Functions

    if not isinstance(node, dict):
        return
    if node["type"] == "function_expression":
        name, given, table = node["value"], len(node["children"]), Functions.FUNCTION_TABLE
        if name not in table:
            yield f"there is no function `{name}`; {suggest(name, table)}"
        else:
            wanted = table[name]["signature"]
            if given < len(wanted) or (given > len(wanted) and not wanted[-1].get("variadic")):
                yield f"`{name}` takes {counted(len(wanted), 'argument')}, not {given}"
    elif node["type"] == "slice" and node["children"][2] == 0:
        yield "the step of a slice can't be 0"
    for child in node["children"]:
        yield from _mistakes(child)


def _query(query: str) -> str:
    import jmespath
    from jmespath.exceptions import JMESPathError

    try:
        jmespath.compile(query)
    except (JMESPathError, RecursionError) as error:
        raise ValueError(f"`{query}` is not JMESPath: {str(error).splitlines()[0].rstrip(':')}") from None
    return query


def _queries(expected: dict[str, Any]) -> dict[str, Any]:
    for query in expected:
        try:
            _query(query)
        except ValueError as error:
            raise bad_key(query, str(error)) from None
    return expected


def _pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


def _patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_pattern, patterns))


Query = Annotated[Text, AfterValidator(_query)]
Pattern = Annotated[Text, AfterValidator(_pattern)]
Queries = Annotated[dict[str, Any], AfterValidator(_queries)]
"""JMESPath expressions, each with the value that it must give."""
Patterns = Annotated[Texts, AfterValidator(_patterns)]
