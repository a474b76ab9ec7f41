"""Steps that say what should be there."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from mountproof.scenario import csi_layout
from mountproof.scenario.faults import CallFilter
from mountproof.scenario.fields import DistinctNames, Model, Name, OneOrMany, Text, Texts, Word, suggest
from mountproof.scenario.intent import Intent
from mountproof.scenario.owed import placement
from mountproof.scenario.references import Mistakes, Reference
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps.base import Expectation, Wait
from mountproof.scenario.steps.plugin import why_no_gate
from mountproof.scenario.steps.queries import Queries, query_mistakes
from mountproof.scenario.steps.requests import versions_as_numbers
from mountproof.scenario.vocabulary import ErrorCode

Globs = Annotated[dict[Text, Texts], Field(min_length=1)]
Counts = Annotated[dict[Name, Annotated[int, Field(ge=0)]], Field(min_length=1), DistinctNames]


class PathExpectation(Expectation):
    names = "client"

    def plugin_needs(self) -> Iterator[str]:
        if any(csi_layout.is_staging(glob) for globs in self.value.values() for glob in globs):
            yield "staging"


class ExpectMounts(PathExpectation):
    """The mounts under the plugin's folder, matched one to one."""

    key = "expect_mounts"
    expect_mounts: Globs


class ExpectTree(PathExpectation):
    """The leaf folders under the plugin's folder, mounted or not, matched one to one."""

    key = "expect_tree"
    expect_tree: Globs


class ExpectClaims(Expectation):
    """How many allocations hold a claim on each volume."""

    key = "expect_claims"
    names = "volume"
    expect_claims: Counts

    def mistakes(self, scenario: Setup) -> Mistakes:
        for name in self.expect_claims:
            if name in scenario.volumes and scenario.volumes[name].host == "static":
                yield (self.key, name), "the servers keep no claims on a static host volume"

    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        if any(len(placement.users(name, intent, scenario)) != count for name, count in self.expect_claims.items()):
            return "no step asked for that many claims"
        return None


class ExpectAllocs(Expectation):
    """How many allocations of each job are running."""

    key = "expect_allocs"
    names = "job"
    expect_allocs: Counts

    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        if any(intent.jobs.get(job, 0) != count for job, count in self.expect_allocs.items()):
            return "no step asked for that many allocations"
        return None


class ExpectedCalls(CallFilter):
    code: Literal["OK", ErrorCode] | None = None
    """Count only the calls that have ended with this code. By default, every call that has started counts."""
    count: int | None = Field(default=None, ge=0)
    """The exact number of such calls since the case began."""
    at_least: int = Field(default=1, ge=1)
    request: Queries = Field(default={})
    """What the request of each of those calls must hold."""


class ExpectCalls(Expectation):
    """The calls that the plugin has had."""

    key = "expect_calls"
    expect_calls: ExpectedCalls

    def references(self) -> Iterator[Reference]:
        return self.expect_calls.references(self.key)

    def mistakes(self, scenario: Setup) -> Mistakes:
        calls = self.expect_calls
        yield from calls.mistakes(self.key)
        yield from versions_as_numbers((self.key, "request"), calls.request)
        yield from query_mistakes((self.key, "request"), calls.request)
        yield from _count_mistakes(self.key, calls)

    def plugin_needs(self) -> Iterator[str]:
        return self.expect_calls.plugin_needs()


class ExpectedLines(Model):
    contains: Annotated[tuple[Annotated[Text, Field(min_length=1)], ...], OneOrMany, Field(min_length=1)]
    """A line counts if it has all of these texts."""
    node: Text | None = None
    count: int | None = Field(default=None, ge=0)
    """The exact number of such lines since the case began."""
    at_least: int = Field(default=1, ge=1)


class ExpectLog(Expectation):
    """The lines that the agents have logged."""

    key = "expect_log"
    expect_log: ExpectedLines

    def references(self) -> Iterator[Reference]:
        if self.expect_log.node:
            yield Reference("node", self.expect_log.node, (self.key, "node"))

    def mistakes(self, scenario: Setup) -> Mistakes:
        return _count_mistakes(self.key, self.expect_log)


def _count_mistakes(key: str, expected: ExpectedCalls | ExpectedLines) -> Mistakes:
    if expected.count is not None and expected.at_least > 1:
        yield (key, "at_least"), "`at_least` can't go with `count`, which is exact"


class ExpectHeld(Expectation):
    """A call is waiting at a gate."""

    key = "expect_held"
    expect_held: Word

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return why_no_gate(self.expect_held, intent)


class ExpectDone(Expectation):
    """The step with this `id`, which did not wait, has had its effect."""

    key = "expect_done"
    expect_done: Word

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        if self.expect_done in intent.unawaited:
            return None
        hint = suggest(self.expect_done, sorted(intent.unawaited))
        return f"no earlier step has `wait: false` and the id `{self.expect_done}`; {hint}"


class ExpectPlugin(Expectation):
    """The plugin is healthy on every client that should run it."""

    key = "expect_plugin"
    expect_plugin: Literal["healthy"]


class ExpectRecords(Expectation):
    """Each field of every volume, job's request and plugin holds what the steps and the plugin have given it.

    `api` asks only the API, and `all` asks the command line too.
    """

    key = "expect_records"
    needs_leader = True
    expect_records: Literal["api", "all"]

    def waits_for(self) -> Sequence[Wait]:
        return []  # The rule `records/wrong` applies for as long as the step lasts.
