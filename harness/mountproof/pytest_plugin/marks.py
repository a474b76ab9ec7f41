"""Turns a case's tags, and its reason to be skipped, into pytest marks."""

import pytest

from mountproof.report.text import printable
from mountproof.runner.cases import UnresolvedCase


def marks_of(unresolved: UnresolvedCase, config: pytest.Config) -> list[pytest.MarkDecorator]:
    marks = [pytest.mark.skip(reason=printable(unresolved.slot.skip))] if unresolved.slot.skip else []
    for tag in unresolved.slot.plan.scenario.tags:
        declared = [line.partition(":")[0].strip() for line in config.getini("markers")]
        # A tag is only a label, so it must not turn on a mark that takes arguments, such as `skip` or `timeout`.
        if any(name.startswith(f"{tag}(") for name in declared):
            continue
        if tag not in declared:
            config.addinivalue_line("markers", f"{tag}: a tag of a mountproof scenario")
        marks.append(getattr(pytest.mark, tag))
    return marks
