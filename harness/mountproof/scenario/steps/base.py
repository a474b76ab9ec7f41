"""What every step has."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, NamedTuple

from mountproof.scenario.fields import Duration, Model, Word, short_name
from mountproof.scenario.ranges import Condition, Running

Kind = Literal["job", "volume", "node", "client"]


class Reference(NamedTuple):
    """A name that a step uses, and the keys that lead to it."""

    kind: Kind
    name: str
    keys: tuple[str, ...]


class Step(Model):
    key: ClassVar[str]
    """The key that makes a mapping this step."""
    names: ClassVar[Kind | None] = None
    """What the value of that key names. For a mapping, what its keys name."""

    id: Word | None = None
    when: Condition | None = None
    unless: Condition | None = None
    within: Duration | None = None
    """In place of the usual deadlines."""

    @property
    def waits(self) -> bool:
        """Whether the next step waits for this one to settle."""
        return True

    @property
    def repeats_until_met(self) -> bool:
        """Whether its request is sent again for as long as the answer is not the expected one."""
        return False

    @property
    def value(self) -> Any:
        return getattr(self, self.key)

    def applies(self, running: Running) -> bool:
        return (self.when is None or self.when.holds(running)) and not (self.unless and self.unless.holds(running))

    def references(self) -> Iterator[Reference]:
        if self.names is None:
            return
        value = self.value
        if isinstance(value, dict):
            yield from (Reference(self.names, name, (self.key, name)) for name in value)
        else:
            yield Reference(self.names, value, (self.key,))

    def describe(self) -> str:
        """One line, such as `run team-b/app`."""
        options = self.model_dump(mode="json", exclude_defaults=True, exclude={"id", "when", "unless", "within"})
        value = options.pop(self.key)
        text = f"{self.key} {_inline(value).removeprefix('{').removesuffix('}') if self.names else _inline(value)}"
        options.pop("body", None)
        options.pop("stdin", None)
        if isinstance(options.get("expect"), dict):
            del options["expect"]
        return f"{text} ({_inline(options)[1:-1]})" if options else text


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{short_name(key)}: {_inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_inline(each) for each in value) + "]"
    return str(value).lower() if isinstance(value, bool) else short_name(str(value))


class Action(Step):
    """Changes the cluster, and waits for the change to settle."""

    wait: bool = True

    @property
    def waits(self) -> bool:
        return self.wait


class Expectation(Step):
    """Only looks. It waits for what it expects, and then watches it for `throughout`."""

    throughout: Duration | None = None
