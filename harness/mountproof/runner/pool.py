"""Runs cases side by side."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from mountproof.checks.judge import Judge
from mountproof.hosts.interface import Backend
from mountproof.runner.case import Case, run_case
from mountproof.runner.settings import Settings
from mountproof.scenario.model import Scenario, role_of
from mountproof.scenario.steps import nodes, plugin
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.jobs import JobAction, Stop

_STAGGER = 0.4
"""Seconds between two starts. A start takes half of a case's CPU time, and many at once would starve each other."""


def weight(case: Case) -> int:
    """Roughly the seconds that it takes. Most are Nomad's timers, and a bug tends to show at a deadline."""
    plan = case.plan
    buggy = any(bug.holds(plan.running(plan.first_builds)) for bug in plan.scenario.known_bugs)
    return round(12 + 8 * buggy + sum(_seconds(planned.step, plan.scenario) for planned in plan.steps))


def _seconds(step: Step, scenario: Scenario) -> float:
    match step:
        case nodes.Reboot() | plugin.RedeployPlugin():
            return 20
        case nodes.Restart() | nodes.Upgrade() | nodes.Downgrade() | nodes.Start() | nodes.Undrain():
            return 8 if role_of(step.node) == "client" else 3
        case nodes.Drain() | plugin.KillPlugin():
            return 4
        case Stop() if step.job in scenario.jobs:
            return 1 + (scenario.jobs[step.job].shutdown_delay or 0)
        case JobAction():
            return 1.5
        case plugin.Fault():
            return step.fault.delay or 0
    return 0.2 + (getattr(step, "throughout", None) or 0) + (step.within or 0) / 3


def run_cases(
    cases: Sequence[Case],
    backend: Backend,
    results: Path,
    settings: Settings,
    *,
    jobs: int,
    on_step: Callable[[Case, str], None] = lambda case, text: None,
    on_end: Callable[[Case, Judge], None],
) -> None:
    """The longest go first. On an interruption the backend is closed, and the cases that had begun end as errors."""
    stopping = threading.Event()
    starting, next_start = threading.Lock(), 0.0

    def run(case: Case) -> None:
        nonlocal next_start
        with starting:
            stopping.wait(max(next_start - time.monotonic(), 0))
            next_start = time.monotonic() + _STAGGER
        if not stopping.is_set():
            judge = run_case(
                case, backend, results, settings, on_step=lambda text: on_step(case, text), interrupted=stopping.is_set
            )
            with reporting:
                on_end(case, judge)

    reporting = threading.Lock()
    with ThreadPoolExecutor(max_workers=jobs) as pool:
        try:
            for future in as_completed([pool.submit(run, case) for case in sorted(cases, key=weight, reverse=True)]):
                future.result()
        except BaseException:
            stopping.set()
            backend.close()
            raise
