"""Ranges of versions, and conditions on the versions that are running."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from mountproof.scenario.fields import Model, OneOrMany, Text
from mountproof.versions import Version, parse_version

Order = Literal["client-first", "server-first", "interleaved"]

_COMPARISONS: dict[str, Callable[[Version, Version], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def _starts_with(version: Version, prefix: Sequence[int]) -> bool:
    return (*version.release, 0, 0)[: len(prefix)] == tuple(prefix)


def _clause(sign: str, text: str) -> Callable[[Version], bool]:
    # Compared here, since PEP 440 puts a beta of X in neither `<X` nor `>=X`.
    bound = parse_version(text.removesuffix(".*"))
    if text.endswith(".*"):
        return lambda version: _starts_with(version, bound.release) == (sign == "==")
    if sign == "~=":
        return lambda version: version >= bound and _starts_with(version, bound.release[:-1])
    compare = _COMPARISONS["==" if sign == "===" else sign]
    return lambda version: compare(version, bound)


@lru_cache(maxsize=512)
def _clauses(text: str) -> list[Callable[[Version], bool]]:
    try:
        # PEP 440 allows `+ent` only after `==` and `!=`.
        clauses = [_clause(each.operator, each.version) for each in SpecifierSet(re.sub(r"\+[\w.-]+", "", text))]
    except (InvalidSpecifier, ValueError):
        clauses = []
    if not clauses:
        example = text if text[:1].isdigit() and " " not in text and "," not in text else "1.8"
        raise ValueError(
            f'{text!r} is not a range; write one such as ">={example}", "=={example}" or {{fixed_in: [{example}]}}'
        )
    return clauses


def _specifier(text: str) -> str:
    _clauses(text)
    return text


def _version(text: str) -> str:
    parse_version(text)
    return text


Specifier = Annotated[Text, AfterValidator(_specifier)]
VersionText = Annotated[Text, AfterValidator(_version)]


class Affected(Model):
    """The versions that have a bug, as Nomad's changelog gives them: one fix per release branch."""

    since: VersionText | None = None
    fixed_in: Annotated[tuple[VersionText, ...], OneOrMany] = ()

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.since is None and not self.fixed_in:
            raise ValueError("a range needs `since`, `fixed_in` or both")
        for fix in self.fixed_in:
            if self.since and parse_version(fix) <= parse_version(self.since):
                raise ValueError(f"the fix in {fix} is not later than `since: {self.since}`")
        return self

    def contains(self, version: Version) -> bool:
        if self.since and version < parse_version(self.since):
            return False
        fixes = [parse_version(fix) for fix in self.fixed_in]
        if fixes and version >= max(fixes):
            return False
        return not any(version >= fix and (version.major, version.minor) == (fix.major, fix.minor) for fix in fixes)


def _form(value: Any) -> str:
    if isinstance(value, dict | Affected):
        return "<affected>"
    return "<any>" if isinstance(value, list | tuple) else "<specifier>"


Range = Annotated[
    Annotated[Specifier, Tag("<specifier>")]
    | Annotated[tuple[Specifier, ...], Field(min_length=1), Tag("<any>")]
    | Annotated[Affected, Tag("<affected>")],
    Discriminator(_form),
]


def in_range(version: str, wanted: Range) -> bool:
    parsed = parse_version(version)
    if isinstance(wanted, Affected):
        return wanted.contains(parsed)
    specifiers = [wanted] if isinstance(wanted, str) else wanted
    return any(all(clause(parsed) for clause in _clauses(text)) for text in specifiers)


def describe_range(wanted: Range) -> str:
    if isinstance(wanted, Affected):
        since = f"from {wanted.since}" if wanted.since else ""
        fixed = f"without the fix of {', '.join(wanted.fixed_in)}" if wanted.fixed_in else ""
        return f"{since} {fixed}".strip()
    return wanted if isinstance(wanted, str) else " or ".join(wanted)


@dataclass(frozen=True)
class Running:
    """The versions at one moment of a case."""

    clients: tuple[str, ...]
    servers: tuple[str, ...]
    hop: tuple[str, str] | None
    """The builds of `--from` and `--to`. Both the same on a single build."""
    order: Order | None
    cli: str | None = None


class Condition(Model):
    """All that are given must hold."""

    client: Range | None = None
    server: Range | None = None
    from_: Range | None = Field(default=None, alias="from")
    to: Range | None = None
    order: Order | None = None

    def holds(self, running: Running, quantifier: Callable[[Sequence[bool]], bool] = all) -> bool:
        """By default every node of a role must be in its range. With `any`, one is enough."""
        old, new = ((running.hop[0],), (running.hop[1],)) if running.hop else ((), ())
        pairs = ((self.client, running.clients), (self.server, running.servers), (self.from_, old), (self.to, new))
        return self.order in (None, running.order) and all(
            wanted is None or (bool(versions) and quantifier([in_range(version, wanted) for version in versions]))
            for wanted, versions in pairs
        )

    def describe(self) -> str:
        ranges = {"client": self.client, "server": self.server, "from": self.from_, "to": self.to}
        parts = [f"{key} {describe_range(wanted)}" for key, wanted in ranges.items() if wanted is not None]
        return " and ".join([*parts, self.order] if self.order else parts)
