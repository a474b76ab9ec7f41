"""The `known_bugs` entries of a scenario, which say which releases are expected to fail it, and how."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from mountproof.scenario.bugs import bug_parts, catalogue_bugs
from mountproof.scenario.fields import OneOrMany, Text, Texts, Word, as_text, bad_key, short_name, suggest
from mountproof.scenario.ranges import Condition, PlainRange, Range, Running, in_range
from mountproof.scenario.rules import Rule, rule_names


def check_or_rule(text: str) -> str:
    check, slash, rule = text.partition("/")
    names = rule_names()
    if check not in names:
        raise ValueError(f"unknown check `{check}`; {suggest(check, names)}")
    if slash and rule not in names[check]:
        raise ValueError(f"`{check}` has no rule `{rule}`; {suggest(rule, names[check])}")
    return text


def _link(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s\x00-\x1f\x7f]+", text):
        raise ValueError(f"{text!r} is not an http or https address")
    return text


def _reference(entry: Any) -> str | None:
    """The catalogue bug that an entry names. An entry with a `url` or a `description` stands on its own."""
    if not isinstance(entry, dict) or entry.get("url") or entry.get("description"):
        return None
    name = as_text(entry.get("id"))
    return name if isinstance(name, str) else None


def _filled_in(entry: dict[str, Any], reference: str) -> dict[str, Any]:
    """The entry as if the bug had been written out in it, so that a saved history needs no catalogue."""
    try:
        part = next(iter(bug_parts(reference).values()))
    except ValueError as error:
        raise bad_key("id", f"{error} (a bug of your own needs a `url` or a `description`)") from None
    name = reference.partition("/")[0]
    defaults = {**part.versions, "checks": part.checks, "subject": part.subject, "sometimes": part.sometimes}
    return defaults | entry | {"id": name, "url": catalogue_bugs()[name].url, "description": part.symptom}


class KnownBug(Condition):
    id: Word | None = None
    """With no `url` or `description`, a bug of the catalogue, as `ID` or `ID/PART`. By default, the number in `url`."""
    url: Annotated[Text, AfterValidator(_link)] | None = None
    description: Text | None = None
    trigger: Text | None = None
    """For a bug of your own, what brings it on. The reports show it."""
    workaround: Text | None = None
    """For a bug of your own, how to avoid it. The reports show it."""
    cli: Range | None = None
    checks: Annotated[tuple[Annotated[Text, AfterValidator(check_or_rule)], ...], Field(min_length=1), OneOrMany]
    at: Word | None = None
    """The `id` of the step that brings the bug on."""
    subject: Texts = ()
    """The volumes, jobs, nodes or steps that a finding must be about. By default, it may be about any."""
    sometimes: bool = False

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, data: Any) -> Any:
        if reference := _reference(data):
            return _filled_in(data, reference)
        if isinstance(data, dict) and data.get("id") is None and isinstance(data.get("url"), str):
            numbers = re.findall(r"\d+", re.split(r"[#?]", data["url"])[0].split("/", 3)[-1])
            return {**data, "id": numbers[-1]} if numbers else data
        return data

    @model_validator(mode="after")
    def _is_described(self) -> Self:
        if not self.url and not self.description:
            raise ValueError("a known bug needs a `url`, or a `description` if upstream has no report")
        return self

    @property
    def name(self) -> str:
        """The name that `explained_by` and `--expect-fixed` use for the entry."""
        return self.id or re.sub(r"\W+", "-", (self.description or self.url or "").lower())[:40].strip("-")

    def ranges(self) -> dict[str, PlainRange]:
        return super().ranges() | ({} if self.cli is None else {"cli": self.cli})

    def covers(self, rule: Rule) -> bool:
        return rule.check in self.checks or rule.id in self.checks

    def is_about(self, subject: str) -> bool:
        return not self.subject or short_name(subject) in map(short_name, self.subject)

    def holds(self, running: Running, quantifier: Callable[[Sequence[bool]], bool] = all) -> bool:
        on_cli = self.cli is None or (running.cli is not None and in_range(running.cli, self.cli))
        return on_cli and super().holds(running, quantifier)


def _with_every_part(entries: Any, validate: ValidatorFunctionWrapHandler) -> tuple[KnownBug, ...]:
    """Gives an entry to each part of a bug that is named whole. None is due, since a scenario may show only one.

    The further parts go last, so that each written entry keeps the index that error messages and `shrink` know it by.
    """
    bugs: list[KnownBug] = list(validate(entries))
    for index, entry in enumerate(entries):
        reference = _reference(entry)
        if reference and len(parts := bug_parts(reference)) > 1:
            bugs[index], *others = validate([{"sometimes": True} | entry | {"id": part} for part in parts])
            bugs += others
    return tuple(bugs)


def common_bugs() -> tuple[KnownBug, ...]:
    """The catalogue's bugs that every scenario knows of without listing them."""
    return tuple(KnownBug.model_validate({"id": name}) for name, bug in catalogue_bugs().items() if bug.common)


KnownBugs = Annotated[tuple[KnownBug, ...], WrapValidator(_with_every_part), OneOrMany]
