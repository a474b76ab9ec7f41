"""No agent panics, dies or fails to schedule, and each runs the binary that the plan says."""

import math
import re

from mountproof.checks.base import Check, Violation
from mountproof.history.records import AgentChanged, Logged, Record
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.rules import RULES, Rule

_EVALUATION_FAILED = re.compile(r'error invoking scheduler: .*?error="(?:failed to process evaluation: )?([^"]*)')
_OF_AN_ELECTION = re.compile(r"leader|is disabled|broker|not outstanding|token does not match", re.IGNORECASE)
_ELECTION_SECONDS = 5.0
"""For this long after a server has come or gone, its peers' requests may fail in any way."""


class Agents(Check):
    def __init__(self) -> None:
        self._seen: list[Violation] = []
        self._disturbed_at = -math.inf
        """When a server was last stopped, started, cut off or taken back to a snapshot."""

    def note(self, record: Record, state: State) -> None:
        servers = state.scenario.cluster.names("server")
        is_restarting = isinstance(record, AgentChanged) and record.node in servers and record.event != "panicked"
        if state.number and (is_restarting or state.is_rewinding or not all(map(state.intent.reachable, servers))):
            self._disturbed_at = state.time
        if isinstance(record, AgentChanged):
            self._note_agent(record, state)
        elif isinstance(record, Logged) and (failure := _EVALUATION_FAILED.search(record.text)):
            is_calm = record.time - self._disturbed_at > _ELECTION_SECONDS * state.case.time_scale
            if is_calm and not _OF_AN_ELECTION.search(failure[1]):
                message = f"an evaluation failed on {record.node}: {failure[1]}"
                self._seen.append(Violation(rules.EVALUATION_FAILED, record.node, message, instance=failure[1]))

    def _note_agent(self, record: AgentChanged, state: State) -> None:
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
        return [each for each in RULES.values() if each.check == "agents"] if state.agent_started else []
