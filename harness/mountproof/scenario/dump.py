"""Writes a scenario's data as the YAML that a person would have typed."""

from collections.abc import Mapping
from typing import Any, get_args

import yaml

from mountproof.scenario.fields import Numeral
from mountproof.scenario.model import Phase, Scenario
from mountproof.scenario.setup import FORMAT
from mountproof.scenario.steps import STEPS

_PARAGRAPHS = ("known_bugs", "cluster", "volumes", "jobs", *get_args(Phase))


class _Line(dict[str, Any]):
    """A mapping that stays on one line."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        # Scenarios are read as YAML 1.2, where `tRue` and `09.5` are no text either.
        if kind is yaml.ScalarNode and implicit[0] and (meant := _plain_tag(value)):
            return meant
        return super().resolve(kind, value, implicit)


def _plain_tag(text: str) -> str | None:
    whole, point, part = text.removeprefix("-").partition(".")
    if point and whole.isdecimal() and part.isdecimal():
        return "tag:yaml.org,2002:float"
    return "tag:yaml.org,2002:bool" if text.lower() in ("true", "false") else None


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    """Unprintable text gets double quotes, since in any other style a reader may fold a line break into a space."""
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')


_Dumper.add_representer(str, _text)
_Dumper.add_representer(Numeral, lambda dumper, each: dumper.represent_scalar("tag:yaml.org,2002:float", each.text))
_Dumper.add_representer(
    _Line, lambda dumper, each: dumper.represent_mapping("tag:yaml.org,2002:map", each.items(), flow_style=True)
)


def _on_one_line(value: Any) -> Any:
    return _Line(value) if isinstance(value, dict) else value


def _is_an_option(key: str) -> bool:
    return key not in STEPS


def _laid_out(key: str, value: Any) -> Any:
    """Gives one line to each job, to each volume, and to each key of a step."""
    if key in get_args(Phase) and value:
        return [{name: _on_one_line(step[name]) for name in sorted(step, key=_is_an_option)} for step in value]
    if key in ("volumes", "jobs") and value:
        return {name: _on_one_line(each) for name, each in value.items()}
    return _on_one_line(value)


def scenario_text(data: Mapping[str, Any]) -> str:
    paragraphs = [
        "\n" * (key in _PARAGRAPHS)
        + yaml.dump({key: _laid_out(key, value)}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=116)
        for key, value in data.items()
    ]
    return "".join(paragraphs).lstrip("\n")


def text_of(scenario: Scenario) -> str:
    """Write out a scenario that has no file of its own. The values of its secrets are left out."""
    return scenario_text({"format": FORMAT} | scenario.model_dump(mode="json", exclude_defaults=True))
