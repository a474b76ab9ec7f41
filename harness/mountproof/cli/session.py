"""A session holds what every command that runs cases needs, which is a backend, the builds and a display."""

import contextlib
import shlex
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mountproof.build import Build
from mountproof.checks.judge import Judge
from mountproof.cli.display import Display
from mountproof.cli.options import with_acl, with_teardown
from mountproof.hosts import open_backend
from mountproof.hosts.interface import Backend
from mountproof.nomad.licence import licence, needs_licence
from mountproof.plan.listing import format_plan
from mountproof.plan.matrix import Selection, Target, skew_warnings
from mountproof.plural import counted
from mountproof.releases import Releases
from mountproof.report import terminal
from mountproof.report.folder import COVERAGE, ResultsFolder
from mountproof.report.results import CaseResult, result_of, skipped
from mountproof.runner.baseline import Baseline
from mountproof.runner.case import Case
from mountproof.runner.cases import make_cases, target_of
from mountproof.runner.go_coverage import require_counters
from mountproof.runner.options import RunOptions
from mountproof.runner.pool import run_cases
from mountproof.runner.secrets import Secrets
from mountproof.scenario.load import Loaded


@dataclass(frozen=True)
class MachineFlags:
    """The values of `options.machine_options`."""

    backend: str = "auto"
    inventory: Path | None = None
    image: str | None = None
    source: str = "auto"
    jobs: int | None = None
    log_level: str = "debug"
    time_scale: float = 1.0
    verbose: bool = False

    def again(self) -> list[str]:
        """Return the flags that the command to repeat one case needs."""
        names = ("backend", "inventory", "image", "source", "time_scale")
        changed = [name for name in names if getattr(self, name) != getattr(MachineFlags, name)]
        return [word for name in changed for word in (f"--{name.replace('_', '-')}", str(getattr(self, name)))]


class Session:
    def __init__(self, backend: Backend, flags: MachineFlags, display: Display, expect_fixed: Sequence[str]) -> None:
        self.backend = backend
        self.display = display
        self.releases = Releases(source=flags.source, architecture=backend.architecture, progress=display.download)
        self.settings = RunOptions(
            flags.log_level.upper(), flags.time_scale, tuple(expect_fixed), display.log if flags.verbose else None
        )
        self.jobs = flags.jobs or backend.capacity()
        self._builds: dict[str, Build] = {}
        self._warned: set[str] = set()
        self._again = flags.again() + [word for bug in expect_fixed for word in ("--expect-fixed", bug)]

    @property
    def builds(self) -> list[Build]:
        """The builds that have been resolved so far."""
        return list({build.sha256: build for build in self._builds.values()}.values())

    def build(self, spec: str) -> Build:
        if spec in self._builds:
            return self._builds[spec]
        with self.display.downloads():
            build = self._builds[spec] = self.releases.resolve(spec)
        if needs_licence(build.version) and licence() is None:
            self.display.note(f"warning: {build.version} needs NOMAD_LICENSE or NOMAD_LICENSE_PATH, and neither is set")
        return build

    def target(self, spec: str) -> Target:
        return target_of(self.build(spec))

    def cases(
        self,
        scenarios: Sequence[Loaded],
        selection: Selection,
        profile: Path | None = None,
        *,
        teardown: bool = False,
        acl: bool = False,
    ) -> list[Case]:
        for warning in skew_warnings(selection):
            if warning not in self._warned:
                self._warned.add(warning)
                self.display.note(f"warning: {warning}")
        flags = ["--profile", str(profile)] if profile else []
        if teardown:
            scenarios, flags = with_teardown(scenarios, True), [*flags, "--teardown"]
        if acl:
            scenarios, flags = with_acl(scenarios), [*flags, "--acl"]
        return make_cases(scenarios, selection, self.build, flags + self._again)

    def run(
        self,
        cases: Sequence[Case],
        folder: ResultsFolder,
        *,
        is_decided: Callable[[CaseResult], bool] = lambda _: False,
        baseline: Baseline | None = None,
        coverage: bool = False,
    ) -> Sequence[CaseResult]:
        """Run the cases that the baseline does not have, until `is_decided` is true of a result.

        Each result is shown and saved as soon as it is known, so an interruption keeps those so far.
        """
        display, started, decided = self.display, time.monotonic(), threading.Event()

        def report(result: CaseResult, judge: Judge | None) -> None:
            display.done(result.dir)
            display.show(terminal.case_lines(result, judge, folder.shown))
            folder.add(result)  # This comes last, so that a full disk does not hide the verdict.
            if is_decided(result):
                decided.set()

        def progress(case: Case, text: str) -> None:
            display.busy(case.dir, f"{case.plan.scenario.name}  {case.plan.describe_versions()}  {text}")

        def crashed(case: Case, error: Exception) -> None:
            (folder.path / case.dir).mkdir(parents=True, exist_ok=True)
            (folder.path / case.dir / "crash.txt").write_text("".join(traceback.format_tb(error.__traceback__)))
            reason = f"mountproof crashed ({type(error).__name__}); please report it with the case's crash.txt"
            result = skipped(case.plan, case.build_infos, reason, case.dir)
            report(result.model_copy(update={"verdict": "error"}), None)

        settings = replace(self.settings, coverage=folder.path / COVERAGE if coverage else None)
        if settings.coverage:
            settings.coverage.mkdir(exist_ok=True)
        folder.expect(case.dir for case in cases)
        for case in cases:
            if case.skip:
                listing = Secrets(case.plan).redact(format_plan(case.plan))
                (folder.path / case.dir).mkdir(parents=True, exist_ok=True)
                (folder.path / case.dir / "plan.txt").write_text(listing, encoding="utf-8")
                report(skipped(case.plan, case.build_infos, case.skip, case.dir), None)
        live = []
        for case in (case for case in cases if not case.skip):
            if baseline and (reused := baseline.reuse(case, folder)):
                display.show(terminal.case_lines(reused, None, folder.shown))
            else:
                live.append(case)
        try:
            if live:
                self.backend.prepare(list({build.sha256: build for case in live for build in case.builds}.values()))
            with display.cases():
                run_cases(
                    live,
                    self.backend,
                    folder.path,
                    settings,
                    jobs=self.jobs,
                    on_step=progress,
                    on_end=lambda case, judge: report(result_of(judge, case.dir), judge),
                    on_crash=crashed,
                    abandoned=decided.is_set,
                )
        finally:
            tally = terminal.summary(folder.results.cases)
            common = terminal.set_aside(folder.results.cases)
            display.show(["", *common, f"{tally} in {time.monotonic() - started:.1f} s; results in {folder.shown}"])
            if decided.is_set() and (left := len(folder.results.missing)):
                display.show([f"--fail-fast left {counted(left, 'case')} with no result"])
        if settings.coverage and live:
            require_counters(settings.coverage)
            display.show([f"coverage: go tool covdata percent -i {shlex.quote(str(folder.shown / COVERAGE))}"])
        return folder.results.cases


@contextlib.contextmanager
def open_session(
    flags: MachineFlags, expect_fixed: Sequence[str] = (), *, display: Display | None = None
) -> Iterator[Session]:
    display = display or Display()
    backend = open_backend(flags.backend, inventory=flags.inventory, image=flags.image, say=display.note)
    with contextlib.closing(backend):
        yield Session(backend, flags, display, expect_fixed)
