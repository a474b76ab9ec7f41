"""Steps that ask Nomad something, through its API or its command line."""

import re
import shlex
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from mountproof.scenario.fields import Model, Numeral, Text, Texts, Word, as_words, split_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.outline import outline
from mountproof.scenario.references import Mistakes
from mountproof.scenario.request_effects import (
    DELETE,
    REGISTER,
    RELEASE,
    RESTORE,
    Effect,
    deadline_of,
    of_command,
    of_request,
)
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps.base import Step, Wait, Wiped
from mountproof.scenario.steps.queries import Pattern, Patterns, Queries, Query, pattern_mistakes, query_mistakes
from mountproof.versions import parse_version

_STREAM = re.compile(r" /v1/(event/stream|agent/monitor(?!/)|client/fs/stream/|client/fs/logs/.*follow=(true|1))")
_READING_COMMAND = re.compile(r"\s*([a-z-]+ +){0,2}(status|list|inspect|version|members|logs|history|validate|plan)\b")
_CAPABILITY_OF_COMMAND = {r"volume snapshot list": "list-snapshots", r"volume snapshot (create|delete)": "snapshots"}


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
    policy: Annotated[Text, Field(min_length=1)] | None = None
    """An ACL policy in HCL. The request is made with a token that has this policy and no other."""
    keep: dict[Word, Text] = Field(default={})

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
        if self.keep and not self.wait:
            raise ValueError("`keep` needs the answer, so it can't go with `wait: false`")
        return self

    def _templated(self) -> dict[str, Any]:
        return self.model_dump(include={"api", "cli", "command", "body", "stdin", "expect"})

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        if "{{" not in str(values := self._templated()):
            return None
        from mountproof.scenario.templates import example_context, fill

        try:
            fill(values, example_context(scenario, intent.kept))
        except ValueError as error:
            return str(error)
        return None

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.kept.update(self.keep)

    def mistakes(self, scenario: Setup) -> Mistakes:
        if self.policy and not scenario.cluster.acl:
            yield ("policy",), "policy: the cluster has no ACLs; add `cluster: {acl: true}`"
        for key, value in self._templated().items():
            try:
                if "{{" in str(value):
                    from mountproof.scenario.templates import example_context, fill

                    value = fill(value, example_context(scenario))
                if key == "cli" and shlex.split(value)[:1] in ([], ["nomad"]):
                    yield (key,), "cli: give the arguments that follow `nomad`, as in `node status`"
            except ValueError as error:
                yield (key,), f"{key}: {error}"

    @property
    @abstractmethod
    def effect(self) -> Effect:
        """What the request may do to running allocations, as far as its text shows."""

    @property
    def drain_deadline(self) -> float | None:
        return deadline_of(self.model_dump_json(include={"cli", "stdin", "body"}))

    @property
    def may_start_jobs(self) -> bool:
        return self.effect.scope in ("registration", "job", "anything")

    def may_end(self, job: str, node: str) -> bool:
        return self.effect.may_end(job, node)

    def may_change(self, volume: str) -> bool:
        return self.effect.like in (REGISTER, DELETE, RESTORE)

    def may_release(self, job: str) -> bool:
        """A token of the step's own has that right only in the namespaces that its policy names."""
        if self.effect.like != RELEASE:
            return self.effect.scope in ("job", "anything") and self.may_end(job, "")
        allowed = [label for block in outline(self.policy or "").all("namespace") for label in block.labels]
        return not self.policy or any(fnmatchcase(split_name(job)[0], label) for label in allowed)

    def waits_for(self) -> Sequence[Wait]:
        return []  # The answer is all that the step expects.

    def trigger(self) -> None:
        return None


class ApiAnswer(Model):
    status: int = Field(default=200, ge=100, le=599)
    json_: Queries = Field(default={}, alias="json")
    contains: Texts = ()


class Api(Request):
    """Ask a server."""

    key = "api"
    api: Annotated[Text, AfterValidator(_request_line)]
    body: Any = None
    expect: ApiAnswer = ApiAnswer.model_construct()
    keep: dict[Word, Query] = Field(default={})
    """Names, each with the JMESPath of a value in the answer. Later steps write `{{ kept.NAME }}` for that value."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        yield from super().mistakes(scenario)
        yield from versions_as_numbers(("body",), self.body)
        yield from versions_as_numbers(("expect", "json"), self.expect.json_)
        yield from query_mistakes(("expect", "json"), self.expect.json_)
        for name, query in self.keep.items():
            yield from ((("keep", name), message) for _, message in query_mistakes((), [query]))

    @property
    def effect(self) -> Effect:
        return of_request(self.api, self.body)

    @property
    def changes_cluster(self) -> bool:
        return not self.api.startswith("GET") and self.expect.status < 400

    @property
    def is_stream(self) -> bool:
        """Whether Nomad keeps the answer open for as long as it is read."""
        return bool(_STREAM.search(self.api))


class CliAnswer(Model):
    exit: int = 0
    contains: Texts = ()
    lacks: Texts = ()
    matches: Patterns = ()


class Program(Request):
    stdin: Text = ""
    expect: CliAnswer = CliAnswer.model_construct()
    keep: dict[Word, Pattern] = Field(default={})
    """Names, each with a regular expression. Later steps write `{{ kept.NAME }}` for its group, or its whole match."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        yield from super().mistakes(scenario)
        yield from pattern_mistakes(("expect", "matches"), self.expect.matches)
        yield from pattern_mistakes(("keep",), self.keep.values())


class Shell(Program):
    """Run a program as root on a node, in the plugin's folder, with the agent's `nomad` on the path."""

    key = "shell"
    names = "node"
    shell: Text
    command: Annotated[tuple[Text, ...], BeforeValidator(as_words), Field(min_length=1)]
    """The program and its arguments. For a script, write `[sh]` and give `stdin`."""

    @property
    def effect(self) -> Effect:
        return Effect("anything")

    def may_change(self, volume: str) -> bool:
        return True

    def wiped_on(self, node: str) -> Sequence[Wiped]:
        return get_args(Wiped) if node == self.shell else ()


class Cli(Program):
    """Run `nomad`, with no shell."""

    key = "cli"
    cli: Text
    version: Annotated[Text, AfterValidator(_cli_build)] | None = None
    """The build to run: `old`, `new` or a release. By default it is the first server's build."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        yield from super().mistakes(scenario)
        if self.version not in (None, "old", "new") and str(self.version).count(".") < 2:
            yield ("version",), f"version: `{self.version}` is not a whole version; a release has three numbers"

    @property
    def effect(self) -> Effect:
        return of_command(self.cli, self.stdin)

    @property
    def changes_cluster(self) -> bool:
        if self.effect.scope != "nothing":
            return True
        return self.expect.exit == 0 and not _READING_COMMAND.match(self.cli)

    def plugin_needs(self) -> Iterator[str]:
        return (capability for command, capability in _CAPABILITY_OF_COMMAND.items() if re.match(command, self.cli))
