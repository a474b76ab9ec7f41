"""Qualifies three sites ten times each, and counts the different answers: `python -m tools.same_answer FOLDER`.

Every second round keeps each core busy. A run that has ended is kept, so the command can be resumed.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from mountproof.qualify.model import read_qualification
from mountproof.report.qualification.brief import whole_brief

_ROUNDS = 10
_INPUTS = Path(__file__).parent.parent / "tests/site/inputs"
_JOBS = {"single-writers": 3, "shared-volumes": 3, "300-jobs": 15}
"""The sites of a round run side by side, each with this many cases at once."""
_MOUNTPROOF = (sys.executable, "-m", "mountproof")


def _import(site: str, folder: Path) -> None:
    source = _INPUTS / site
    if not source.exists():
        source = folder / f"{site}-files"
        subprocess.run([sys.executable, "-m", "tests.site.specs", source], check=True)
    subprocess.run([*_MOUNTPROOF, "import", source, "--out", folder / site], stdout=subprocess.DEVNULL, check=True)


def _round(folder: Path, number: int) -> None:
    with ExitStack() as stack:
        for _ in range((os.cpu_count() or 1) * (number % 2)):
            stack.callback(stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"])).kill)
        runs = []
        for site, jobs in _JOBS.items():
            out = folder / f"{site}-{number}"
            if not (out / "answer.txt").exists():
                flags = ["--site", folder / site, "--tag", "site", "--jobs", str(jobs), "--out", out]
                command = [*_MOUNTPROOF, "qualify", "1.11.3", "--from", "1.9.7", *flags]
                runs.append((out, stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))))
        for out, run in runs:
            (out / "answer.txt").write_bytes(run.communicate()[0])


def _answer(out: Path) -> str:
    """The verdict, the procedure, each bug with its harm and its jobs, and each bug's section and exposure."""
    saved = read_qualification(out)
    assert saved is not None
    brief = whole_brief(saved)
    bugs = {group.key: [(each.name, each.harm, each.jobs) for each in group.points] for group in brief.groups}
    items = sorted((each.name, each.section) for each in saved.items)
    exposures = [(each.bug.id, each.status, len(each.jobs)) for each in saved.exposures]
    return json.dumps([brief.decision, saved.exit_status, brief.steps, bugs, items, exposures])


def main(folder: Path) -> int:
    for site in (each for each in _JOBS if not (folder / each).exists()):
        _import(site, folder)
    for number in range(_ROUNDS):
        _round(folder, number)
    answers = {site: Counter(_answer(folder / f"{site}-{number}") for number in range(_ROUNDS)) for site in _JOBS}
    for site, counts in answers.items():
        for answer, count in counts.most_common():
            print(f"{site}: {count} of {_ROUNDS}: {answer}")
    return int(any(len(counts) > 1 for counts in answers.values()))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
