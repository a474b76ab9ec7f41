"""What each step does to a live cluster. What it then waits for is in `mountproof.checks.expectation`."""

from mountproof.runner.actions import jobs, nodes, plugin, requests, volumes
from mountproof.runner.actions.registry import Ask, act

__all__ = ["Ask", "act", "jobs", "nodes", "plugin", "requests", "volumes"]
