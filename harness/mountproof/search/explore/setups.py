"""Generates the cluster, volumes and jobs of a walk. They are few, so that jobs often share a volume or a client."""

from collections.abc import Collection
from random import Random
from typing import Any, get_args

from mountproof.scenario.vocabulary import Capability

FEATURES = (
    "same IDs in two namespaces",
    "same IDs in two namespaces",
    "same IDs in two namespaces",
    "two clients",
    "two clients",
    "split plugin",
    "plain plugin",
    "readers",
    "two volumes a job",
    "slow shutdown",
)
"""Two of these are drawn for each setup. A feature that is listed several times is drawn more often."""

_SHARED = "multi-node-multi-writer"


def random_setup(features: Collection[str], random: Random) -> dict[str, Any]:
    """Return the data of a scenario that has these features and no steps yet."""
    clients = 2 if "two clients" in features else 1
    access = {"shared": _SHARED, "own": "single-node-writer"}
    if "readers" in features:
        access["own"] = random.choice(["multi-node-single-writer", "multi-node-reader-only"])
    volumes: dict[str, Any] = {}
    jobs: dict[str, Any] = {}
    # A second team deploys the same files, so every ID is there twice.
    for prefix in ("team-a/", "team-b/") if "same IDs in two namespaces" in features else ("",):
        volumes |= {prefix + name: {"access": mode} for name, mode in access.items()}
        for name, source in zip(("web", "api", "cron", "db", "backup"), ["shared"] * 3 + ["own"] * 2, strict=True):
            job: dict[str, Any] = {"volumes": [source]}
            if name == "backup" and "two volumes a job" in features:
                job["volumes"].append("shared")
            if clients > 1:  # A walk must know which client each job runs on.
                job["node"] = "client-2" if name in ("cron", "backup") else "client-1"
            if "reader" in access[source] or (name == "backup" and "readers" in features):
                job["read_only"] = True
            if "slow shutdown" in features and random.random() < 0.5:
                job["shutdown_delay"] = "3s"
            jobs[prefix + name] = job
    plugin: dict[str, Any] = {"layout": "split"} if "split plugin" in features else {}
    if "plain plugin" in features:
        lacks = random.choice(["staging", "controller-publish"])
        plugin["capabilities"] = [each for each in get_args(Capability) if each != lacks]
    sections = {"cluster": {"clients": clients} if clients > 1 else {}, "plugin": plugin}
    return {key: value for key, value in sections.items() if value} | {"volumes": volumes, "jobs": jobs}
