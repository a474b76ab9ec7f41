"""What each acting step waits for."""

from collections.abc import Iterator

from mountproof.checks.base import Violation
from mountproof.history.state import State
from mountproof.history.views import Alloc, PluginInstance
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name
from mountproof.scenario.steps import jobs, nodes, plugin
from mountproof.scenario.vocabulary import PLUGIN_ID, PLUGIN_JOBS


def unmet_waits(state: State) -> Iterator[Violation]:
    match step := state.step:
        case None if state.number == 0:
            yield from unhealthy_plugin(state)
        case jobs.Run(expect="blocked"):
            yield from _not_blocked(step.job, state)
        case jobs.Run(expect="failed"):
            if not any(alloc.status == "failed" for alloc in _new_allocs(step.job, state)):
                yield Violation(rules.EXPECTED_JOB, step.job, f"no allocation of {short_name(step.job)} has failed")
        case jobs.Run() | jobs.Scale() | jobs.Stop():
            submitted = state.now.jobs.get(step.job)
            count = submitted.count if isinstance(step, jobs.Run) and submitted else state.intent.jobs.get(step.job, 0)
            yield from not_running(step.job, count, state)
        case jobs.RestartJob() | jobs.RestartAlloc():
            yield from _not_restarted(step.job, state)
        case nodes.Restart() | nodes.Upgrade() | nodes.Downgrade() | nodes.Start() | nodes.Reboot() | nodes.Undrain():
            yield from _not_ready(state)
            yield from unhealthy_plugin(state)
        case nodes.Drain():
            yield from _not_drained(step, state)
        case plugin.Heal():
            yield from _not_ready(state)
        case plugin.KillPlugin():
            killed = {alloc.job for alloc in state.before.allocs.values() if alloc.node == step.value and alloc.wanted}
            kinds = [kind for kind, job in PLUGIN_JOBS.items() if job in killed]
            if any(state.plugin_started.get((step.value, kind), 0.0) < state.began for kind in kinds):
                yield Violation(
                    rules.EXPECTED_PLUGIN,
                    PLUGIN_ID,
                    f"the plugin on {step.value} was not started again",
                    node=step.value,
                )
            yield from unhealthy_plugin(state)
        case plugin.RedeployPlugin():
            replaced = [job for kind, job in PLUGIN_JOBS.items() if step.value in ("all", kind) or kind == "monolith"]
            retired = {alloc.id for job in replaced for alloc in state.before.allocs_of(job)}
            yield from unhealthy_plugin(state, retired)


def _job_grace(job: str, state: State) -> float:
    return rules.JOB + (state.scenario.jobs[job].shutdown_delay or 0)


def _new_allocs(job: str, state: State) -> list[Alloc]:
    return [alloc for alloc in state.now.allocs_of(job) if alloc.id not in state.before.allocs]


def _not_blocked(job: str, state: State) -> Iterator[Violation]:
    if placed := _new_allocs(job, state):
        yield Violation(
            rules.EXPECTED_JOB,
            job,
            f"{short_name(job)} should be blocked, and was placed on {placed[0].node}",
            node=placed[0].node,
        ).with_grace(rules.AT_ONCE)
    elif job not in state.now.nomad.blocked:
        yield Violation(
            rules.EXPECTED_JOB, job, f"{short_name(job)} should be blocked, and the scheduler has not said so"
        )


def not_running(job: str, count: int, state: State) -> Iterator[Violation]:
    """Exactly `count` allocations run, by Nomad's word and the kernel's, and no other is starting or stopping."""
    now, name = state.now, short_name(job)
    allocs = now.allocs_of(job)
    running = [alloc for alloc in allocs if alloc.wanted and alloc.status == "running" and alloc.id in now.tasks]
    between = [
        alloc
        for alloc in allocs
        if alloc not in running and state.intent.reachable(alloc.node) and (alloc.id in now.tasks or not alloc.ended)
    ]
    if len(running) == count and not between:
        return
    message = f"{name} should have {count} running allocation{'s' * (count != 1)}, and has {len(running)}"
    if count == len(running) == 0:
        message = f"{name} should have stopped"
    failed = [alloc for alloc in _new_allocs(job, state) if alloc.status == "failed"]
    if between:
        message += f"; an allocation on {between[0].node} is still {'starting' if between[0].wanted else 'stopping'}"
    elif job in now.nomad.blocked:
        message += f"; it is blocked: {now.nomad.blocked[job]}"
    elif failed:
        message += f"; one failed: {failed[-1].problem}"
    node = next((alloc.node for alloc in between + failed), None)
    yield Violation(rules.EXPECTED_JOB, job, message, node=node).with_grace(_job_grace(job, state))


def _not_restarted(job: str, state: State) -> Iterator[Violation]:
    for alloc in state.before.allocs_of(job):
        old, new = state.before.tasks.get(alloc.id), state.now.tasks.get(alloc.id)
        if old and new and (old.pid, old.started) == (new.pid, new.started):
            yield Violation(
                rules.EXPECTED_JOB, job, f"the task of {short_name(job)} was not restarted", node=alloc.node
            ).with_grace(_job_grace(job, state))
            return
    yield from not_running(job, state.intent.jobs[job], state)


def _not_ready(state: State) -> Iterator[Violation]:
    for node in state.scenario.cluster.names("client") if state.intent.has_quorum(state.scenario) else ():
        seen = state.now.nomad.nodes.get(node)
        status = "unknown" if seen is None else seen.status if seen.connected else "not connected to a server"
        if state.intent.reachable(node) and status != "ready":
            yield Violation(rules.EXPECTED_NODE, node, f"{node} should be ready, and is {status}", node=node)


def _not_drained(step: nodes.Drain, state: State) -> Iterator[Violation]:
    seen = state.now.nomad.nodes.get(step.node)
    left = [
        short_name(alloc.job)
        for alloc in state.now.allocs.values()
        if alloc.node == step.node
        and (not alloc.ended or alloc.id in state.now.tasks)
        and not (step.keep_plugin and alloc.job in (PLUGIN_JOBS["node"], PLUGIN_JOBS["monolith"]))
    ]
    if state.intent.reachable(step.node) and (left or seen is None or seen.draining or seen.eligible):
        message = f"the drain of {step.node} has not ended" + (f": it still runs {', '.join(left)}" if left else "")
        yield Violation(rules.EXPECTED_NODE, step.node, message, node=step.node)


def unhealthy_plugin(state: State, retired: set[str] | None = None) -> Iterator[Violation]:
    """Just after a client restarts, the servers still show what it said before. So only a newer word counts."""
    if not state.intent.has_quorum(state.scenario):
        return
    view, settings = state.now.nomad, state.scenario.plugin

    def healthy(node: str, instances: dict[str, PluginInstance]) -> bool:
        each = instances.get(node)
        if each is None or not each.healthy or each.alloc in (retired or ()):
            return False
        alloc = state.now.allocs.get(each.alloc)
        running = alloc is not None and alloc.wanted and alloc.status == "running"
        return running and each.updated >= state.agent_started.get(node, 0.0)

    clients = [node for node in state.scenario.cluster.names("client") if state.intent.reachable(node)]
    eligible = [node for node in clients if node not in state.intent.drained]
    for node in eligible:
        if not healthy(node, view.node_plugins) or (
            settings.layout == "monolith" and not healthy(node, view.controllers)
        ):
            yield Violation(rules.EXPECTED_PLUGIN, PLUGIN_ID, f"the plugin on {node} is not healthy", node=node)
            return
    if settings.layout == "split":
        # One that is on a client out of reach is replaced only once that client counts as lost.
        away = sum(not state.intent.reachable(node) for node in view.controllers)
        wanted, found = (
            min(settings.controllers - away, len(eligible)),
            sum(healthy(node, view.controllers) for node in clients),
        )
        if found < wanted:
            yield Violation(
                rules.EXPECTED_PLUGIN, PLUGIN_ID, f"{found} of the plugin's {wanted} controllers are healthy"
            )
