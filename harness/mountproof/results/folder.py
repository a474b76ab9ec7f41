"""The folder that a run's results go into."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path

from mountproof.errors import BadInput
from mountproof.inputs import protect_inputs
from mountproof.results.case import CaseResult
from mountproof.results.case_files import case_paths, clear_case, is_case_file, write_case
from mountproof.results.run import NAME, Results, Shard, read_results
from mountproof.results.stored import write_atomically, write_json

DEFAULT_PARENT = Path("mountproof-results")
QUALIFICATION = "qualification.json"
BISECTION = "bisect.json"
JUNIT = "junit.xml"
SUMMARY = "summary.md"
PAGE = "report.html"
RUNBOOK = "runbook.md"
COVERAGE = "coverage.d"
"""No case has this folder, since the first part of the name of a case's folder has no dot."""
_ALWAYS_SAVED = 100
"""In a run with at most this many cases, `results.json` is written again after every case."""

# Only files with these names are ever removed. Whatever else the user keeps in the folder stays.
RUN_FILES = (NAME, JUNIT, SUMMARY, PAGE, RUNBOOK, QUALIFICATION, BISECTION)


class ResultsFolder:
    """The results of one run, which are kept up to date on disk as its cases end."""

    def __init__(self, path: Path, shown: Path) -> None:
        self.path = path
        self.shown = shown
        """The path of the folder as messages give it, which may go through the link `latest`."""
        self.cases: dict[str, CaseResult | None] = {}
        self.shard: Shard | None = None
        self.is_resumed = False
        """Whether the folder still has the cases of an earlier run, which this one finishes."""
        self._left_out: set[str] = set()
        self._next_save = 0.0
        self.dropped: set[str] = set()
        self.scenarios: set[Path] = set()
        """The files that `write_scenario` made."""

    def expect(self, folders: Iterable[str], kept: Mapping[str, CaseResult] | None = None) -> None:
        """Register the cases that will run, and clear their folders, but for those whose results are `kept`.

        The results list the cases in this order, whichever of them ends first.
        """
        for folder in folders:
            self._left_out.discard(folder)
            self.cases[folder] = (kept or {}).get(folder)
            if self.cases[folder] is None:
                clear_case(self.path, folder)
        self.save()

    def announce(self, folders: Iterable[str]) -> None:
        """List cases that will run later, so that they count as missing if the run never gets to them."""
        self.cases = dict.fromkeys(folders) | self.cases

    def leave_out(self, folders: Iterable[str]) -> None:
        """Say that those of the cases which have no result were left out on purpose."""
        self._left_out.update(folders)

    def resume(self, earlier: Results) -> None:
        self.is_resumed, self.shard = True, earlier.shard
        self.cases = dict.fromkeys(earlier.folders) | {case.dir: case for case in earlier.cases}
        self.leave_out(earlier.left_out)

    def add(self, result: CaseResult) -> None:
        self.cases[result.dir] = result
        # Writing the whole file after every case takes quadratic time, so a long run spends only 1% of its time on it.
        if len(self.cases) <= _ALWAYS_SAVED or time.monotonic() >= self._next_save:
            spent = time.thread_time()
            self.save()
            self._next_save = time.monotonic() + 100 * (time.thread_time() - spent)

    def put(self, result: CaseResult, files: Mapping[str, bytes]) -> None:
        """Add a case that ran in another folder, together with the files that `case_files` read there."""
        clear_case(self.path, result.dir)
        write_case(self.path, result.dir, files)
        self.add(result)

    def drop(self, folder: str) -> None:
        """Forget a case, and remove its files."""
        del self.cases[folder]
        clear_case(self.path, folder)
        self.dropped.add(folder)
        self.save()

    def write_scenario(self, name: str, text: str) -> None:
        """Save a generated scenario. The file belongs to the user from then on, so a later run moves it aside."""
        path = self.path / name
        path.parent.mkdir(exist_ok=True)
        if path not in self.scenarios and path.exists() and path.read_bytes() != text.encode():
            protect_inputs(self.path, name.__eq__)
            names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
            path.rename(next(each for each in names if not os.path.lexists(each)))
        write_atomically(path, text)
        self.scenarios.add(path)

    def remove_scenario(self, name: str) -> None:
        self.scenarios.remove(self.path / name)
        (self.path / name).unlink(missing_ok=True)

    @property
    def results(self) -> Results:
        absent = [folder for folder, case in self.cases.items() if case is None]
        return Results(
            cases=tuple(case for case in self.cases.values() if case),
            missing=tuple(folder for folder in absent if folder not in self._left_out),
            left_out=tuple(folder for folder in absent if folder in self._left_out),
            shard=self.shard,
        )

    def save(self) -> None:
        write_json(self.path / NAME, self.results)


Resume = Callable[[ResultsFolder], None] | None
"""Raises `BadInput` if the earlier run in a folder is not one to go on with. The folder is then left as it was."""


@contextlib.contextmanager
def open_folder(
    out: Path | None, finish: Callable[[ResultsFolder], None], *, sources: Iterable[Path] = (), resume: Resume = None
) -> Iterator[ResultsFolder]:
    """Open and lock a results folder. `finish` is called when the block ends, even after an interruption.

    `out` must be new, empty or the results of an earlier run. If it is None, a new folder is made under
    `mountproof-results`. `sources` are folders that the caller reads, which `out` must not replace. With `resume`, the
    earlier run's cases stay, and None stands for the latest run.
    """
    if resume:
        out = out or (DEFAULT_PARENT / "latest").resolve()
        if not (out / NAME).is_file():
            raise BadInput(f"{out}: there is no run here to go on with; name its folder with --out")
    if out is not None:
        for source in sources:
            if source.resolve().is_relative_to(out.resolve()):
                raise BadInput(f"{out}: writing here would replace {source}, which is being read; name another place")
        protect_inputs(out, lambda name: name in RUN_FILES or is_case_file(name))
    made: list[Path] = []
    try:
        path = _new_default(made) if out is None else _make(out, made)
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise BadInput(f"{out or DEFAULT_PARENT}: the results can't go here: {error.strerror}") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(f"{path}: another run is writing its results here") from None
        if not resume:
            _take_over(path)
        is_latest = out is None and _link_latest(path, made)
        folder = ResultsFolder(path, DEFAULT_PARENT / "latest" if is_latest else path)
        if resume:
            folder.resume(read_results(path))
            resume(folder)
        try:
            folder.save()
            yield folder
        finally:
            try:
                for each in folder.dropped - folder.cases.keys():
                    clear_case(path, each, with_parents=True)
                folder.save()
                finish(folder)
            finally:
                scenarios = {*folder.scenarios, *(each.parent for each in folder.scenarios)}
                chown_to_sudo_user(chain(made, scenarios, _written_paths(path, [*folder.cases, COVERAGE])))
    finally:
        os.close(descriptor)


def _make(path: Path, made: list[Path]) -> Path:
    """Make the folder, and add to `made` each folder that did not exist before."""
    made += [each for each in (path, *path.parents) if not each.exists()]
    path.mkdir(parents=True, exist_ok=True)
    return path


def _new_default(made: list[Path]) -> Path:
    _make(DEFAULT_PARENT, made)
    stamp, number = time.strftime("%Y-%m-%d_%H-%M-%S"), 1
    while True:
        path = DEFAULT_PARENT / (stamp if number == 1 else f"{stamp}_{number}")
        try:
            path.mkdir()
        except FileExistsError:
            number += 1
        else:
            made.append(path)
            return path


def _link_latest(path: Path, made: list[Path]) -> bool:
    """Point the link `latest` at this run, and return whether that was possible."""
    latest, fresh = path.with_name("latest"), path.with_name(f".latest-{path.name}")
    if latest.exists() and not latest.is_symlink():
        return False
    try:
        fresh.symlink_to(path.name)
    except OSError:  # The filesystem has no symbolic links.
        return False
    made.append(fresh.replace(latest))
    return True


def _take_over(path: Path) -> None:
    """Remove the results of an earlier run from the folder.

    A folder that holds other files and no results is refused.
    """
    # A killed run can leave this file and nothing else.
    (path / f".{NAME}.partial").unlink(missing_ok=True)
    if not any(path.iterdir()):
        return
    try:
        earlier = read_results(path)
    except BadInput:
        raise BadInput(f"{path}: this folder has files in it that are not mountproof's results; name another") from None
    for folder in (*earlier.folders, COVERAGE):
        clear_case(path, folder, with_parents=True)
    for name in RUN_FILES:
        (path / name).unlink(missing_ok=True)


def _written_paths(root: Path, folders: Iterable[str]) -> Iterator[Path]:
    yield from (root / name for name in RUN_FILES)
    for folder in folders:
        yield from map(Path, case_paths(root, folder))


def chown_to_sudo_user(paths: Iterable[Path]) -> None:
    """Under sudo, give these files to the user who ran sudo, so that this user can remove them without root."""
    user, group = os.environ.get("SUDO_UID", ""), os.environ.get("SUDO_GID", "")
    if os.geteuid() == 0 and user.isdecimal() and group.isdecimal():
        for path in paths:
            with contextlib.suppress(OSError):
                os.lchown(path, int(user), int(group))
