"""Plans and prepares the cases of one pytest process.

Planning needs no backend, no root and no download, but for a sweep of calls, which needs its reference run.
"""

import contextlib
import shlex
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import pytest

from mountproof.cli.session import Session, open_session
from mountproof.cli.sweeping import points_of
from mountproof.errors import BadInput, MountproofError
from mountproof.plan.matrix import Selection, Target, skew_warnings
from mountproof.pytest_plugin.flags import Flags
from mountproof.releases import Releases
from mountproof.releases.source import is_release
from mountproof.report.text import printable
from mountproof.runner.case import Case
from mountproof.runner.cases import CaseFolders, UnresolvedCase, target_of
from mountproof.runner.sweeps import NotSwept, Sweep, sweeps_of
from mountproof.scenario.fields import suggest
from mountproof.scenario.model import Scenario
from mountproof.scenario.profile import load_profile


class NotRun(MountproofError):
    """The harness or the machine could not start or finish a case. pytest reports an error, and not a failure."""


class CaseFactory:
    def __init__(self, config: pytest.Config, flags: Flags) -> None:
        self.flags = flags
        self._config = config
        self._owned = contextlib.ExitStack()
        self._bugs: set[str] = set()

    def place(self, scenario: Scenario, *, sweep: bool = False) -> list[UnresolvedCase]:
        """Plan the scenario's cases, and give each of them a folder in the results."""
        if self.flags.profile:
            scenario = load_profile(self.flags.profile).over(scenario)
        self._bugs |= {bug.name for bug in scenario.known_bugs}
        if not sweep:
            return list(self._case_folders.place(scenario))
        sweeps = sweeps_of(scenario, self._selection, self.flags.sweeps, self._case_folders)
        return [case for each in sweeps for case in self._cases_of(each)]

    def _cases_of(self, sweep: Sweep) -> list[UnresolvedCase]:
        """The reference run is a test too, so a scenario that fails by itself is a failed test."""
        try:
            return [sweep.reference, *points_of(sweep, lambda: self.session)]
        except NotSwept as reason:
            if not sweep.reference.slot.skip:
                warning = pytest.PytestWarning(printable(f"{sweep.name} is not swept: {reason}"))
                self._config.issue_config_time_warning(warning, stacklevel=2)
            return [sweep.reference]

    @cached_property
    def session(self) -> Session:
        flags = self.flags
        return self._owned.enter_context(open_session(flags.machine, flags.expect_fixed, recover=flags.recover))

    def prepare(self, unresolved: UnresolvedCase, again: str) -> Case:
        """Fetch the case's builds and make the backend ready for them. `again` is the command that repeats the case."""
        try:
            for bug in self.flags.expect_fixed:
                if bug not in self._bugs:
                    hint = suggest(bug, sorted(self._bugs))
                    raise BadInput(f"--expect-fixed: the collected tests have no known bug `{bug}`; {hint}")
            case = unresolved.case(self.session.build, again)
            self.session.backend.prepare(case.builds)
        except (MountproofError, OSError) as error:
            raise NotRun(printable(str(error))) from None
        return case

    def again(self, item: pytest.Item, unresolved: UnresolvedCase) -> str:
        """Return the command that repeats only this case."""
        flags = [*unresolved.slot.flags(), *self.flags.machine.again()]
        if self.flags.profile:
            flags += ["--profile", str(self.flags.profile)]
        flags += [word for bug in self.flags.expect_fixed for word in ("--expect-fixed", bug)]
        start = self._config.invocation_params.dir
        path = item.path.relative_to(start) if item.path.is_relative_to(start) else item.path
        if point := unresolved.slot.plan.point:
            flags += ["--sweep", "calls" if point.rpc else "steps"]
        elif not isinstance(item, pytest.Function):
            flags += ["--teardown"] * bool(self.flags.teardown or self.flags.sweeps)
            return shlex.join(["mountproof", "run", str(path), *flags])
        test = f"{path}::{item.nodeid.partition('::')[2]}"
        return f"pytest {shlex.quote(test)} --mountproof={shlex.quote(shlex.join(flags))}"

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """Make a temporary folder to record a case in.

        The results folder may be on another machine, so the case's files travel there with the test's report.
        """
        with tempfile.TemporaryDirectory(prefix="mountproof-case-") as folder:
            yield Path(folder)

    def close(self) -> None:
        self._owned.close()

    @cached_property
    def _case_folders(self) -> CaseFolders:
        return CaseFolders(self._selection)

    @cached_property
    def _selection(self) -> Selection:
        if self.flags.versions is None:
            raise BadInput('name the builds to test, as in --mountproof="--from 1.7.7 --to 1.9.7"')
        selection = self.flags.versions.select(self._target)
        for warning in skew_warnings(selection):
            self._config.issue_config_time_warning(pytest.PytestWarning(warning), stacklevel=2)
        return selection

    def _target(self, spec: str) -> Target:
        if is_release(version := spec.removeprefix("v")):
            return Target(spec, version, version)
        if self.flags.machine.backend == "ssh":  # Only the remote machines know which architecture they need.
            return self.session.target(spec)
        return target_of(Releases().resolve(spec))


CASE_FACTORY = pytest.StashKey[CaseFactory]()
