"""Runs cases side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from mountproof.checks.judge import Judge
from mountproof.hosts.interface import Backend
from mountproof.runner.case import Case, run_case
from mountproof.runner.settings import Settings
from mountproof.scenario.steps import nodes, plugin

_SLOW_STEPS = nodes.NodeAction | plugin.RedeployPlugin | plugin.KillPlugin


def weight(case: Case) -> int:
    """Roughly the seconds that it takes. Most are Nomad's timers, which every restart waits on."""
    plan = case.plan
    return 10 + sum(8 if isinstance(planned.step, _SLOW_STEPS) else 1 for planned in plan.steps)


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

    def run(case: Case) -> None:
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
