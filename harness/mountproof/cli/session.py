"""A session holds what every command that runs cases needs, which is a backend, the builds and a display."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mountproof.build import Build
from mountproof.cli.display import Display
from mountproof.cli.options import with_acl, with_teardown
from mountproof.hosts import open_backend
from mountproof.hosts.inside.capacity import Headroom
from mountproof.hosts.interface import Backend
from mountproof.nomad.licence import licence, needs_licence
from mountproof.plan.matrix import Selection, Target, skew_warnings
from mountproof.releases import Releases
from mountproof.results.identity import digest_of
from mountproof.results.run import Shard
from mountproof.runner.case import Case, case_identity
from mountproof.runner.cases import make_cases, target_of
from mountproof.runner.options import RunOptions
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
    def __init__(
        self,
        backend: Backend,
        flags: MachineFlags,
        display: Display,
        expect_fixed: Sequence[str],
        recover: bool = False,
    ) -> None:
        self.backend = backend
        self.display = display
        self.releases = Releases(source=flags.source, architecture=backend.architecture, progress=display.download)
        self.settings = RunOptions(
            flags.log_level.upper(),
            flags.time_scale,
            tuple(expect_fixed),
            display.log if flags.verbose else None,
            recover=recover,
        )
        self.jobs = flags.jobs or backend.capacity()
        self.headroom = Headroom() if backend.name == "namespaces" and not flags.jobs else None
        """Only on this machine can we see how busy the hosts' cores are."""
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

    def prepared(
        self,
        scenarios: Sequence[Loaded],
        selection: Selection,
        profile: Path | None = None,
        *,
        teardown: bool = False,
        acl: bool = False,
    ) -> tuple[Sequence[Loaded], list[str]]:
        """Return the scenarios as they will run, and the flags that the command to repeat one of their cases needs."""
        for warning in skew_warnings(selection):
            if warning not in self._warned:
                self._warned.add(warning)
                self.display.note(f"warning: {warning}")
        flags = ["--profile", str(profile)] if profile else []
        if teardown:
            scenarios, flags = with_teardown(scenarios, True), [*flags, "--teardown"]
        if acl:
            scenarios, flags = with_acl(scenarios), [*flags, "--acl"]
        return scenarios, flags + self._again

    def cases(
        self,
        scenarios: Sequence[Loaded],
        selection: Selection,
        profile: Path | None = None,
        *,
        teardown: bool = False,
        acl: bool = False,
    ) -> list[Case]:
        scenarios, flags = self.prepared(scenarios, selection, profile, teardown=teardown, acl=acl)
        return make_cases(scenarios, selection, self.build, flags)

    def identity(self, case: Case) -> str:
        return case_identity(case, self.backend, self.settings)

    def shard(self, part: tuple[int, int], cases: Sequence[Case]) -> Shard:
        """Describe one of the parts into which these cases are split."""
        identity = digest_of(map(self.identity, cases))
        return Shard(index=part[0], count=part[1], run=tuple(case.dir for case in cases), identity=identity)


@contextlib.contextmanager
def open_session(
    flags: MachineFlags, expect_fixed: Sequence[str] = (), *, display: Display | None = None, recover: bool = False
) -> Iterator[Session]:
    display = display or Display()
    backend = open_backend(flags.backend, inventory=flags.inventory, image=flags.image, say=display.note)
    with contextlib.closing(backend):
        yield Session(backend, flags, display, expect_fixed, recover)
