"""Steps that ask Nomad something, through its API or its command line."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from mountproof.scenario.fields import Model, Text, Texts, bad_key
from mountproof.scenario.steps.base import Step
from mountproof.versions import parse_version


def _queries(expected: dict[str, Any]) -> dict[str, Any]:
    import jmespath
    from jmespath.exceptions import JMESPathError

    for query in expected:
        try:
            jmespath.compile(query)
        except (JMESPathError, RecursionError) as error:
            raise bad_key(query, f"`{query}` is not JMESPath: {str(error).splitlines()[0].rstrip(':')}") from None
    return expected


Queries = Annotated[dict[str, Any], AfterValidator(_queries)]
"""JMESPath expressions, each with the value that it must give."""


def _request_line(text: str) -> str:
    if not re.fullmatch(r"(GET|PUT|POST|DELETE) +/v1/.*", text):
        raise ValueError(f"{text!r} must be GET, PUT, POST or DELETE and a path, as in `GET /v1/nodes`")
    return text


def _patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return patterns


def _cli_build(text: str) -> str:
    if text not in ("old", "new"):
        try:
            parse_version(text)
        except ValueError as error:
            raise ValueError(f"{error}; or write `old` or `new`") from None
    return text


class Request(Step):
    samples: int = Field(default=1, ge=1, le=1000)
    """How many times to ask. Every answer must be the expected one."""
    eventually: bool = False
    """Ask again until the answer is the expected one, or the deadline passes."""
    wait: bool = True

    @property
    def waits(self) -> bool:
        return self.wait

    @property
    def repeats_until_met(self) -> bool:
        return self.eventually

    @model_validator(mode="after")
    def _one_way_to_repeat(self) -> Self:
        if self.eventually and (self.samples > 1 or not self.wait):
            raise ValueError("`eventually` can't go with `samples` or `wait: false`")
        return self


class ApiAnswer(Model):
    status: int = Field(default=200, ge=100, le=599)
    json_: Queries = Field(default={}, alias="json")


class Api(Request):
    """Ask a server."""

    key = "api"
    api: Annotated[Text, AfterValidator(_request_line)]
    body: Any = None
    expect: ApiAnswer = ApiAnswer.model_construct()


class CliAnswer(Model):
    exit: int = 0
    contains: Texts = ()
    lacks: Texts = ()
    matches: Annotated[Texts, AfterValidator(_patterns)] = ()


class Cli(Request):
    """Run `nomad`, with no shell."""

    key = "cli"
    cli: Text
    version: Annotated[Text, AfterValidator(_cli_build)] | None = None
    """`old`, `new` or a release. By default, the first server's build."""
    stdin: Text = ""
    expect: CliAnswer = CliAnswer.model_construct()
