"""Claims match running allocations, and a single-writer volume is never mounted on two nodes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from mountproof.checks.base import Check, Violation
from mountproof.history.moment import Use
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.vocabulary import access_mode


class Claims(Check):
    def violations(self, state: State) -> Iterator[Violation]:
        yield from _on_two_nodes(state)
        yield from _with_two_writers(state)
        if state.intent.has_quorum(state.scenario):
            yield from _missing(state)
            yield from _forgotten(state)
            if state.can_detach:
                yield from _leaked(state)

    def judged(self, state: State) -> Iterator[Rule]:
        for use in (each for each in state.now.uses if each.task):
            yield rules.TASK_FORGOTTEN
            if _holders(use, state) is not None:
                yield rules.CLAIM_MISSING
            if _is_only_writer(use):
                yield rules.TWO_WRITERS
        if state.scenario.cluster.clients > 1 and any(_is_exclusive(use, state) for use in state.now.csi_uses):
            yield rules.TWO_NODES
        if state.has_released and state.can_detach:
            yield rules.CLAIM_LEAKED

    def gaps(self, state: State) -> Iterator[str]:
        for key in sorted(state.orphans & state.now.tasks.keys() - state.now.allocs.listed):
            job = state.now.describe(state.now.allocs[key])
            yield f"{job} still ran, unknown to the servers since they lost their state"
        if not state.intent.has_quorum(state.scenario):
            yield "the servers had no leader at the end, so claims and attachments were not judged"
        elif not state.can_detach:
            yield from (f"not judged, since no controller was healthy: {each.message}" for each in _leaked(state))


def _forgotten(state: State) -> Iterator[Violation]:
    for use in state.now.uses:
        alloc = use.alloc
        is_known = alloc.id in state.now.allocs.listed or alloc.id in state.orphans
        if use.task and use.mount and not is_known and not state.written_off(alloc.node):
            message = f"{use.job} is running on {alloc.node} with {use.volume}, and the servers have forgotten it"
            violation = Violation(
                rules.TASK_FORGOTTEN,
                use.volume,
                message,
                node=alloc.node,
                instance=alloc.id,
                allocs=(alloc.id,),
                path=use.mount.path,
            )
            # The client must then stop the task, and that takes time.
            time_to_stop = rules.AGENT + state.stop_seconds(alloc)
            yield violation.with_grace(time_to_stop) if alloc.id in state.given_up else violation
    for node, mount in state.now.mounts() if state.is_audit else ():
        if mount.alloc and mount.alloc in state.now.tasks and mount.alloc not in state.now.allocs:
            volume, key = state.now.behind(mount), mount.alloc
            message = f"the allocation {key[:8]} is running on {node} with {volume}, and the servers do not know it"
            yield Violation(
                rules.TASK_FORGOTTEN, volume, message, node=node, instance=key, allocs=(key,), path=mount.path
            )


def _holders(use: Use, state: State) -> tuple[str, ...] | None:
    """Who holds a claim like the one that the use needs. This is None if it needs none, as with a static volume."""
    view = state.now.nomad
    if not use.is_csi:
        return listed.users if (listed := (view.host_volumes or {}).get(use.dynamic)) else None
    volume = view.volumes.get(use.volume)
    return () if volume is None else volume.readers if use.request.read_only else volume.writers


def _missing(state: State) -> Iterator[Violation]:
    for use in state.now.uses:
        if use.task and use.alloc.wanted:
            holders = _holders(use, state)
            if holders is not None and use.alloc.id not in holders:
                kind = "read" if use.request.read_only else "write"
                message = f"{use.job} is running with {use.volume}, and holds no {kind} claim on it"
                yield Violation(
                    rules.CLAIM_MISSING,
                    use.volume,
                    message,
                    node=use.alloc.node,
                    instance=use.alloc.id,
                    allocs=(use.alloc.id,),
                )


def _leaked(state: State) -> Iterator[Violation]:
    for name, volume in state.now.nomad.volumes.items():
        for claim in volume.claims:
            alloc = state.now.allocs.get(claim)
            if alloc is None:
                message = f"{name} is claimed by an allocation that does not exist, {claim[:8]}"
                yield Violation(rules.CLAIM_LEAKED, name, message, instance=claim, allocs=(claim,))
            elif alloc.node in state.intent.purged or (state.intent.reachable(alloc.node) and not state.may_run(alloc)):
                message = f"{name} is still claimed for {state.now.describe(alloc)}, which has ended on {alloc.node}"
                yield Violation(rules.CLAIM_LEAKED, name, message, node=alloc.node, instance=claim, allocs=(claim,))


def _is_exclusive(use: Use, state: State) -> bool:
    mode = access_mode(state.access_of(use.volume, use.request))
    return mode.users == 1 or (mode.writers == 1 and not use.request.read_only)


def _on_two_nodes(state: State) -> Iterator[Violation]:
    exclusive: dict[str, dict[str, Use]] = defaultdict(dict)
    for use in state.now.csi_uses:
        # What a lost node still has mounted is beyond Nomad's reach, but not beyond that of an operator.
        is_in_reach = state.is_audit or (use.alloc.status != "lost" and not state.written_off(use.alloc.node))
        if use.mount and is_in_reach and _is_exclusive(use, state):
            exclusive[use.volume][use.alloc.node] = use
    for name, uses in exclusive.items():
        if len(uses) > 1:
            last = list(uses.values())[-1]
            message = f"{name} is {state.access_of(name, last.request)}, and is mounted on {' and '.join(sorted(uses))}"
            instance = " ".join(sorted(use.alloc.id for use in uses.values()))
            path = last.mount.path if last.mount else None
            yield Violation(
                rules.TWO_NODES,
                name,
                message,
                node=last.alloc.node,
                instance=instance,
                path=path,
                allocs=tuple(use.alloc.id for use in uses.values() if not use.alloc.wanted),
            )


def _is_only_writer(use: Use) -> bool:
    return (
        bool(use.dynamic) and not access_mode(use.request.access, is_host=True).admits(2) and not use.request.read_only
    )


def _with_two_writers(state: State) -> Iterator[Violation]:
    writers = defaultdict(list)
    for use in (each for each in state.now.uses if each.dynamic and each.task and not each.request.read_only):
        writers[use.dynamic].append(use)
    for use in filter(_is_only_writer, chain(*writers.values())):
        for other in writers[use.dynamic]:
            # Nomad judges only the allocation that it places, so a writer that came later was free to.
            if _start_of(other) < _start_of(use) and other.alloc.id != use.alloc.id:
                message = f"{use.job} asked to be the only writer of {use.volume}, and {other.job} still runs with it"
                allocs = (use.alloc.id, other.alloc.id)
                yield Violation(
                    rules.TWO_WRITERS, use.volume, message, node=use.alloc.node, instance=use.alloc.id, allocs=allocs
                )


def _start_of(use: Use) -> tuple[int, int]:
    assert use.task is not None
    return use.task.started, use.task.pid
