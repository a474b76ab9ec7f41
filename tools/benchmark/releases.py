"""The two mountproofs that the benchmark compares: this one, and the released baseline."""

import compileall
import io
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import click

BASELINE = "47e42e4"
ROOT = Path(__file__).parents[2]
_PACKAGES = ("harness", "fake_plugin")


@dataclass(frozen=True)
class Release:
    name: str
    root: Path

    @property
    def command(self) -> list[str]:
        """Both releases run on the same Python with the same libraries."""
        path = ":".join(str(self.root.absolute() / each) for each in _PACKAGES)
        return ["/usr/bin/env", f"PYTHONPATH={path}", sys.executable, "-m", "mountproof"]

    @property
    def scenarios(self) -> set[str]:
        return {path.stem for path in (self.root / "scenarios").glob("*.yaml")}

    def compile(self) -> None:
        for package in _PACKAGES:
            compileall.compile_dir(self.root / package, quiet=1)


PRESENT = Release("present", ROOT)


def unpack_baseline(folder: Path) -> Release:
    done = subprocess.run(["git", "-C", ROOT, "archive", BASELINE, *_PACKAGES, "scenarios"], capture_output=True)
    if done.returncode:
        raise click.ClickException(f"the baseline is the commit {BASELINE}, so the benchmark needs a full git clone")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return Release("baseline", folder)
