"""The benchmark's parts, and its command line."""

import json
import math
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import median

import click
from pydantic import TypeAdapter, ValidationError

from mountproof.history.file import NAME as HISTORY
from mountproof.hosts.namespaces.backend import why_unavailable
from mountproof.releases import Releases
from mountproof.results.saved import judge_case
from mountproof.results.stored import write_atomically
from tools.benchmark import inputs
from tools.benchmark.commands import cost, costs
from tools.benchmark.figures import HistoryCost, Measured, figures
from tools.benchmark.releases import PRESENT, ROOT, Release, unpack_baseline
from tools.benchmark.runs import measure
from tools.benchmark.tables import report

IMPORTS = "import click, jinja2, yaml, rich.console; from pydantic import BaseModel"
PARTS = ("start-up", "history", "size", "catalogue", "report", "import", "qualify")
"""The parts run in this order. `report` takes the results of `catalogue`, and so brings it along."""
REPORTED_CASES, IMPORTED_JOBS = 300, 3000
SAVED = "benchmark.json"


class Benchmark:
    def __init__(self, folder: Path, nomad: str, source: str) -> None:
        self.measured = _begun_in(folder, nomad)
        self._folder = folder
        self._source = source
        self._releases = [PRESENT]

    def prepare(self, *, with_baseline: bool, with_clusters: bool) -> None:
        """Compile the source and fill the cache first, so that neither is timed."""
        if with_baseline:
            self._releases.insert(0, unpack_baseline(self._folder / "baseline"))
        for release in self._releases:
            release.compile()
            fetch = ["fetch", self.measured.nomad, "--backend", "namespaces", "--source", self._source]
            if with_clusters and subprocess.call([*release.command, *fetch]):
                raise click.ClickException(f"could not fetch Nomad {self.measured.nomad}")

    def shared_scenarios(self) -> list[str]:
        return sorted(set.intersection(*(release.scenarios for release in self._releases)))

    def start_up(self) -> None:
        commands = {
            "imports": [sys.executable, "-c", IMPORTS],
            "help": [*PRESENT.command, "--help"],
            "lint": [*PRESENT.command, "lint", str(ROOT / "scenarios/staging-collision.yaml")],
        }
        self.measured.commands |= costs(commands, rounds=15)

    def history(self) -> None:
        folders = {steps: inputs.long_history(steps, self._fresh(f"history-{steps}")) for steps in (50, 500)}
        rounds = [{steps: _cpu_time(judge_case, each) for steps, each in folders.items()} for _ in range(9)]
        for steps, folder in folders.items():
            size = (folder / HISTORY).stat().st_size
            self.measured.histories[steps] = HistoryCost(size, median(each[steps] for each in rounds))

    def size(self) -> None:
        for clients in (1, 10):
            scenario = inputs.cluster_scenario(clients, self._folder)
            self._run(PRESENT, f"clients-{clients}", "run", scenario, "--nomad", self.measured.nomad)

    def catalogue(self, names: Sequence[str], flags: Sequence[str]) -> None:
        for release in self._releases:
            self._run(release, f"catalogue-{release.name}", "run", *names, "--nomad", self.measured.nomad, *flags)

    def report(self) -> None:
        """Each release merges enough copies of its own results."""
        commands, cases = {}, len(self.measured.runs["catalogue-present"].cases)
        count = math.ceil(REPORTED_CASES / cases)
        for release in self._releases:
            folder = self._fresh(f"report-{release.name}")
            runs = inputs.copies(self._folder / f"catalogue-{release.name}/results", count, folder)
            commands[folder.name] = [*release.command, "report", *runs, "--out", str(folder / "merged")]
        self.measured.commands |= costs(commands, rounds=3)
        self.measured.reported = count * cases

    def import_jobs(self) -> None:
        many, few = (
            inputs.job_files(each, self._fresh(f"jobs-{each}")) for each in (IMPORTED_JOBS, IMPORTED_JOBS // 10)
        )
        runs = {f"import-{release.name}": (release, many) for release in self._releases} | {
            "import-few": (PRESENT, few)
        }
        for name, (release, jobs) in runs.items():
            flags = ["--nomad", self.measured.nomad, "--source", self._source, "--out", str(self._fresh(name))]
            self.measured.commands[name] = cost([*release.command, "import", jobs, *flags])

    def qualify(self, names: Sequence[str], flags: Sequence[str]) -> None:
        """Each release qualifies with its own catalogue, and then again with the first results as its `--baseline`."""
        origin = Releases(source=self._source).resolve(self.measured.nomad)
        candidate = inputs.rebuilt(origin.path, self._folder / "candidate")
        command = ["qualify", str(candidate), "--from", self.measured.nomad, *names, *flags]
        for release in self._releases:
            reuse = ["--baseline", str(self._folder / f"first-{release.name}/results")]
            self._run(release, f"first-{release.name}", *command)
            self._run(release, f"qualify-{release.name}", *command, *reuse)
        self._run(PRESENT, "budget", *command, *reuse, "--budget", "3m")
        candidate.unlink()

    def save(self) -> None:
        data = {"figures": [asdict(each) for each in figures(self.measured)], **asdict(self.measured)}
        write_atomically(self._folder / SAVED, json.dumps(data, indent=1) + "\n")
        (self._folder / "benchmark.md").write_text("\n".join(report(self.measured)) + "\n", encoding="utf-8")

    def _run(self, release: Release, name: str, *arguments: str) -> None:
        if (earlier := self.measured.runs.get(name)) and not earlier.interrupted:
            return
        run = measure([*release.command, *arguments, "--source", self._source], self._fresh(name))
        self.measured.runs[name] = run
        self.save()
        if run.interrupted:
            raise KeyboardInterrupt

    def _fresh(self, name: str) -> Path:
        """Return a path in the folder, and set aside what a part that was cut short has left there."""
        if (path := self._folder / name).exists():
            path.rename(tempfile.mkdtemp(prefix=f"{name}-unfinished-", dir=self._folder))
        return path


def _begun_in(folder: Path, nomad: str) -> Measured:
    """Return what has been measured into the folder, which is made if there is none."""
    new = Measured(_hardware(), len(os.sched_getaffinity(0)), nomad)
    try:
        if not folder.exists():
            folder.mkdir(parents=True)
            return new
        saved = TypeAdapter(Measured).validate_json((folder / SAVED).read_bytes())
    except OSError as error:
        raise click.UsageError(f"can't use {error.filename}: {error.strerror}") from None
    except ValidationError:
        raise click.UsageError(f"{folder / SAVED} is not this benchmark's; name a new folder") from None
    if (saved.hardware, saved.nomad) != (new.hardware, nomad):
        raise click.UsageError(f"{folder} was begun with Nomad {saved.nomad} on {saved.hardware}; name a new folder")
    return saved


def _cpu_time(work: Callable[[Path], object], folder: Path) -> float:
    began = time.process_time()
    work(folder)
    return time.process_time() - began


def _hardware() -> str:
    facts = Path("/proc/cpuinfo").read_text() + Path("/proc/meminfo").read_text()
    model = next(iter(re.findall(r"model name\s*: (.*)", facts)), platform.machine())
    memory = int(re.findall(r"MemTotal:\s*(\d+)", facts)[0]) / 2**20
    return f"{len(os.sched_getaffinity(0))} cores ({model}), {memory:.0f} GB, Linux, Python {platform.python_version()}"


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--nomad", default="1.11.3", show_default=True, help="Run this release of Nomad.")
@click.option("--source", default="auto", help="Download the release from this source.")
@click.option(
    "--scenario",
    "names",
    multiple=True,
    metavar="NAME",
    help="Run only this scenario in the parts that run the catalogue. Repeatable.",
)
@click.option("--jobs", type=click.IntRange(min=1), help="Run this many of the catalogue's cases at once.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="Write into this new folder, or go on with the benchmark in it.  [default: under mountproof-results/]",
)
def main(
    parts: Sequence[str], nomad: str, source: str, names: Sequence[str], jobs: int | None, out: Path | None
) -> None:
    """Measure speed and memory against their targets. With no part named, all of them run.

    The exit status is 0 even if a target is missed. It is 1 for a verdict other than pass or known-bug, and 130 when
    interrupted.
    """
    if unknown := [name for name in names if name not in PRESENT.scenarios]:
        raise click.UsageError(f"the catalogue has no scenario {', '.join(unknown)}")
    wanted = {*(parts or PARTS), *(["catalogue"] if "report" in parts else [])}
    parts = [part for part in PARTS if part in wanted]
    clusters = set(parts) - {"start-up", "history", "import"}
    if clusters and (
        problem := why_unavailable() or (not shutil.which("perf") and "it needs perf (Debian's linux-perf)")
    ):
        raise click.UsageError(f"the benchmark can't run clusters: {problem}")
    folder = out or Path("mountproof-results", time.strftime("benchmark-%Y%m%d-%H%M%S"))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)

    benchmark = Benchmark(folder, nomad, source)
    flags = ["--jobs", str(jobs)] if jobs else []
    try:
        benchmark.prepare(
            with_baseline=bool({"catalogue", "import", "qualify"} & set(parts)), with_clusters=bool(clusters)
        )
        chosen = list(dict.fromkeys(names)) or benchmark.shared_scenarios()
        work = {
            "start-up": benchmark.start_up,
            "history": benchmark.history,
            "size": benchmark.size,
            "catalogue": lambda: benchmark.catalogue(chosen, flags),
            "report": benchmark.report,
            "import": benchmark.import_jobs,
            "qualify": lambda: benchmark.qualify(names, flags),
        }
        for part in (each for each in parts if each not in benchmark.measured.finished):
            click.echo(f"{time.strftime('%X')} {part}", err=True)
            work[part]()
            benchmark.measured.finished.append(part)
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
