"""The benchmark's output, as Markdown."""

from collections.abc import Iterable, Iterator, Sequence

from tools.benchmark.cpu import OURS
from tools.benchmark.figures import Measured, figures
from tools.benchmark.runs import PHASES, Run


def report(measured: Measured) -> Iterator[str]:
    """Yield the report's lines. The most important table comes last, where a terminal leaves it in view."""
    runs = measured.runs
    yield from _table(
        ("Run", "Case", "Verdict", "Seconds", *PHASES),
        (
            (name, case.name, case.verdict, case.seconds, *(case.phases.get(phase, "") for phase in PHASES))
            for name, run in runs.items()
            for case in run.cases
        ),
    )
    yield from _table(
        ("Run", "Cases", "Wall, s", "Nomad's CPU, s", *OURS, "Machine busy, s", "Peak MB: Nomad", "ours"),
        ((name, *_totals(run)) for name, run in runs.items()),
    )
    yield from _table(
        ("Run", "Case", "Odd verdict", "Why"),
        (
            (name, case.name, case.verdict, " ".join(case.reason.split()).replace("|", r"\|"))
            for name, run in runs.items()
            for case in run.cases
            if not case.verdict_is_expected
        ),
    )
    yield from _table(
        ("What", "Measured", "Figure", "Target", "Outcome"),
        ((each.what, each.detail, each.value, each.target, each.outcome) for each in figures(measured)),
    )
    yield f"Nomad {measured.nomad} on {measured.hardware}."


def _totals(run: Run) -> Iterator[object]:
    yield len(run.cases)
    yield from (round(each, 1) for each in (run.seconds, run.cpu["nomad"], *map(run.cpu.get, OURS), run.machine_cpu))
    yield round(max(each.nomad for each in run.memory))
    yield round(max(each.ours for each in run.memory))


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    if body := list(rows):
        yield f"| {' | '.join(head)} |"
        yield "|---" * len(head) + "|"
        yield from (f"| {' | '.join(map(str, row))} |" for row in body)
        yield ""
