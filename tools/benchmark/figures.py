"""Compares the measurements with their targets."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

from mountproof.plural import counted
from tools.benchmark.commands import Cost
from tools.benchmark.memory import Memory
from tools.benchmark.runs import Run

FIXED_MEMORY, NODE_MEMORY = 150, 50


@dataclass
class Measured:
    hardware: str
    cores: int
    nomad: str
    runs: dict[str, Run] = field(default_factory=dict)
    commands: dict[str, Cost] = field(default_factory=dict)


@dataclass(frozen=True)
class Figure:
    what: str
    detail: str
    value: float
    target: str
    outcome: str


def figures(measured: Measured) -> list[Figure]:
    """Return the figures that can be worked out from the parts that ran."""
    return [*_one_case(measured), *_catalogue(measured), *_start_up(measured), *_size(measured)]


def _figure(what: str, detail: str, value: float, limit: float, *runs: Run, at_least: bool = False) -> Figure:
    outcome = "met" if (value >= limit if at_least else value <= limit) else "missed"
    if any(run.interrupted for run in runs):
        outcome += " so far (interrupted)"
    if unexpected := sum(not case.verdict_is_expected for run in runs for case in run.cases):
        outcome += f", with {counted(unexpected, 'odd verdict')}"
    return Figure(what, detail, round(value, 2), f"{'at least' if at_least else 'at most'} {limit:g}", outcome)


def _one_case(measured: Measured) -> Iterator[Figure]:
    ours, plain = measured.runs.get("case"), measured.runs.get("case-baseline")
    if ours and plain and ours.cases and plain.cases:
        fast, slow = (median(case.seconds for case in run.cases) for run in (ours, plain))
        what = f"one `staging-collision` case, median of {len(plain.cases)}, against the baseline"
        yield _figure(what, f"{fast:.1f} s against {slow:.1f} s", fast / slow, 0.5, ours, plain)


def _catalogue(measured: Measured) -> Iterator[Figure]:
    if not (run := measured.runs.get("catalogue")):
        return
    if plain := measured.runs.get("baseline"):
        detail = f"{run.seconds:.0f} s for {len(run.cases)} cases against {plain.seconds:.0f} s for {len(plain.cases)}"
        what = "the catalogue: times as fast as the baseline"
        yield _figure(what, detail, plain.seconds / run.seconds, 10, run, plain, at_least=True)
    detail = f"{run.seconds:.0f} s against {run.all_cpu:.0f} s / {measured.cores}"
    yield _figure(
        "its wall time, against its CPU time a core", detail, run.seconds * measured.cores / run.all_cpu, 1.3, run
    )
    ours = run.all_cpu - run.cpu["nomad"]
    yield _figure(
        "our share of that CPU time, in %", f"{ours:.0f} s of {run.all_cpu:.0f} s", 100 * ours / run.all_cpu, 25, run
    )
    worst, peak = max(run.memory, key=_of_allowance), max(run.memory, key=lambda each: each.ours)
    yield _figure(
        f"our memory, against {FIXED_MEMORY} MB and {NODE_MEMORY} MB a running node, at its worst",
        f"{worst.ours:.0f} MB with {worst.nodes} nodes; at the peak, {peak.ours:.0f} MB with {peak.nodes}",
        _of_allowance(worst),
        1,
        run,
    )


def _of_allowance(memory: Memory) -> float:
    return memory.ours / (FIXED_MEMORY + NODE_MEMORY * memory.nodes)


def _start_up(measured: Measured) -> Iterator[Figure]:
    if imports := measured.commands.get("imports"):
        for name, what in (("help", "`--help`"), ("lint", "`lint` of one file")):
            seconds = measured.commands[name].seconds
            detail = f"{seconds * 1000:.0f} ms against {imports.seconds * 1000:.0f} ms"
            yield _figure(f"{what}, against only importing the libraries", detail, seconds / imports.seconds, 2)


def _size(measured: Measured) -> Iterator[Figure]:
    def tenfold(what: str, unit: str, large: float, small: float, *runs: Run) -> Figure:
        digits = 1 if unit == "s" else 0
        return _figure(what, f"{large:.{digits}f} {unit} against {small:.{digits}f} {unit}", large / small, 12, *runs)

    if (small := measured.runs.get("clients-1")) and (large := measured.runs.get("clients-10")):
        what = "10 clients, 50 volumes and 50 jobs, against a tenth"
        yield tenfold(f"{what}: CPU time", "s", large.all_cpu, small.all_cpu, small, large)
        peaks = (max(each.ours + each.nomad for each in run.memory) for run in (large, small))
        yield tenfold(f"{what}: memory", "MB", *peaks, small, large)
    if (short := measured.commands.get("history-50")) and (long := measured.commands.get("history-500")):
        yield tenfold("`recheck` of 500 steps, against 50: CPU time", "s", long.cpu, short.cpu)
        yield tenfold("`recheck` of 500 steps, against 50: memory", "MB", long.memory, short.memory)
