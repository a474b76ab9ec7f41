"""Replaces `leader` and `client of JOB` in a step by the nodes that they are at that moment."""

from typing import Any

from mountproof.errors import HarnessError
from mountproof.plan.model import PlannedStep
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.references import is_role, job_in


class NodeRoles:
    def __init__(self, cluster: LiveCluster) -> None:
        self._cluster = cluster
        self._last: dict[str, str] = {}

    def resolve(self, planned: PlannedStep) -> PlannedStep:
        """Return the step with the nodes' own names, which is how the history and the checks see it."""
        step, state = planned.step, self._cluster.state
        references = [each for each in step.references() if each.kind in ("node", "client") and is_role(each.name)]
        if not references:
            return planned
        data = step.model_dump(mode="json", exclude_defaults=True)
        try:
            for reference in references:
                _rename(data, reference.keys, reference.name, self._node(reference.name))
        except ValueError as error:
            raise HarnessError(f"step {planned.number}, {step.describe()}: {error}") from None
        resolved = type(step).model_validate(data)
        if why_not := resolved.why_impossible(state.intent, state.scenario):
            raise HarnessError(f"step {planned.number}, {step.describe()}: {why_not}")
        return planned.model_copy(update={"step": resolved})

    def _node(self, role: str) -> str:
        """A role stays with a node that is out of service, so that a later step can bring that node back."""
        intent = self._cluster.state.intent
        if self._last.get(role) not in intent.killed | intent.cut | intent.drained:
            job = job_in(role)
            self._last[role] = self._client_of(job) if job else self._leader()
        self._cluster.log.info("`%s` is %s", role, self._last[role])
        return self._last[role]

    def _leader(self) -> str:
        address = self._cluster.nomad.leader_address()
        for server in self._cluster.of_role("server"):
            if server.host.address == address:
                return server.name
        raise ValueError("the servers have no leader")

    def _client_of(self, job: str) -> str:
        for alloc in self._cluster.state.now.allocs_running_first(job):
            return alloc.node
        raise ValueError("the job has had no allocation")


def _rename(data: dict[str, Any], keys: tuple[str, ...], role: str, node: str) -> None:
    """The keys lead to the role, which is either a value or, as in `expect_mounts`, the last key itself."""
    for key in keys[:-1]:
        data = data[key]
    if keys[-1] != role:
        data[keys[-1]] = node
    elif node in data:
        raise ValueError(f"`{role}` is {node}, which the step names too")
    else:
        data[node] = data.pop(role)
