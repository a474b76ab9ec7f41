"""Searches the agents' logs for an `expect_log` step. The history holds the outcome, and not the logs."""

from mountproof.history.records import LogSearched
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.steps.expectations import ExpectedLines


def search_logs(expected: ExpectedLines, cluster: LiveCluster) -> LogSearched:
    found = [
        f"{agent.name}: {line.strip()}"
        for agent in cluster.agents.values()
        if expected.node in (None, agent.name)
        for line in agent.log_so_far().splitlines()
        if all(text in line for text in expected.contains)
    ]
    return LogSearched(count=len(found), text=found[-1][:400] if found else "")
