"""Ranges of versions, and conditions on the versions that are running."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import Annotated, Any, Literal, Self

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, TypeAdapter, model_validator

from mountproof.scenario.bugs import bug_parts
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
    # The versions are compared here and not by `packaging`, since PEP 440 puts a beta of X in neither `<X` nor `>=X`.
    bound = parse_version(text.removesuffix(".*"))
    if text.endswith(".*"):
        return lambda version: _starts_with(version, bound.release) == (sign == "==")
    if sign == "~=":
        return lambda version: version >= bound and _starts_with(version, bound.release[:-1])
    compare = _COMPARISONS["==" if sign == "===" else sign]
    return lambda version: compare(version, bound)


def _specifiers(text: str) -> SpecifierSet:
    # PEP 440 allows `+ent` only after `==` and `!=`.
    return SpecifierSet(re.sub(r"\+[\w.-]+", "", text))


@lru_cache(maxsize=512)
def _clauses(text: str) -> list[Callable[[Version], bool]]:
    try:
        clauses = [_clause(each.operator, each.version) for each in _specifiers(text)]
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


PlainRange = Annotated[
    Annotated[Specifier, Tag("<specifier>")]
    | Annotated[tuple[Specifier, ...], Field(min_length=1), Tag("<any>")]
    | Annotated[Affected, Tag("<affected>")],
    Discriminator(_form),
]


def _alternatives(wanted: str | tuple[str, ...]) -> tuple[str, ...]:
    return (wanted,) if isinstance(wanted, str) else wanted


def _contains(wanted: PlainRange, version: Version) -> bool:
    if isinstance(wanted, Affected):
        return wanted.contains(version)
    return any(all(clause(version) for clause in _clauses(text)) for text in _alternatives(wanted))


def in_range(version: str, wanted: PlainRange) -> bool:
    return _contains(wanted, parse_version(version))


def _bounds(wanted: PlainRange) -> list[str]:
    if isinstance(wanted, Affected):
        return [*filter(None, [wanted.since]), *wanted.fixed_in]
    return [each.version.removesuffix(".*") for text in _alternatives(wanted) for each in _specifiers(text)]


def _first_of(major: int, minor: int = 0, patch: int = 0) -> Version:
    """The lowest version with this number, which is below each of its betas."""
    return Version(f"{major}.{minor}.{patch}a0")


def _edges(ranges: Iterable[PlainRange]) -> list[Version]:
    """The versions at which one of the ranges may begin or end. What holds for an edge holds up to the next one."""
    edges = {_first_of(0)}
    for bound in {parse_version(text) for wanted in ranges for text in _bounds(wanted)}:
        major, minor, patch = bound.major, bound.minor, bound.micro
        edges |= {bound, _first_of(major), _first_of(major, minor), _first_of(major, minor, patch)}
        edges |= {_first_of(major + 1), _first_of(major, minor + 1), _first_of(major, minor, patch + 1)}
        if bound.pre:
            edges.add(Version(f"{bound.base_version}{bound.pre[0]}{bound.pre[1] + 1}"))
    return sorted(edges)


def is_empty(wanted: PlainRange) -> bool:
    """Whether no version, released or not, is in the range."""
    if isinstance(wanted, Affected):
        return False  # Its own validation puts `since` before every fix.
    return not any(_contains(text, edge) for text in _alternatives(wanted) for edge in _edges([text]))


def range_warning(wanted: PlainRange) -> str | None:
    """Why a valid range probably does not mean what its author meant, as with `==1.9`, which matches only 1.9.0."""
    for text in () if isinstance(wanted, Affected) else _alternatives(wanted):
        if is_empty(text):
            return f"no version is in `{text}`"
        for each in sorted(_specifiers(text), key=str):
            if each.operator in ("==", "!=") and re.fullmatch(r"v?\d+(\.\d+)?", each.version):
                verb = "matches" if each.operator == "==" else "leaves out"
                exact = each.version + ".0" * (2 - each.version.count("."))
                return f"`{each}` {verb} only {exact}; write `{each}.*` for every {each.version}.x release"
    return None


def _interval(start: Version, end: Version | None) -> str:
    """The specifier for the versions from `start` up to, and not including, `end`."""
    if end is None:
        return f">={start}"
    if end == _first_of(start.major, start.minor + 1):
        return f">={start},=={start.major}.{start.minor}.*"
    return f"<{end}" if start == _first_of(0) else f">={start},<{end}"


def _difference(inside: Sequence[PlainRange], outside: Sequence[PlainRange]) -> tuple[str, ...]:
    """Specifiers for the versions that are in every range of `inside`, and in no range of `outside`."""

    def wanted(version: Version) -> bool:
        return all(_contains(each, version) for each in inside) and not any(
            _contains(each, version) for each in outside
        )

    starts = [next(edges) for _, edges in groupby(_edges([*inside, *outside]), wanted)]
    return tuple(_interval(start, end) for start, end in zip(starts, [*starts[1:], None], strict=True) if wanted(start))


@cache
def _range_of_bug(reference: str) -> PlainRange:
    """The builds that have a catalogue bug, in whichever role the bug belongs to."""
    found = []
    for name, part in bug_parts(reference).items():
        ranges = [wanted for key, wanted in part.versions.items() if key != "order"]
        if not ranges:
            raise ValueError(f"every release has the bug {name}, so it can't stand for a range")
        if len(ranges) > 1:
            raise ValueError(f"the bug {name} depends on the versions of two builds, so it can't stand for one range")
        found.append(_range_adapter().validate_python(ranges[0]))
    return found[0] if len(found) == 1 else _difference([], [_difference([], found)])


def _bug_with_range(reference: str) -> str:
    _range_of_bug(reference)
    return reference


_BugReference = Annotated[Text, AfterValidator(_bug_with_range)]


class RangeByBug(Model):
    """A range that names bugs of the catalogue. All of the keys that are given must hold."""

    with_bug: Annotated[tuple[_BugReference, ...], OneOrMany] = ()
    """The build has each of these bugs."""
    without_bug: Annotated[tuple[_BugReference, ...], OneOrMany] = ()
    """The build has none of these bugs."""
    since: VersionText | None = None
    fixed_in: Annotated[tuple[VersionText, ...], Field(max_length=100), OneOrMany] = ()

    def written_out(self) -> PlainRange:
        if not self.with_bug and not self.without_bug:
            raise ValueError("`with_bug` and `without_bug` need the ID of a bug")
        inside = [_range_of_bug(each) for each in dict.fromkeys(self.with_bug)]
        outside = [_range_of_bug(each) for each in dict.fromkeys(self.without_bug)]
        if self.since or self.fixed_in:
            inside.append(Affected(since=self.since, fixed_in=self.fixed_in))
        if len(inside) == 1 and not outside:
            return inside[0]
        if specifiers := _difference(inside, outside):
            return specifiers
        raise ValueError("no version is in this range")


def _without_references(value: Any) -> Any:
    """Bugs are replaced by their versions as a scenario loads, so that a saved history needs no catalogue."""
    if isinstance(value, dict) and value.keys() - Affected.model_fields.keys():
        return RangeByBug.model_validate(value).written_out()
    return value


Range = Annotated[PlainRange, BeforeValidator(_without_references, json_schema_input_type=PlainRange | RangeByBug)]


@cache
def _range_adapter() -> TypeAdapter[PlainRange]:
    return TypeAdapter(Range)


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
    """The builds of `--from` and `--to`, which are the same in a case with a single build."""
    order: Order | None
    cli: str | None = None
    acl: bool = False


class Condition(Model):
    """A condition on the running versions. All of the keys that are given must hold."""

    client: Range | None = None
    server: Range | None = None
    from_: Range | None = Field(default=None, alias="from")
    to: Range | None = None
    order: Order | None = None
    acl: bool | None = None
    """Whether the cluster has ACLs."""

    def holds(self, running: Running, quantifier: Callable[[Sequence[bool]], bool] = all) -> bool:
        """By default every node of a role must be in its range. With `any`, one is enough."""
        old, new = ((running.hop[0],), (running.hop[1],)) if running.hop else ((), ())
        pairs = ((self.client, running.clients), (self.server, running.servers), (self.from_, old), (self.to, new))
        is_such_a_case = self.order in (None, running.order) and self.acl in (None, running.acl)
        return is_such_a_case and all(
            wanted is None or (bool(versions) and quantifier([in_range(version, wanted) for version in versions]))
            for wanted, versions in pairs
        )

    def ranges(self) -> dict[str, PlainRange]:
        """The ranges that are given, by their keys in a scenario."""
        ranges = {"client": self.client, "server": self.server, "from": self.from_, "to": self.to}
        return {key: wanted for key, wanted in ranges.items() if wanted is not None}

    def describe(self) -> str:
        parts = [f"{key} {describe_range(wanted)}" for key, wanted in self.ranges().items()]
        acl = {True: "ACLs on", False: "ACLs off", None: None}[self.acl]
        return " and ".join(filter(None, [*parts, self.order, acl]))
