"""Runs or lists sweeps: the reference runs first, and then the points that they give."""

import contextlib
import shlex
import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mountproof.cli.case_run import CaseRun
from mountproof.cli.session import MachineFlags, Session, open_session
from mountproof.errors import BadInput
from mountproof.plan.matrix import Selection
from mountproof.plural import counted
from mountproof.results.case import SCENARIO_FILE, result_of
from mountproof.runner.case import Case, run_case
from mountproof.runner.cases import CaseFolders, UnresolvedCase
from mountproof.runner.sweeps import NotSwept, Sweep, share_of, sweeps_of
from mountproof.scenario.load import Loaded

_FOR_REFERENCES = 0.25
"""The share of the remaining budget that reference runs may take before the points that they give get their turn."""


@dataclass(frozen=True)
class _Pending:
    sweep: Sweep
    reference: Case


class Sweeping:
    def __init__(
        self,
        session: Session,
        scenarios: Sequence[Loaded],
        selection: Selection,
        kinds: Collection[str],
        flags: Sequence[str],
    ) -> None:
        """`flags` go into the command that repeats a case."""
        self._session, self._flags, folders = session, flags, CaseFolders(selection)
        self._sweeps = [
            _Pending(sweep, self._resolved(sweep.reference, each.argument, "--teardown"))
            for each in scenarios
            for sweep in sweeps_of(each.scenario, selection, kinds, folders)
        ]
        self.references = [each.reference for each in self._sweeps]
        self.kinds = {each.scenario.name: kinds for each in scenarios}
        self.not_swept: dict[str, str] = {}
        """For each scenario that has no point, the reason."""
        self.points = 0

    def run(
        self,
        run: CaseRun,
        *,
        shard: tuple[int, int] | None = None,
        adapt: Callable[[Sequence[Case]], Sequence[Case]] = lambda cases: cases,
    ) -> None:
        """`adapt` may change each batch before it runs."""
        folder, pending = run.folder, self._sweeps
        earlier = [case for case in folder.results.cases if case.point]
        whole = self._session.shard(shard, self.references) if shard else None
        everywhere: list[str] = []
        while pending:
            run.add(adapt([each.reference for each in pending]), share=_FOR_REFERENCES)
            done = [each for each in pending if folder.cases.get(each.reference.dir)]
            pending = [each for each in pending if each not in done]
            cases: list[Case] = []
            for each in done:
                placed = [each.sweep.reference, *self._points(each.sweep, run)]
                everywhere += [case.dir for case in placed]
                own = share_of(placed, *shard) if shard else placed
                cases += [
                    self._resolved(case, str(folder.path / case.dir / SCENARIO_FILE))
                    for case in own
                    if case.slot.plan.point
                ]
                reference = folder.cases[each.reference.dir]
                if each.sweep.reference not in own and reference and reference.verdict not in ("fail", "error"):
                    folder.drop(each.reference.dir)  # Every shard needs the reference run, and one reports it.
            if whole:
                folder.shard = whole.model_copy(update={"run": tuple(everywhere)})
            run.add(adapt(cases))
            if run.is_over or not done:
                break
        # A resumed run may have had points that its scenario no longer has. Any that failed goes on counting.
        for gone in earlier if not pending else ():
            if gone.dir not in everywhere and gone.verdict in ("pass", "known-bug", "skip"):
                folder.drop(gone.dir)

    def _resolved(self, placed: UnresolvedCase, scenario: str, *own_flags: str) -> Case:
        again = ["mountproof", "run", scenario, *placed.slot.flags(), *own_flags, *self._flags]
        return placed.case(self._session.build, shlex.join(again))

    def _points(self, sweep: Sweep, run: CaseRun) -> list[UnresolvedCase]:
        reference = run.folder.cases[sweep.reference.dir]
        assert reference is not None
        try:
            sweep.require_sound(reference)
            points = sweep.points(run.folder.path)
        except NotSwept as reason:
            self.not_swept[sweep.name] = str(reason)
            if reference.verdict != "skip":
                run.session.display.show([f"{sweep.name} is not swept: {reason}"])
            return []
        self.points += len(points)
        return points


def points_of(sweep: Sweep, session: Callable[[], Session]) -> list[UnresolvedCase]:
    """Return a sweep's cases without running them, or raise `NotSwept`. Only a sweep of calls needs the session."""
    if sweep.reference.slot.skip:
        raise NotSwept(sweep.reference.slot.skip)
    if not sweep.needs_calls:
        return sweep.points(None)
    case = sweep.reference.case(session().build, "")
    session().backend.prepare(case.builds)
    with tempfile.TemporaryDirectory(prefix="mountproof-reference-") as folder:
        judge = run_case(case, session().backend, Path(folder), session().settings)
        sweep.require_sound(result_of(judge, case.dir))
        return sweep.points(Path(folder))


def listing(
    scenarios: Sequence[Loaded], selection: Selection, kinds: Collection[str], flags: MachineFlags
) -> list[str]:
    """Return a line for each case of the sweeps."""
    folders, lines, reasons = CaseFolders(selection), [], []
    with contextlib.ExitStack() as owned:
        session = cache(lambda: owned.enter_context(open_session(flags)))
        for sweep in (sweep for each in scenarios for sweep in sweeps_of(each.scenario, selection, kinds, folders)):
            try:
                plans = [case.slot.plan for case in points_of(sweep, session)]
            except NotSwept as reason:
                reasons.append(f"{sweep.name} can't be swept: {reason}")
                continue
            lines += [f"{sweep.name}  {each.describe_versions()}, {each.point.text}" for each in plans if each.point]
    if not lines:
        raise BadInput("\n".join(reasons))
    return [*lines, *reasons, counted(len(lines), "case")]
