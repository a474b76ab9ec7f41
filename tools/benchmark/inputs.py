"""The scenarios and histories that the benchmark makes for itself."""

import json
from collections.abc import Iterable
from pathlib import Path

import yaml

from tests.histories import History


def plain(text: str) -> str:
    """Add `plugin: {start: task}` to a scenario. The YAML nodes are edited, so that each value keeps its spelling."""
    root = yaml.compose(text)
    addition = yaml.compose("plugin: {start: task}").value[0]
    if plugin := next((value for key, value in root.value if key.value == "plugin"), None):
        if any(key.value == "health_timeout" for key, _ in plugin.value):
            return text  # An ordinary task misses the first probe, and would never be healthy in so short a time.
        plugin.value = [pair for pair in plugin.value if pair[0].value != "start"] + addition[1].value
    else:
        root.value.append(addition)
    return yaml.serialize(root, allow_unicode=True)


def plain_copies(files: Iterable[Path], folder: Path) -> str:
    folder.mkdir()
    for file in files:
        (folder / file.name).write_text(plain(file.read_text(encoding="utf-8")), encoding="utf-8")
    return str(folder)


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
