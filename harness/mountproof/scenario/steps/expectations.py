"""Steps that say what should be there."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from mountproof.scenario.fields import DistinctNames, Name, Text, Texts, Word
from mountproof.scenario.steps.base import Expectation, Reference
from mountproof.scenario.steps.plugin import CallFilter
from mountproof.scenario.steps.requests import Queries
from mountproof.scenario.vocabulary import ErrorCode

Globs = Annotated[dict[Text, Texts], Field(min_length=1)]
Counts = Annotated[dict[Name, Annotated[int, Field(ge=0)]], Field(min_length=1), DistinctNames]


class ExpectMounts(Expectation):
    """The mounts under the plugin's folder, matched one to one."""

    key = "expect_mounts"
    names = "client"
    expect_mounts: Globs


class ExpectTree(Expectation):
    """The leaf folders under the plugin's folder, mounted or not, matched one to one."""

    key = "expect_tree"
    names = "client"
    expect_tree: Globs


class ExpectClaims(Expectation):
    """How many allocations hold a claim on each volume."""

    key = "expect_claims"
    names = "volume"
    expect_claims: Counts


class ExpectAllocs(Expectation):
    """How many allocations of each job are running."""

    key = "expect_allocs"
    names = "job"
    expect_allocs: Counts


class ExpectedCalls(CallFilter):
    code: Literal["OK", ErrorCode] | None = None
    """Only the calls that have ended with this code. By default, all that have started."""
    count: int | None = Field(default=None, ge=0)
    """Exactly this many since the case began."""
    at_least: int = Field(default=1, ge=1)
    request: Queries = Field(default={})
    """What each of them must have been sent."""


class ExpectCalls(Expectation):
    """The calls that the plugin has had."""

    key = "expect_calls"
    expect_calls: ExpectedCalls

    def references(self) -> Iterator[Reference]:
        return self.expect_calls.references(self.key)


class ExpectHeld(Expectation):
    """A call is waiting at a gate."""

    key = "expect_held"
    expect_held: Word


class ExpectPlugin(Expectation):
    """The plugin is healthy on every client that should run it."""

    key = "expect_plugin"
    expect_plugin: Literal["healthy"]
