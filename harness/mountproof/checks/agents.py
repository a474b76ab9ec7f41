"""No agent panics or dies, and each runs the binary that the plan says."""

from mountproof.checks.problem import Check, Problem
from mountproof.history.records import AgentChanged, Record
from mountproof.history.state import State


class Agents(Check):
    name = "agents"

    def __init__(self) -> None:
        self._seen: list[Problem] = []

    def note(self, record: Record, state: State) -> None:
        if not isinstance(record, AgentChanged):
            return
        node = record.node
        if record.event == "panicked":
            rule, message = "panic", f"the agent on {node} panicked: {record.detail}"
        elif record.event == "died":
            rule, message = "died", f"the agent on {node} exited by itself: {record.detail}"
        elif record.build is not None and record.sha256 not in (None, state.case.builds[record.build].sha256):
            planned = state.case.builds[record.build]
            rule = "wrong-binary"
            message = f"the agent on {node} should run {planned.version} ({planned.sha256[:12]}), not {record.sha256}"
        else:
            return
        self._seen.append(Problem(rule, node, message, node=node, instance=str(record.time)))

    def problems(self, state: State) -> list[Problem]:
        seen, self._seen = self._seen, []
        return seen
