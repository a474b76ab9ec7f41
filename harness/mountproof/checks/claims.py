"""Claims match running allocations, and a single-writer volume is never mounted on two nodes."""

from collections import defaultdict
from collections.abc import Iterator

from mountproof.checks.base import Check, Violation
from mountproof.history.moment import Use
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.fields import short_name


class Claims(Check):
    def violations(self, state: State) -> Iterator[Violation]:
        yield from _on_two_nodes(state)
        if state.intent.has_quorum(state.scenario):
            yield from _missing(state)
            if _can_detach(state):
                yield from _leaked(state)


def _missing(state: State) -> Iterator[Violation]:
    for use in state.now.uses:
        volume = state.now.nomad.volumes.get(use.volume)
        if use.task and use.alloc.wanted:
            holders = () if volume is None else volume.readers if use.request.read_only else volume.writers
            if use.alloc.id not in holders:
                kind = "read" if use.request.read_only else "write"
                message = f"{use.job} is running with {use.volume}, and holds no {kind} claim on it"
                yield Violation(rules.CLAIM_MISSING, use.volume, message, node=use.alloc.node, instance=use.alloc.id)


def _can_detach(state: State) -> bool:
    """With no controller to call, Nomad is right to keep a claim."""
    if not state.scenario.plugin.attaches:
        return True
    return any(each.healthy and state.intent.reachable(node) for node, each in state.now.nomad.controllers.items())


def _leaked(state: State) -> Iterator[Violation]:
    for name, volume in state.now.nomad.volumes.items():
        for claim in volume.claims:
            alloc = state.now.allocs.get(claim)
            if alloc is None:
                message = f"{name} is claimed by an allocation that does not exist, {claim[:8]}"
                yield Violation(rules.CLAIM_LEAKED, name, message, instance=claim)
            elif alloc.node in state.intent.purged or (
                state.intent.reachable(alloc.node) and not alloc.wanted and claim not in state.now.tasks
            ):
                message = (
                    f"{name} is still claimed for {short_name(alloc.job)}, whose allocation on {alloc.node} has ended"
                )
                yield Violation(rules.CLAIM_LEAKED, name, message, node=alloc.node, instance=claim)


def _on_two_nodes(state: State) -> Iterator[Violation]:
    exclusive: dict[str, dict[str, Use]] = defaultdict(dict)
    for use in state.now.uses:
        volume = state.scenario.volumes.get(use.volume)
        # What a lost node still has mounted is beyond Nomad's reach.
        if volume and use.mount and use.alloc.status != "lost" and not state.written_off(use.alloc.node):
            one_writer = volume.access == "multi-node-single-writer" and not use.request.read_only
            if one_writer or volume.access.startswith("single-node"):
                exclusive[use.volume][use.alloc.node] = use
    for name, uses in exclusive.items():
        if len(uses) > 1:
            last = list(uses.values())[-1]
            message = f"{name} is {state.scenario.volumes[name].access}, and is mounted on {' and '.join(sorted(uses))}"
            instance = " ".join(sorted(use.alloc.id for use in uses.values()))
            path = last.mount.path if last.mount else None
            yield Violation(rules.TWO_NODES, name, message, node=last.alloc.node, instance=instance, path=path)
