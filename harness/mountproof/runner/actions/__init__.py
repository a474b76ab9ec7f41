"""What each step does to a live cluster. What it then waits for is in `mountproof.checks.expectation`."""

from mountproof.runner.actions import jobs, nodes, plugin, requests, volumes
from mountproof.runner.actions.registry import Deferred, act

__all__ = ["Deferred", "act", "jobs", "nodes", "plugin", "requests", "volumes"]
