"""Runs one case from its plan to its verdict."""

import contextlib
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mountproof.build import Build
from mountproof.checks.judge import Judge
from mountproof.errors import MountproofError, Unsupported
from mountproof.history.records import CaseBegan, Outcome
from mountproof.history.views import BuildInfo
from mountproof.hosts.interface import Backend
from mountproof.plan.model import Plan
from mountproof.results.case import ENDED_EARLY, SCENARIO_FILE
from mountproof.results.identity import harness_digest, identity_of
from mountproof.runner.again import portable_flags
from mountproof.runner.agent import AgentDied
from mountproof.runner.early_stop import why_skip_later_steps, why_stop_waiting
from mountproof.runner.options import RunOptions
from mountproof.runner.paused_case import PausedCase
from mountproof.runner.recorder import Recorder
from mountproof.runner.recovery import Recovery, stuck_findings
from mountproof.runner.secrets import Secrets
from mountproof.runner.step_runner import StepRunner
from mountproof.scenario.dump import text_of
from mountproof.scenario.known_bugs import common_bugs


@dataclass(frozen=True)
class Pause:
    """Says where a case stops and is handed to a person. The case does not go on afterwards."""

    hold: Callable[[PausedCase], None]
    """Gets the paused case, and returns when the person has finished with it."""
    after: int | None = None
    """The number of the step to pause after, where 0 is the start. With None, the case pauses at its first finding."""


@dataclass(frozen=True)
class Case:
    plan: Plan
    builds: tuple[Build, ...]
    """The builds, in the order in which the plan numbers them."""
    dir: str
    """The case's folder, relative to the results folder."""
    again: str = ""
    """The command that repeats the case."""
    skip: str | None = None
    pause: Pause | None = None
    recovers: float | None = None
    """If set, the case ends with remedies for what gets stuck, and its servers collect claims at this interval."""

    @property
    def build_infos(self) -> tuple[BuildInfo, ...]:
        plan = self.plan
        roles = ["server", "client"] if plan.shape == "skewed" else ["both"] * len(plan.versions)
        return tuple(
            BuildInfo(role=role, version=build.version, sha256=build.sha256, source=build.source)
            for role, build in zip(roles + ["cli"] * len(plan.cli_versions), self.builds, strict=True)
        )


class _EndedEarly(Exception):
    """The case was ended, or handed to a person, before its last step."""


def header_of(case: Case, backend: Backend, options: RunOptions) -> CaseBegan:
    return CaseBegan(
        plan=case.plan,
        builds=case.build_infos,
        backend=backend.name,
        expect_fixed=options.expect_fixed,
        time_scale=options.time_scale,
        again=case.again,
        flags=portable_flags(case.again, case.plan),
        harness=harness_digest(),
        journals_faults=True,
        common_bugs=common_bugs(),
    )


def case_identity(case: Case, backend: Backend, options: RunOptions) -> str:
    """The identity that the case's result will have, whose header is stored without its secrets."""
    return identity_of(Secrets(case.plan).conceal(header_of(case, backend, options)))


def begin_case(case: Case, backend: Backend, results: Path, options: RunOptions) -> Recorder:
    header, show = header_of(case, backend, options), options.show_log
    recorder = Recorder(header, results / case.dir, (lambda line: show(f"{case.dir}  {line}")) if show else None)
    recorder.save(SCENARIO_FILE, text_of(recorder.judge.state.case.plan.scenario))
    return recorder


@contextlib.contextmanager
def recording_outcome(recorder: Recorder, interrupted: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """End the history, with any exception from the block as its outcome. Only an interruption is raised again."""
    outcome: Outcome = "error"
    reason = "interrupted"
    try:
        yield
        outcome, reason = "finished", ""
    except (AgentDied, _EndedEarly) as error:
        outcome, reason = "finished", str(error)
    except Unsupported as error:
        outcome, reason = "unsupported", str(error)
    except (MountproofError, OSError) as error:
        reason = reason if interrupted() else str(error)
    except Exception as error:
        if not interrupted():
            recorder.log.info("%s", traceback.format_exc())
            recorder.save("crash.txt", traceback.format_exc())
            reason = f"mountproof crashed ({error!r}); please report it with the case's crash.txt"
    finally:
        with contextlib.suppress(OSError):  # On a full disk, the judge has been told of the end all the same.
            recorder.end(outcome, reason or None)


def run_case(
    case: Case,
    backend: Backend,
    results: Path,
    options: RunOptions,
    *,
    on_step: Callable[[str], None] = lambda text: None,
    interrupted: Callable[[], bool] = lambda: False,
    stop: Callable[[Judge], str | None] = lambda judge: None,
    abandoned: Callable[[], bool] = lambda: False,
) -> Judge:
    """Run a case, and return its judge. `stop` is called before each step, and ends the case by returning a reason.

    Once `abandoned` is true, nobody wants the result, and the case ends without waiting for its step to settle.
    """
    recorder = begin_case(case, backend, results, options)
    steps, judge, pause = case.plan.steps, recorder.judge, case.pause

    def pause_due() -> bool:
        return pause is not None and (
            bool(judge.findings) if pause.after is None else judge.state.number >= pause.after
        )

    def end_if_abandoned() -> None:
        if abandoned():
            raise _EndedEarly(f"{ENDED_EARLY} in step {judge.state.number} of {len(steps)}: the run was decided")

    def stop_if_pointless() -> None:
        end_if_abandoned()
        if not (case.recovers and stuck_findings(judge)) and (why := why_stop_waiting(judge)):
            raise _EndedEarly(f"{ENDED_EARLY} in step {judge.state.number} of {len(steps)}: {why}")

    def recover_if_stuck() -> None:
        if case.recovers and stuck_findings(judge):
            on_step("trying to free what is stuck")
            Recovery(runner, case.recovers).run()
            raise _EndedEarly(f"{ENDED_EARLY} with the remedies for what was stuck")

    on_step("starting the cluster")
    with recording_outcome(recorder, interrupted), StepRunner(backend, case.builds, recorder, options) as runner:
        stopped: Exception | None = None
        try:
            for planned in steps:
                end_if_abandoned()
                if why := stop(judge) or why_skip_later_steps(judge):
                    raise _EndedEarly(f"{ENDED_EARLY} after step {judge.state.number} of {len(steps)}: {why}")
                if pause_due():
                    raise _EndedEarly(f"it was paused after step {judge.state.number} of {len(steps)}, and ended there")
                on_step(recorder.redact(f"{planned.number}/{len(steps)} {case.plan.describe(planned)}"))
                runner.apply(planned, while_waiting=stop_if_pointless)
                recover_if_stuck()
            runner.apply(None, while_waiting=stop_if_pointless)
            recover_if_stuck()
            runner.save_api_records()
        except (AgentDied, _EndedEarly) as error:
            stopped = error
        if pause and (stopped or pause_due()):
            on_step(f"paused after step {judge.state.number}")
            pause.hold(PausedCase(runner, backend, interrupted))
        if stopped:
            raise stopped
    return judge
