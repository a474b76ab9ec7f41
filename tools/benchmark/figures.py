"""Compares the measurements with their targets."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mountproof.plural import counted
from tools.benchmark.commands import Cost
from tools.benchmark.memory import Memory
from tools.benchmark.runs import Run

FIXED_MEMORY, NODE_MEMORY = 150, 50


@dataclass(frozen=True)
class HistoryCost:
    size: int
    seconds: float


@dataclass
class Measured:
    hardware: str
    cores: int
    nomad: str
    runs: dict[str, Run] = field(default_factory=dict)
    commands: dict[str, Cost] = field(default_factory=dict)
    histories: dict[int, HistoryCost] = field(default_factory=dict)
    reported: int = 0
    finished: list[str] = field(default_factory=list)
    """The parts that have run to their end."""


@dataclass(frozen=True)
class Figure:
    what: str
    detail: str
    value: float
    target: str
    outcome: str


def figures(measured: Measured) -> list[Figure]:
    """Return the figures that can be worked out from the parts that ran."""
    return [each for part in (_against_the_baseline, _history, _catalogue, _start_up, _size) for each in part(measured)]


def _figure(what: str, detail: str, value: float, limit: float, *runs: Run) -> Figure:
    outcome = "met" if value <= limit else "missed"
    if any(run.interrupted for run in runs):
        outcome += " so far (interrupted)"
    if unexpected := sum(not case.verdict_is_expected for run in runs for case in run.cases):
        outcome += f", with {counted(unexpected, 'odd verdict')}"
    return Figure(what, detail, round(value, 2), f"at most {limit:g}", outcome)


def _ratio(what: str, ours: float, theirs: float, limit: float, *runs: Run, digits: int = 0) -> Figure:
    return _figure(what, f"{ours:.{digits}f} s against {theirs:.{digits}f} s", ours / theirs, limit, *runs)


def _against_the_baseline(measured: Measured) -> Iterator[Figure]:
    runs, commands = measured.runs, measured.commands
    if (ours := runs.get("catalogue-present")) and (theirs := runs.get("catalogue-baseline")):
        what = f"wall time of the {len(theirs.cases)} cases that both have, against"
        yield _ratio(f"{what} the baseline", ours.seconds, theirs.seconds, 0.5, ours, theirs)
        yield _ratio(
            f"{what} Nomad's CPU time over the cores", ours.seconds, ours.cpu["nomad"] / measured.cores, 1.5, ours
        )
    for name, what, limit in (("first", "a first `qualify`", 1), ("qualify", "a `qualify` with `--baseline`", 0.5)):
        if (ours := runs.get(f"{name}-present")) and (theirs := runs.get(f"{name}-baseline")):
            what += f", of {len(ours.cases)} cases against the baseline's {len(theirs.cases)}"
            yield _ratio(what, ours.seconds, theirs.seconds, limit, ours, theirs)
    if (short := runs.get("budget")) and (whole := runs.get("qualify-present")):
        brief = {case.name for case in whole.cases} - {case.name for case in whole.cases if case.seconds >= 60}
        left = brief - {case.name for case in short.cases}
        what = "scenarios of under a minute that `qualify --budget 3m` does not reach"
        yield _figure(what, f"{len(left)} of {len(brief)}", len(left), 0, short)
    for name, what, limit in (
        ("import", "`import` of 3,000 jobs", 0.2),
        ("report", f"`report` of {measured.reported} cases", 0.4),
    ):
        if (new := commands.get(f"{name}-present")) and (old := commands.get(f"{name}-baseline")):
            yield _ratio(f"{what}: wall time against the baseline", new.seconds, old.seconds, limit, digits=1)


def _history(measured: Measured) -> Iterator[Figure]:
    if (short := measured.histories.get(50)) and (long := measured.histories.get(500)):
        what = "a history of 500 steps, against one of 50"
        detail = f"{long.size / 1000:,.0f} kB against {short.size / 1000:,.0f} kB"
        yield _figure(f"{what}: size", detail, long.size / short.size, 12)
        yield _ratio(f"{what}: CPU time to judge it", long.seconds, short.seconds, 12, digits=3)


def _catalogue(measured: Measured) -> Iterator[Figure]:
    if not (run := measured.runs.get("catalogue-present")):
        return
    ours = run.all_cpu - run.cpu["nomad"]
    yield _figure(
        "mountproof's share of the catalogue's CPU time, in %",
        f"{ours:.0f} s of {run.all_cpu:.0f} s",
        100 * ours / run.all_cpu,
        25,
        run,
    )
    worst, peak = max(run.memory, key=_of_allowance), max(run.memory, key=lambda each: each.ours)
    yield _figure(
        f"mountproof's memory, against {FIXED_MEMORY} MB and {NODE_MEMORY} MB a running node, at its worst",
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
    if (many := measured.commands.get("import-present")) and (few := measured.commands.get("import-few")):
        yield tenfold("`import` of 3,000 jobs, against a tenth: wall time", "s", many.seconds, few.seconds)
        yield tenfold("`import` of 3,000 jobs, against a tenth: memory", "MB", many.memory, few.memory)
