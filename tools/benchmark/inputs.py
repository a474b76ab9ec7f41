"""The scenarios and histories that the benchmark makes for itself."""

import json
import os
import shutil
from pathlib import Path

from tests.histories import History


def rebuilt(binary: Path, folder: Path) -> Path:
    """Copy a Nomad binary with one more byte, so that it does the same and counts as a new build."""
    folder.mkdir(exist_ok=True)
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


_JOB = """job "job-{number}" {{
  namespace = "team-{team}"
  type      = "{type}"

  group "main" {{
    count = {count}

    volume "data" {{
      type            = "csi"
      source          = "volume-{number}"
      access_mode     = "{access}"
      attachment_mode = "file-system"
      read_only       = {read_only}
    }}

    network {{
      port "http" {{}}
    }}

    task "app" {{
      driver         = "docker"
      shutdown_delay = "{delay}s"

      config {{
        image = "example/app-{number}:1"
        ports = ["http"]
      }}

      volume_mount {{
        volume      = "data"
        destination = "/srv/data"
      }}

      resources {{
        memory = {memory}
      }}
    }}
  }}
}}
"""


def job_files(count: int, folder: Path) -> str:
    """Write jobs in HCL, each with a name, a volume and numbers of its own."""
    folder.mkdir(parents=True)
    for number in range(count):
        is_shared = number % 3 == 0
        text = _JOB.format(
            number=number,
            team=number % 5,
            type="batch" if number % 11 == 0 else "service",
            count=1 + is_shared * (number % 4),
            access="multi-node-multi-writer" if is_shared else "single-node-writer",
            read_only=json.dumps(number % 7 == 0),
            delay=5 * (number % 2),
            memory=100 + number,
        )
        (folder / f"job-{number}.nomad.hcl").write_text(text, encoding="utf-8")
    return str(folder)
