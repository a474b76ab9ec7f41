"""Parametrizes the Python tests that use the `cluster` fixture, and starts and ends the cluster of each."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any
from unittest import SkipTest

import pytest
from pydantic import ValidationError

from mountproof.api import CaseOver, Cluster
from mountproof.errors import BadInput, HarnessError, MountproofError, Unsupported
from mountproof.pytest_plugin.attachments import ATTACHMENT, make_attachment
from mountproof.pytest_plugin.case_factory import CASE_FACTORY
from mountproof.pytest_plugin.flags import marks_of
from mountproof.pytest_plugin.outcomes import describe, give_outcome
from mountproof.report.text import printable
from mountproof.results.case import result_of
from mountproof.results.verdict import conclude
from mountproof.runner.cases import UnresolvedCase
from mountproof.runner.live_case import LiveCase
from mountproof.scenario.lint import lint
from mountproof.scenario.messages import explain
from mountproof.scenario.model import Scenario
from mountproof.scenario.own_files import with_files
from mountproof.scenario.steps.nodes import Upgrade

CASE = "_mountproof_case"
"""The name of the fixture that is parametrized.

A project may have its own fixture called `cluster`, which does not request this one and so is left alone.
"""


@dataclass
class _Running:
    live: LiveCase
    unfinished: MountproofError | None = None
    """Why the test did not reach its end. While this is set, the case can't pass."""
    reported_verdict: str | None = None
    """The verdict that has already been reported to pytest."""


_RUNNING = pytest.StashKey[_Running]()


@pytest.fixture(name=CASE)
def case_fixture(request: pytest.FixtureRequest) -> UnresolvedCase:
    if not hasattr(request, "param"):
        pytest.fail("a test gets `cluster` by naming it as an argument, or through a fixture that does", pytrace=False)
    unresolved: UnresolvedCase = request.param
    return unresolved


@pytest.fixture
def cluster(request: pytest.FixtureRequest, _mountproof_case: UnresolvedCase) -> Iterator[Cluster]:
    """Start a real Nomad cluster for this test alone, as the test's `mountproof` marks describe it."""
    item, factory = request.node, request.config.stash[CASE_FACTORY]
    case = factory.prepare(_mountproof_case, factory.again(item, _mountproof_case))
    with factory.scratch() as root:
        live = LiveCase(case, factory.session.backend, root, factory.session.settings)
        running = item.stash[_RUNNING] = _Running(live, HarnessError("the test did not get to its end"))
        try:
            live.start()
            live.apply_new_steps()
            if live.over:
                _report_verdict(item, running)
            yield Cluster(live)
            if running.unfinished is None:
                live.observe()  # Other fixtures may have taken steps during their teardown.
        finally:
            del item.stash[_RUNNING]
            live.close(running.unfinished)
            item.stash[ATTACHMENT] = make_attachment(result_of(live.judge, case.dir), root)
    # A finding fails the test even if a fixture caught it and then skipped the test.
    failing = {"fail"} if running.unfinished else {"fail", "error"}
    if conclude(live.judge).verdict in failing - {running.reported_verdict}:
        _report_verdict(item, running)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if CASE not in metafunc.fixturenames:
        return
    try:
        cases = metafunc.config.stash[CASE_FACTORY].place(_scenario(metafunc.definition))
    except MountproofError as error:
        raise pytest.Collector.CollectError(printable(f"{metafunc.definition.nodeid}: {error}")) from None
    parameters = [pytest.param(each, id=each.name, marks=marks_of(each, metafunc.config)) for each in cases]
    metafunc.parametrize(CASE, parameters, indirect=True)


def _scenario(test: pytest.Item) -> Scenario:
    """Build a scenario from the test's marks.

    For each key, a mark on the function overrides one on its class, which overrides one on its module.
    """
    keys: dict[str, Any] = {"name": test.name[:100]}
    for mark in reversed(list(test.iter_markers("mountproof"))):
        if mark.args:
            raise BadInput("the mark `mountproof` takes a scenario's keys by name, as in `mountproof(volumes={...})`")
        keys |= mark.kwargs
    if keys.keys() & {"mixed", "upgraded"}:
        raise BadInput("in place of `mixed` and `upgraded`, give `upgrade=True` and call `cluster.upgrade()`")
    if keys.pop("upgrade", False):
        keys["mixed"] = []
    try:
        scenario, problems, _ = with_files(Scenario.model_validate(keys), test.path.parent)
    except ValidationError as error:
        problems = [explain(each) for each in error.errors(include_url=False)]
    else:
        # The step that a known bug names in `at` does not exist until the test takes it.
        problems += [(path, text) for path, text in lint(scenario) if (path[0], path[-1]) != ("known_bugs", "at")]
    if problems:
        raise BadInput("\n".join(f"{'.'.join(map(str, path))}: {text}" for path, text in problems))
    return scenario


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Give the verdict when the test's body ends. In the fixture's teardown, pytest would call a finding an error."""
    if (running := item.stash.get(_RUNNING, None)) is None:
        return (yield)
    live = running.live
    try:
        yield
    except CaseOver:
        pass
    except (pytest.skip.Exception, SkipTest) as skip:
        reason = f"the test skipped itself: {skip}"
        if conclude(live.judge).verdict != "fail":
            running.unfinished = Unsupported(reason)
            raise
        running.unfinished = HarnessError(reason)  # As a verdict, `unsupported` would outrank the findings.
    except BaseException as error:
        cause = str(error).partition("\n")[0]
        running.unfinished = HarnessError(f"the test stopped early, at {type(error).__name__}: {cause}")
        if conclude(live.judge).verdict == "fail":
            details = describe(item, result_of(live.judge, live.case.dir), live.judge)
            item.add_report_section("call", "mountproof", details)
            if not isinstance(error, pytest.xfail.Exception):
                running.reported_verdict = "fail"
        raise
    else:
        live.observe()
        if not live.over and (omission := _omission(live)):
            running.unfinished = BadInput(omission)
            pytest.fail(printable(omission), pytrace=False)
        running.unfinished = None
    return _report_verdict(item, running)


def _omission(live: LiveCase) -> str | None:
    """Say what the test's marks promised and the test did not do. Without this, it would pass and not prove that."""
    plan, steps = live.case.plan, live.planner.listing
    if plan.order and not any(isinstance(each.step, Upgrade) and each.number for each in steps):
        return "the test is marked `upgrade=True` and upgraded nothing; call `cluster.upgrade()`"
    ids = {each.step.id for each in steps}
    for bug in plan.scenario.known_bugs:
        if bug.at and bug.at not in ids:
            return f"the known bug {bug.name} is `at` the step `{bug.at}`, and the test took no step with that id"
    return None


def _report_verdict(item: pytest.Item, running: _Running) -> None:
    result = result_of(running.live.judge, running.live.case.dir)
    running.reported_verdict = result.verdict
    give_outcome(item, result, running.live.judge)
