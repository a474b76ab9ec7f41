"""Judges what steps expect of nodes and of the plugin's health."""

from collections.abc import Iterator

from mountproof.checks.base import Violation
from mountproof.checks.expectation.registry import judges
from mountproof.history.state import State
from mountproof.history.views import Alloc, PluginInstance
from mountproof.scenario import rules
from mountproof.scenario.steps import expectations, nodes, plugin
from mountproof.scenario.vocabulary import PLUGIN_ID, PLUGIN_JOBS

_NODE_PLUGINS = (PLUGIN_JOBS["node"], PLUGIN_JOBS["monolith"])


@judges(nodes.ClientsReady, rules.EXPECTED_NODE)
def _not_ready(wait: nodes.ClientsReady, state: State) -> Iterator[Violation]:
    for node in state.scenario.cluster.names("client") if state.intent.has_quorum(state.scenario) else ():
        seen = state.now.nomad.nodes.get(node)
        status = "unknown" if seen is None else seen.status if seen.connected else "not connected to a server"
        if state.intent.reachable(node) and status != "ready":
            yield Violation(rules.EXPECTED_NODE, node, f"{node} should be ready, and is {status}", node=node)


@judges(nodes.NodeDown, rules.EXPECTED_NODE)
def _not_missed(wait: nodes.NodeDown, state: State) -> Iterator[Violation]:
    seen = state.now.nomad.nodes.get(wait.node)
    if state.intent.has_quorum(state.scenario) and seen and seen.status not in ("down", "disconnected"):
        message = f"{wait.node} is gone, and the servers still have it as {seen.status}"
        yield Violation(rules.EXPECTED_NODE, wait.node, message, node=wait.node)


def _is_of_a_system_job(alloc: Alloc, state: State) -> bool:
    job = state.now.job_of(alloc)
    return alloc.job in _NODE_PLUGINS or bool(job and job.type == "system")


@judges(nodes.NodeDrained, rules.EXPECTED_NODE)
def _not_drained(wait: nodes.NodeDrained, state: State) -> Iterator[Violation]:
    seen = state.now.nomad.nodes.get(wait.node)
    left = [
        alloc
        for alloc in state.now.allocs.values()
        if alloc.node == wait.node
        and (not alloc.ended or alloc.id in state.now.tasks)
        and not (wait.keep_plugin and _is_of_a_system_job(alloc, state))
    ]
    if state.intent.reachable(wait.node) and (left or seen is None or seen.draining or seen.eligible):
        message = f"the drain of {wait.node} has not ended"
        if left:
            message += f": it still runs {', '.join(map(state.now.describe, left))}"
        # A drain moves a job's allocations one at a time, and waits for each replacement to be healthy.
        there = [alloc for alloc in state.before.allocs.values() if alloc.node == wait.node and alloc.wanted]
        own_time = sum(
            job.migrate_seconds + state.stop_seconds(alloc) for alloc in there if (job := state.now.job_of(alloc))
        )
        own_time += rules.CLEANUP * len(there) * wait.one_at_a_time
        yield Violation(rules.EXPECTED_NODE, wait.node, message, node=wait.node).with_grace(rules.AGENT + own_time)


@judges(plugin.PluginRestarted, rules.EXPECTED_PLUGIN)
def _plugin_not_restarted(wait: plugin.PluginRestarted, state: State) -> Iterator[Violation]:
    killed = {alloc.job for alloc in state.before.allocs.values() if alloc.node == wait.node and alloc.wanted}
    kinds = [kind for kind, job in PLUGIN_JOBS.items() if job in killed]
    if any(state.plugin_started.get((wait.node, kind), 0.0) < state.began for kind in kinds):
        message = f"the plugin on {wait.node} was not started again"
        yield Violation(rules.EXPECTED_PLUGIN, PLUGIN_ID, message, node=wait.node)


@judges(expectations.ExpectPlugin, rules.EXPECTED_PLUGIN)
def _plugin_not_as_expected(step: expectations.ExpectPlugin, state: State) -> Iterator[Violation]:
    return _unhealthy_plugin(nodes.PluginHealthy(), state)


@judges(nodes.PluginHealthy, rules.EXPECTED_PLUGIN)
def _unhealthy_plugin(wait: nodes.PluginHealthy, state: State) -> Iterator[Violation]:
    """Just after a client restarts, the servers still show what it said before. Only a newer fingerprint counts."""
    if not state.intent.has_quorum(state.scenario) or not state.plan.has_plugin:
        return
    view, settings = state.now.nomad, state.scenario.plugin
    retired = {alloc.id for job in wait.replacing for alloc in state.before.allocs_of(job)}

    def healthy(node: str, instances: dict[str, PluginInstance]) -> bool:
        each = instances.get(node)
        if each is None or not each.healthy or each.alloc in retired:
            return False
        alloc = state.now.allocs.get(each.alloc)
        running = alloc is not None and alloc.wanted and alloc.status == "running"
        started = state.agent_started.get(node, 0.0)
        # A snapshot brings back an older fingerprint, and the client sends no new one while nothing changes.
        return running and (each.updated >= started or started < state.rewound)

    clients = [node for node in state.scenario.cluster.names("client") if state.intent.reachable(node)]
    eligible = [node for node in clients if node not in state.intent.drained and not _drained_by_request(node, state)]
    kept = {alloc.node for alloc in view.allocs if alloc.wanted and alloc.job in _NODE_PLUGINS}
    for node in (each for each in clients if each in eligible or each in kept):
        if not healthy(node, view.node_plugins) or (
            settings.layout == "monolith" and not healthy(node, view.controllers)
        ):
            yield Violation(rules.EXPECTED_PLUGIN, PLUGIN_ID, f"the plugin on {node} is not healthy", node=node)
            return
    if settings.layout == "split":
        # A controller on a client that is out of reach is replaced only once that client counts as lost.
        away = sum(not state.intent.reachable(node) for node in view.controllers)
        wanted, found = (
            min(settings.controllers - away, len(eligible)),
            sum(healthy(node, view.controllers) for node in clients),
        )
        if found < wanted:
            yield Violation(
                rules.EXPECTED_PLUGIN, PLUGIN_ID, f"{found} of the plugin's {wanted} controllers are healthy"
            )


def _drained_by_request(node: str, state: State) -> bool:
    """Whether an `api` or `cli` step has made the client ineligible, and the plugin has left it."""
    seen = state.now.nomad.nodes.get(node)
    has_plugin = any(
        alloc.node == node and alloc.wanted and alloc.job in PLUGIN_JOBS.values() for alloc in state.now.allocs.values()
    )
    return node in state.drained_by_request and seen is not None and not seen.eligible and not has_plugin
