"""No agent panics or dies, and each runs the binary that the plan says."""

from mountproof.checks.base import Check, Violation
from mountproof.history.records import AgentChanged, Record
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule


class Agents(Check):
    def __init__(self) -> None:
        self._seen: list[Violation] = []

    def note(self, record: Record, state: State) -> None:
        if not isinstance(record, AgentChanged):
            return
        node = record.node
        if record.event == "panicked":
            rule, message = rules.AGENT_PANIC, f"the agent on {node} panicked: {record.detail}"
        elif record.event == "died":
            rule, message = rules.AGENT_DIED, f"the agent on {node} exited by itself: {record.detail}"
        elif record.build is not None and record.sha256 not in (None, state.case.builds[record.build].sha256):
            planned = state.case.builds[record.build]
            rule = rules.WRONG_BINARY
            message = f"the agent on {node} should run {planned.version} ({planned.sha256[:12]}), not {record.sha256}"
        else:
            return
        self._seen.append(Violation(rule, node, message, node=node, instance=str(record.time)))

    def violations(self, state: State) -> list[Violation]:
        seen, self._seen = self._seen, []
        return seen

    def judged(self, state: State) -> list[Rule]:
        return [rules.AGENT_PANIC, rules.AGENT_DIED, rules.WRONG_BINARY] if state.agent_started else []
