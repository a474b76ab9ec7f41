"""Steps that ask Nomad something, through its API or its command line."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from mountproof.scenario.fields import Model, Numeral, Text, Texts, bad_key
from mountproof.scenario.steps.base import Mistakes, Step, Wait
from mountproof.versions import parse_version

if TYPE_CHECKING:
    from mountproof.scenario.model import Scenario

_CAPABILITY_OF_COMMAND = {r"volume snapshot list": "list-snapshots", r"volume snapshot (create|delete)": "snapshots"}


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


def versions_as_numbers(keys: tuple[str | int, ...], value: Any) -> Mistakes:
    """In free-form JSON nothing says whether `1.10` is a number or a version, so the author must."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from versions_as_numbers((*keys, key), each)
    elif isinstance(value, Numeral) and value.text.endswith("0") and not value.text.endswith(".0"):
        yield keys, f"`{value.text}` would be the number {float(value)}; write that, or put it in quotes"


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

    def mistakes(self, scenario: Scenario) -> Mistakes:
        for key, value in self.model_dump(include={"api", "cli", "body", "stdin", "expect"}).items():
            try:
                if "{{" in str(value):
                    from mountproof.scenario.templates import example_context, fill

                    value = fill(value, example_context(scenario))
                if key == "cli" and shlex.split(value)[:1] in ([], ["nomad"]):
                    yield (key,), "cli: give the arguments that follow `nomad`, as in `node status`"
            except ValueError as error:
                yield (key,), f"{key}: {error}"

    def waits_for(self) -> Sequence[Wait]:
        return []  # The answer is all that the step expects.

    def trigger(self) -> None:
        return None


class ApiAnswer(Model):
    status: int = Field(default=200, ge=100, le=599)
    json_: Queries = Field(default={}, alias="json")


class Api(Request):
    """Ask a server."""

    key = "api"
    api: Annotated[Text, AfterValidator(_request_line)]
    body: Any = None
    expect: ApiAnswer = ApiAnswer.model_construct()

    def mistakes(self, scenario: Scenario) -> Mistakes:
        yield from super().mistakes(scenario)
        yield from versions_as_numbers(("body",), self.body)
        yield from versions_as_numbers(("expect", "json"), self.expect.json_)

    def may_end(self, job: str, node: str) -> bool:
        return not self.api.startswith("GET")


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
    """The build to run: `old`, `new` or a release. By default it is the first server's build."""
    stdin: Text = ""
    expect: CliAnswer = CliAnswer.model_construct()

    def mistakes(self, scenario: Scenario) -> Mistakes:
        yield from super().mistakes(scenario)
        if self.version not in (None, "old", "new") and str(self.version).count(".") < 2:
            yield ("version",), f"version: `{self.version}` is not a whole version; a release has three numbers"

    def may_end(self, job: str, node: str) -> bool:
        return not {"status", "list", "inspect"} & set(self.cli.split()[:3])

    def plugin_needs(self) -> Iterator[str]:
        return (capability for command, capability in _CAPABILITY_OF_COMMAND.items() if re.match(command, self.cli))
