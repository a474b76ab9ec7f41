"""The plugin's hooks, which are registered only in a project that uses the plugin."""

import sys
from collections.abc import Generator
from pathlib import Path

import pytest

from mountproof.pytest_plugin import python_tests
from mountproof.pytest_plugin.attachments import ATTACHMENT, REPORT_ATTRIBUTE, ResultsCollector, make_attachment
from mountproof.pytest_plugin.case_factory import CASE_FACTORY, CaseFactory, NotRun
from mountproof.pytest_plugin.flags import read_flags
from mountproof.pytest_plugin.scenario_files import ScenarioFile, ScenarioItem, is_scenario
from mountproof.results.case import skipped
from mountproof.runner.cases import UnresolvedCase


def activate(config: pytest.Config) -> None:
    flags = read_flags(config)
    for path in config.getini("mountproof_scenarios"):
        if not path.exists():
            raise pytest.UsageError(f"the setting `mountproof_scenarios`: {path}: there is no such file or folder")
    factory = config.stash[CASE_FACTORY] = CaseFactory(config, flags)
    config.add_cleanup(factory.close)
    config.addinivalue_line("markers", "mountproof(**keys): starts real Nomad. The keys describe the test's `cluster`")
    config.pluginmanager.register(sys.modules[__name__])
    config.pluginmanager.register(python_tests)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(ResultsCollector(flags))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return ScenarioFile.from_parent(parent, path=file_path) if is_scenario(file_path, parent.session) else None


def _case_of(item: pytest.Item) -> UnresolvedCase | None:
    if isinstance(item, ScenarioItem):
        return item.unresolved
    unresolved: UnresolvedCase | None = getattr(getattr(item, "callspec", None), "params", {}).get(python_tests.CASE)
    return unresolved


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if _case_of(item) and not item.get_closest_marker("mountproof"):
            item.add_marker("mountproof")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.excinfo and isinstance(call.excinfo.value, NotRun):
        # An xfail mark must not hide an error. pytest counts a failure as an error only outside the call phase.
        vars(report).pop("wasxfail", None)
        report.outcome, report.longrepr = "failed", str(call.excinfo.value)
        if report.when == "call":
            report.when = "setup"
    if call.when == "teardown" and (unresolved := _case_of(item)):
        if call.excinfo and vars(report).pop("wasxfail", None) is not None:
            report.outcome = "failed"  # A known bug excuses the test, but not a finding during teardown.
        if unresolved.slot.skip:
            item.stash[ATTACHMENT] = make_attachment(
                skipped(unresolved.slot.plan, (), unresolved.slot.skip, unresolved.dir), None
            )
        if ATTACHMENT in item.stash:
            setattr(report, REPORT_ATTRIBUTE, item.stash[ATTACHMENT])
            del item.stash[ATTACHMENT]
    return report
