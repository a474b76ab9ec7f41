"""A case's tags, and its reason to be skipped, as pytest marks."""

import pytest

from mountproof.report.text import printable
from mountproof.runner.cases import UnresolvedCase


def marks_of(placed: UnresolvedCase, config: pytest.Config) -> list[pytest.MarkDecorator]:
    marks = [pytest.mark.skip(reason=printable(placed.slot.skip))] if placed.slot.skip else []
    for tag in placed.slot.plan.scenario.tags:
        declared = [line.partition(":")[0].strip() for line in config.getini("markers")]
        # A mark that takes arguments does something, as `skip` and `timeout` do, and a tag is only a label.
        if any(name.startswith(f"{tag}(") for name in declared):
            continue
        if tag not in declared:
            config.addinivalue_line("markers", f"{tag}: a tag of a mountproof scenario")
        marks.append(getattr(pytest.mark, tag))
    return marks
