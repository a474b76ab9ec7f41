"""Turns a case's verdict into a test's outcome."""

import pytest

from mountproof.checks.judge import Judge
from mountproof.pytest_plugin.case_factory import CASE_FACTORY, NotRun
from mountproof.report import terminal
from mountproof.report.text import printable
from mountproof.results.case import CaseResult
from mountproof.results.folder import DEFAULT_PARENT


def describe(item: pytest.Item, result: CaseResult, judge: Judge) -> str:
    results = item.config.stash[CASE_FACTORY].flags.out or DEFAULT_PARENT / "latest"
    short_reason = terminal.short_reason(result)
    details = [line for line in terminal.details(result, judge, results) if line != f"  {short_reason}"]
    return printable("\n".join([short_reason, *details]))


def give_outcome(item: pytest.Item, result: CaseResult, judge: Judge) -> None:
    """Return if the test passes. For any other outcome, raise the exception that pytest expects."""
    verdict, short_reason = result.verdict, printable(terminal.short_reason(result))
    if flag := result.failing_flag(item.config.stash[CASE_FACTORY].flags.fail_on):
        pytest.fail(f"{flag}: {describe(item, result, judge)}", pytrace=False)
    for gap in result.gaps:
        item.warn(pytest.PytestWarning(printable(f"mountproof left a gap: {gap}")))
    if verdict == "error":
        raise NotRun(describe(item, result, judge))
    if verdict == "unsupported":
        pytest.skip(f"unsupported: {short_reason}")
    if verdict == "skip":
        pytest.skip(short_reason)
    if verdict in ("known-bug", "unexpected-pass"):
        # Unlike a call to `pytest.xfail()`, a mark lets --runxfail and xfail_strict have their usual effect.
        item.add_marker(pytest.mark.xfail(reason=short_reason))
    if verdict in ("fail", "known-bug"):
        pytest.fail(describe(item, result, judge), pytrace=False)
