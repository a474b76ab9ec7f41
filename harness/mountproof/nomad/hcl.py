"""Renders the HCL templates. Every `{{ value }}` is written as a quoted literal, so text stays text."""

import json
import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mountproof.hosts import paths
from mountproof.scenario.fields import format_duration


def literal(value: Any) -> str:
    """Write a value as HCL, with nothing in it that HCL would interpolate."""
    # HCL has every escape of JSON's but these two.
    escapes = {r"\b": r"\u0008", r"\f": r"\u000c"}
    text = re.sub(r"\\.", lambda match: escapes.get(match[0], match[0]), json.dumps(value, ensure_ascii=False))
    return text.replace("${", "$${").replace("%{", "%%{")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=literal,
    )
    environment.filters["duration"] = format_duration
    environment.globals["paths"] = paths
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.hcl.j2").render(values)
