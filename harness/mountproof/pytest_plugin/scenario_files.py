"""Collects scenario files as tests, with one test for each case."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from mountproof.errors import MountproofError
from mountproof.pytest_plugin.attachments import ATTACHMENT, make_attachment
from mountproof.pytest_plugin.case_factory import CASE_FACTORY
from mountproof.pytest_plugin.flags import marks_of
from mountproof.pytest_plugin.outcomes import give_outcome
from mountproof.report.text import printable
from mountproof.results.case import result_of
from mountproof.runner.case import run_case
from mountproof.runner.cases import UnresolvedCase
from mountproof.runner.follow_ups import follow_up
from mountproof.scenario.load import SUFFIXES, is_ours, load_scenario
from mountproof.sweep.controls import with_follow_ups


def is_scenario(path: Path, session: pytest.Session) -> bool:
    """A YAML file is a scenario if it lies under `mountproof_scenarios`, or if the command line names it."""
    if path.suffix.lower() not in SUFFIXES:
        return False
    folders = [folder.resolve() for folder in session.config.getini("mountproof_scenarios")]
    kept = any(path.resolve().is_relative_to(folder) for folder in folders) and not path.name.startswith(".")
    return (kept and not is_ours(path)) or session.isinitpath(path)


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        factory = self.config.stash[CASE_FACTORY]
        try:
            scenario = load_scenario(self.path)
            cases = factory.place(
                scenario.model_copy(update={"teardown": True}) if factory.flags.teardown else scenario,
                sweep=bool(factory.flags.sweeps),
            )
        except MountproofError as error:
            raise self.CollectError(printable(str(error))) from None
        for unresolved in cases:
            # The name has no brackets, because --lf in pytest 9.2 loses such an item unless it is a function.
            yield ScenarioItem.from_parent(self, name=unresolved.name, unresolved=unresolved)


class ScenarioItem(pytest.Item):
    def __init__(self, *, unresolved: UnresolvedCase, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.unresolved = unresolved
        self.extra_keyword_matches.add(unresolved.slot.plan.scenario.name)
        self.add_marker("mountproof")
        for mark in marks_of(unresolved, self.config):
            self.add_marker(mark)

    def runtest(self) -> None:
        factory = self.config.stash[CASE_FACTORY]
        case = factory.prepare(self.unresolved, factory.again(self, self.unresolved))
        with factory.scratch() as root:
            backend, settings = factory.session.backend, factory.session.settings
            judge = run_case(case, backend, root, settings)
            follow_up(
                case, judge, settings, lambda further, stop: run_case(further, backend, root, settings, stop=stop)
            )
            result = with_follow_ups(result_of(judge, case.dir), root / case.dir)
            self.stash[ATTACHMENT] = make_attachment(result, root)
        give_outcome(self, result, judge)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.unresolved.slot.plan.scenario.name}[{self.name}]"
