"""A scenario's word on which releases get it wrong."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from mountproof.scenario.fields import OneOrMany, Text, Word, suggest
from mountproof.scenario.ranges import Condition, Range, Running, in_range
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


class KnownBug(Condition):
    id: Word | None = None
    """By default, the number in `url`."""
    url: Annotated[Text, AfterValidator(_link)] | None = None
    description: Text | None = None
    cli: Range | None = None
    checks: Annotated[tuple[Annotated[Text, AfterValidator(check_or_rule)], ...], Field(min_length=1), OneOrMany]
    at: Word | None = None
    """The `id` of the step that brings it on."""
    sometimes: bool = False

    @model_validator(mode="before")
    @classmethod
    def _id_from_url(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("id") is None and isinstance(data.get("url"), str):
            numbers = re.findall(r"\d+", re.split(r"[#?]", data["url"])[0].split("/", 3)[-1])
            return {**data, "id": numbers[-1]} if numbers else data
        return data

    @model_validator(mode="after")
    def _can_be_told(self) -> Self:
        if not self.url and not self.description:
            raise ValueError("a known bug needs a `url`, or a `description` if upstream has no report")
        return self

    @property
    def name(self) -> str:
        """What `explained_by` and `--expect-fixed` call it."""
        return self.id or re.sub(r"\W+", "-", (self.description or self.url or "").lower())[:40].strip("-")

    def covers(self, rule: Rule) -> bool:
        return rule.check in self.checks or rule.id in self.checks

    def holds(self, running: Running, quantifier: Callable[[Sequence[bool]], bool] = all) -> bool:
        on_cli = self.cli is None or (running.cli is not None and in_range(running.cli, self.cli))
        return on_cli and super().holds(running, quantifier)
