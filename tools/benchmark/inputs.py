"""The scenarios and histories that the benchmark makes for itself."""

import json
import os
import shutil
from pathlib import Path

from tests.histories import History


def rebuilt(binary: Path, folder: Path) -> Path:
    """Copy a Nomad binary with one more byte, so that it does the same and counts as a new build."""
    folder.mkdir()
    path = Path(shutil.copy(binary, folder / "nomad"))
    path.chmod(0o755)
    with path.open("ab") as file:
        file.write(b"\0")
    return path


def copies(results: Path, count: int, folder: Path) -> list[str]:
    return [str(shutil.copytree(results, folder / str(number), copy_function=os.link)) for number in range(count)]


def cluster_scenario(clients: int, folder: Path) -> str:
    """Write a scenario that starts five jobs on each client, one after the other, each with its own volume."""
    numbers = range(5 * clients)
    scenario = {
        "cluster": {"clients": clients},
        "volumes": {f"data-{each}": {} for each in numbers},
        "jobs": {
            f"job-{each}": {"volumes": [f"data-{each}"], "node": f"client-{each % clients + 1}"} for each in numbers
        },
        "steps": [{"run": f"job-{each}"} for each in numbers],
    }
    path = folder / f"clients-{clients}.yaml"
    path.write_text(json.dumps(scenario), encoding="utf-8")
    return str(path)


def long_history(steps: int, folder: Path) -> Path:
    """Save a made-up case in which a job runs and stops again and again, and Nomad forgets no allocation."""
    History(f"steps: [{', '.join(['run: web', 'stop: web'] * (steps // 2))}]").finish().save(folder)
    return folder
