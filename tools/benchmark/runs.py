"""Measures one `mountproof run` or `qualify` from outside."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from mountproof.history.file import NAME as HISTORY
from mountproof.results.case import CaseResult
from mountproof.results.run import NAME, read_results
from tools.benchmark import cpu
from tools.benchmark.memory import Memory, descendants, memory_below

PHASES = ("hosts", "agents", "plugin", "steps")
_MEMORY_EVERY = 2.0


@dataclass(frozen=True)
class CaseTime:
    name: str
    verdict: str
    reason: str
    seconds: float
    phases: dict[str, float]
    dir: str = ""

    @property
    def verdict_is_expected(self) -> bool:
        return self.verdict in ("pass", "known-bug")


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu: dict[str, float]
    machine_cpu: float
    memory: list[Memory]
    cases: list[CaseTime]
    interrupted: bool = False

    @property
    def all_cpu(self) -> float:
        return sum(self.cpu.values())


def measure(arguments: Sequence[str], folder: Path) -> Run:
    """Run the harness under perf. An interruption is passed on to the harness, and the measurements so far are kept."""
    folder.mkdir(parents=True)
    data, results, log = folder / "perf.data", folder / "results", folder / "output.txt"
    argv = cpu.sampled([*arguments, "--backend", "namespaces", "--out", str(results)], data)
    memory, interrupted, began, busy = [], False, time.monotonic(), cpu.machine_seconds()
    with log.open("w") as out, subprocess.Popen(argv, stdout=out, stderr=out, start_new_session=True) as perf:
        while perf.returncode is None:
            try:
                memory.append(memory_below(perf.pid))
                perf.wait(_MEMORY_EVERY)
            except subprocess.TimeoutExpired:
                continue
            except KeyboardInterrupt:
                if not interrupted and (processes := descendants(perf.pid)):
                    harness, _ = processes[0]
                    os.kill(harness, signal.SIGINT)
                interrupted = True
    seconds, busy = time.monotonic() - began, cpu.machine_seconds() - busy
    if not (results / NAME).exists():
        if interrupted:
            raise KeyboardInterrupt
        raise click.ClickException(f"the run gave no results:\n{log.read_text()}")
    spent = cpu.read_samples(data)
    data.unlink()
    ran = [case for case in read_results(results).cases if case.verdict != "skip" and not case.reused]
    cases = [_timed(case, results) for case in ran if not (interrupted and case.reason == "interrupted")]
    if not cases and not interrupted:
        raise click.ClickException(f"the run ended no case:\n{log.read_text()}")
    return Run(seconds, spent, busy, memory, cases, interrupted)


def _timed(case: CaseResult, results: Path) -> CaseTime:
    with (results / case.dir / HISTORY).open(encoding="utf-8") as lines:
        spent = phases(list(map(json.loads, lines)), case.seconds)
    reason = case.reason or next((each.message for each in case.findings if not each.explained_by), "")
    return CaseTime(case.scenario, case.verdict, reason, case.seconds, spent, case.dir)


def phases(records: Sequence[dict], seconds: float) -> dict[str, float]:
    """Split a case's time into making and removing hosts, starting agents, waiting for the plugin, and taking steps."""
    steps = [each["time"] for each in records if each["kind"] == "step"]
    if len(steps) < 2:
        return {}
    began, ready = steps[:2]
    started = max(each["time"] for each in records if each["kind"] == "agent" and each["time"] <= ready)
    ended = max(each["time"] for each in records if each["kind"] in ("step", "look"))
    spans = (max(seconds - (ended - began), 0), started - began, ready - started, ended - ready)
    return {phase: round(span, 2) for phase, span in zip(PHASES, spans, strict=True)}
