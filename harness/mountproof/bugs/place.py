"""The questions that recognisers ask of a history, about one volume on one client."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from mountproof.checks.finding import Finding
from mountproof.history.calls import Call
from mountproof.history.moment import Moment
from mountproof.history.records import AgentChanged
from mountproof.history.state import State
from mountproof.history.timeline import Timeline
from mountproof.history.views import Alloc, Request
from mountproof.scenario.fields import short_name
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.requests import Request as RequestStep
from mountproof.scenario.vocabulary import DETACH, PLUGIN_JOBS, PUBLISH, STAGE, UNPUBLISH, access_mode, role_of

ClaimState = Literal["none", "taken", "unpublishing", "detaching"]
"""How far Nomad has got with releasing a claim. Its API lists the claims, and only the calls show their states."""


@dataclass(frozen=True)
class Place:
    """One volume on one client, up to the time of a finding."""

    state: State
    finding: Finding
    volume: str
    """The volume's full name, which is empty if the finding is about none."""
    node: str

    @property
    def past(self) -> Timeline:
        return self.state.timeline

    @property
    def name(self) -> str:
        return short_name(self.volume)

    # Calls

    def calls_anywhere(self, *rpcs: str) -> list[Call]:
        """The calls about the volume, oldest first. With no `rpcs`, those of every kind."""
        external_id = self.finding.moment.external_ids.get(self.volume)
        calls = self.past.calls.get(external_id, []) if external_id else []
        return [call for call in calls if call.began <= self.finding.time and (not rpcs or call.rpc in rpcs)]

    def calls(self, *rpcs: str, after: float = 0.0, before: float = math.inf, alloc: Alloc | None = None) -> list[Call]:
        """The calls about the volume and this client that began between two times."""
        return [
            call
            for call in self._calls
            if call.rpc in rpcs and after < call.began < before and (alloc is None or call.alloc == alloc.id)
        ]

    @cached_property
    def _calls(self) -> list[Call]:
        return [call for call in self.calls_anywhere() if call.node == self.node]

    def overlapped_by(self, call: Call, others: Sequence[Call]) -> Call | None:
        """One of the other calls that was open when this one began, and that its caller still waited for."""
        for other in others:
            callers = {other.served_by[0], *(() if other.rpc.startswith("Node") else self.servers)}
            was_open = other.began < call.began < (other.answered or math.inf)
            if was_open and not any(self.restarts(node, other.began, call.began) for node in callers):
                return other
        return None

    # Allocations

    @cached_property
    def allocs_anywhere(self) -> list[Alloc]:
        """Every allocation that has asked for the volume, as Nomad last described it."""
        then, now = self.finding.moment, self.state.now
        return [now.allocs[key] for key, alloc in then.allocs.items() if self.volume in dict(then.requests_of(alloc))]

    @cached_property
    def allocs(self) -> list[Alloc]:
        return [alloc for alloc in self.allocs_anywhere if alloc.node == self.node]

    @property
    def finding_allocs(self) -> list[Alloc]:
        """The allocations on this client that the finding names, as they were then."""
        named = (self.finding.moment.allocs.get(key) for key in self.finding.violation.allocs)
        return [each for each in named if each and each.node == self.node]

    def breaks(self, *rules: Rule) -> bool:
        return any(self.finding.rule.id == each.id for each in rules)

    def allocs_of(self, calls: Sequence[Call]) -> list[Alloc]:
        """The allocations that these calls publish or unpublish the volume for."""
        keys = {call.alloc for call in calls}
        return [alloc for alloc in self.allocs if alloc.id in keys]

    def request_of(self, alloc: Alloc) -> Request:
        return dict(self.finding.moment.requests_of(alloc))[self.volume]

    def first_seen(self, alloc: Alloc, holds: Callable[[Alloc], bool] = lambda alloc: True) -> float:
        """When Nomad was first seen to say that of the allocation, or infinity if it was not."""
        for time, moment in self._changes:
            if alloc.id in moment.allocs and holds(moment.allocs[alloc.id]):
                return time
        return math.inf

    @cached_property
    def _changes(self) -> list[tuple[float, Moment]]:
        return list(self.past.changes(0, self.finding.time))

    def observed_before(self, time: float) -> float:
        """When the cluster was last observed before that time. What was first seen then came about after this."""
        return self.past.last_observation(time)

    def stopped_at(self, alloc: Alloc) -> float:
        """When the allocation was first known to be over, or its volume was first unpublished."""
        unpublished = (call.began for call in self.calls(UNPUBLISH, alloc=alloc))
        return min((self.first_seen(alloc, lambda each: not each.wanted), *unpublished))

    def has_mounted(self, alloc: Alloc) -> bool:
        return any(call.alloc == alloc.id for call in self.calls_anywhere(PUBLISH))

    def setup_error(self, alloc: Alloc) -> str:
        """Why the client's CSI hook failed the allocation. Without a server, only the client's log tells."""
        logged = (line.text for line in self.state.logged if alloc.id in line.text and "prerun failed" in line.text)
        return next((text for text in (alloc.problem, *logged) if "csi_hook" in text), "")

    def things_of(self, *allocs: Alloc) -> frozenset[str]:
        """The allocations' IDs, and the staging paths that were made for them, as a `Cause` lists them."""
        calls = [call for alloc in allocs for call in self.calls(PUBLISH, alloc=alloc)] or self.calls(STAGE)[-1:]
        return frozenset({alloc.id for alloc in allocs} | {call.staging_path for call in calls if call.staging_path})

    def who(self, *allocs: Alloc) -> str:
        return " and ".join(dict.fromkeys(map(self.finding.moment.describe, allocs)))

    # Claims

    def claims(self, moment: Moment) -> tuple[str, ...]:
        volume = moment.nomad.volumes.get(self.volume)
        return volume.claims if volume else ()

    def access_of(self, alloc: Alloc) -> str:
        return self.state.access_of(self.volume, self.request_of(alloc))

    @property
    def is_exclusive(self) -> bool:
        """Whether a claim on the volume keeps out the next writer."""
        return any(not access_mode(self.access_of(each)).admits(2) for each in self.allocs_anywhere)

    def claim_state(self, alloc: Alloc, time: float) -> ClaimState:
        """The state of the allocation's claim at that time."""
        unpublished = self.calls(UNPUBLISH, before=time, alloc=alloc)
        is_listed = alloc.id in self.claims(self.past.before(time))
        if not is_listed:
            return "none"
        if not unpublished:
            return "taken"
        return "detaching" if self.calls(DETACH, after=unpublished[0].began, before=time) else "unpublishing"

    def stale_claims(self, moment: Moment) -> list[Alloc]:
        """The allocations that hold a claim though they are over."""
        keys = self.claims(moment)
        return [each for each in self.allocs_anywhere if each.id in keys and not moment.allocs[each.id].wanted]

    # Agents, the plugin and steps

    @property
    def servers(self) -> Sequence[str]:
        return self.state.scenario.cluster.names("server")

    def restarts(self, node: str, after: float = 0.0, before: float = math.inf) -> list[AgentChanged]:
        """Each time that the agent was started again between two times."""
        starts = [each for each in self.past.agents if (each.node, each.event) == (node, "started")]
        return [each for each in starts[1:] if after < each.time < min(before, self.finding.time)]

    def stop_before(self, start: AgentChanged) -> AgentChanged:
        """How the agent had ended before this start."""
        return [each for each in self.past.agents[: self.past.agents.index(start)] if each.node == start.node][-1]

    def leader_stops(self) -> Iterator[AgentChanged]:
        """Each time that the leader ended. Where the history does not name the leader, any server counts."""
        for each in self.past.agents:
            is_stop = role_of(each.node) == "server" and each.event in ("stopped", "rebooted")
            if is_stop and self.past.before(each.time).nomad.leader in (None, each.node):
                yield each

    def version_of(self, node: str, time: float) -> str:
        return self.state.plan.version(self.past.builds_at(time).get(node, 0))

    def lacked_controller(self, start: float, end: float) -> bool:
        """Whether the servers knew of no healthy controller at some time between these two."""
        views = (seen.moment.nomad for seen in self.past.changes(start, end))
        return any(not any(each.healthy for each in view.controllers.values()) for view in views)

    def node_plugins(self) -> list[Alloc]:
        """The allocations that have run the node plugin on this client."""
        jobs = (PLUGIN_JOBS["node"], PLUGIN_JOBS["monolith"])
        return [each for each in self.finding.moment.allocs.values() if each.job in jobs and each.node == self.node]

    def steps(self, *keys: str, after: float = 0.0, before: float = math.inf) -> list[tuple[float, Step]]:
        """The steps of these kinds, with the `api` and `cli` steps that do the same, and when each began."""
        return [
            (time, step)
            for time, step in self.past.steps
            if after < time < min(before, self.finding.time)
            if (step.effect.like if isinstance(step, RequestStep) else step.key) in keys
        ]

    def logged(self, *words: str, after: float, by: Sequence[str] = ()) -> float | None:
        """When one of these agents, or by default a server, first logged a line with all these words."""
        lines = (line for line in self.state.logged if line.node in (by or self.servers) and line.time > after)
        return next((line.time for line in lines if all(word in line.text for word in words)), None)
