"""The benchmark's parts, and its command line."""

import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from mountproof.hosts.namespaces.backend import why_unavailable
from tools.benchmark import inputs
from tools.benchmark.commands import costs
from tools.benchmark.figures import Measured, figures
from tools.benchmark.runs import MOUNTPROOF, measure
from tools.benchmark.tables import report

CATALOGUE = Path(__file__).parents[2] / "scenarios"
COLLISION = CATALOGUE / "staging-collision.yaml"
IMPORTS = "import click, jinja2, yaml, rich.console; from pydantic import BaseModel"
PARTS = ("start-up", "history", "catalogue", "size", "case", "baseline")
"""The parts run in this order. Those that need a quiet machine come first, and the last two mostly wait."""


class Benchmark:
    def __init__(self, folder: Path, nomad: str, source: str) -> None:
        self.measured = Measured(_hardware(), len(os.sched_getaffinity(0)), nomad)
        self._folder = folder
        self._source = ["--source", source]

    def fetch(self) -> None:
        """Fill the cache first, so that no download is timed."""
        if subprocess.call([MOUNTPROOF, "fetch", self.measured.nomad, "--backend", "namespaces", *self._source]):
            raise click.ClickException(f"could not fetch Nomad {self.measured.nomad}")

    def start_up(self) -> None:
        commands = {
            "imports": [sys.executable, "-c", IMPORTS],
            "help": [MOUNTPROOF, "--help"],
            "lint": [MOUNTPROOF, "lint", str(COLLISION)],
        }
        self.measured.commands |= costs(commands, rounds=15)

    def history(self) -> None:
        folders = {f"history-{n}": inputs.long_history(n, self._folder / f"history-{n}") for n in (50, 500)}
        commands = {name: [MOUNTPROOF, "recheck", str(folder)] for name, folder in folders.items()}
        self.measured.commands |= costs(commands, rounds=3)

    def catalogue(self, files: Sequence[Path], jobs: int | None) -> None:
        self._run("catalogue", *map(str, files), *(["--jobs", str(jobs)] if jobs else []))

    def size(self) -> None:
        for clients in (1, 10):
            self._run(f"clients-{clients}", inputs.cluster_scenario(clients, self._folder))

    def case(self, repeat: int) -> None:
        flags = ("--repeat", str(repeat), "--jobs", "1")
        self._run("case", str(COLLISION), *flags)
        self._run("case-baseline", inputs.plain_copies([COLLISION], self._folder / "plain-case"), *flags)

    def baseline(self, files: Sequence[Path]) -> None:
        self._run("baseline", inputs.plain_copies(files, self._folder / "plain-catalogue"), "--jobs", "1")

    def save(self) -> None:
        data = {"figures": [asdict(each) for each in figures(self.measured)], **asdict(self.measured)}
        (self._folder / "benchmark.json").write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")
        (self._folder / "benchmark.md").write_text("\n".join(report(self.measured)) + "\n", encoding="utf-8")

    def _run(self, name: str, *arguments: str) -> None:
        run = measure([*arguments, "--nomad", self.measured.nomad, *self._source], self._folder / name)
        self.measured.runs[name] = run
        if run.interrupted:
            raise KeyboardInterrupt


def _hardware() -> str:
    facts = Path("/proc/cpuinfo").read_text() + Path("/proc/meminfo").read_text()
    model = next(iter(re.findall(r"model name\s*: (.*)", facts)), platform.machine())
    memory = int(re.findall(r"MemTotal:\s*(\d+)", facts)[0]) / 2**20
    return f"{len(os.sched_getaffinity(0))} cores ({model}), {memory:.0f} GB, Linux, Python {platform.python_version()}"


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--nomad", default="1.9.7", show_default=True, help="Run this release of Nomad.")
@click.option("--source", default="auto", help="Download the release from this source.")
@click.option(
    "--scenario",
    "names",
    multiple=True,
    metavar="NAME",
    help="Run only this scenario in the catalogue and its baseline. Repeatable.",
)
@click.option("--jobs", type=click.IntRange(min=1), help="Run this many of the catalogue's cases at once.")
@click.option(
    "--repeat", type=click.IntRange(min=1), default=9, show_default=True, help="Run the single case this many times."
)
@click.option(
    "--out", type=click.Path(path_type=Path), help="Write into this new folder.  [default: under mountproof-results/]"
)
def main(
    parts: Sequence[str], nomad: str, source: str, names: Sequence[str], jobs: int | None, repeat: int, out: Path | None
) -> None:
    """Measure speed and memory against their targets. With no part named, all of them run.

    The exit status is 0 even if a target is missed. It is 1 for a verdict other than pass or known-bug, and 130 when
    interrupted.
    """
    files = [CATALOGUE / f"{name}.yaml" for name in dict.fromkeys(names)] or sorted(CATALOGUE.glob("*.yaml"))
    if unknown := [file.stem for file in files if not file.is_file()]:
        raise click.UsageError(f"the catalogue has no scenario {', '.join(unknown)}")
    parts = [part for part in PARTS if part in parts or not parts]
    clusters = set(parts) - {"start-up", "history"}
    if clusters and (
        problem := why_unavailable() or (not shutil.which("perf") and "it needs perf (Debian's linux-perf)")
    ):
        raise click.UsageError(f"the benchmark can't run clusters: {problem}")
    folder = out or Path("mountproof-results", time.strftime("benchmark-%Y%m%d-%H%M%S"))
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise click.UsageError(f"can't make {folder}: {error.strerror}") from None
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)

    benchmark = Benchmark(folder, nomad, source)
    work = {
        "start-up": benchmark.start_up,
        "history": benchmark.history,
        "catalogue": lambda: benchmark.catalogue(files, jobs),
        "size": benchmark.size,
        "case": lambda: benchmark.case(repeat),
        "baseline": lambda: benchmark.baseline(files),
    }
    try:
        if clusters:
            benchmark.fetch()
        for part in parts:
            click.echo(f"{time.strftime('%X')} {part}", err=True)
            work[part]()
            benchmark.save()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        benchmark.save()
        click.echo("\n".join(report(benchmark.measured)))
        click.echo(f"saved in {folder}", err=True)
    sys.exit(int(any(not case.verdict_is_expected for run in benchmark.measured.runs.values() for case in run.cases)))


if __name__ == "__main__":
    main()
