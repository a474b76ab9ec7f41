"""What a history has shown so far, kept in order so that a question can look back."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mountproof.history.calls import Call
from mountproof.history.moment import Moment
from mountproof.history.records import AgentChanged, PluginEvent, Record, StepBegan, VolumeSubmitted
from mountproof.history.views import VolumeSpec
from mountproof.scenario.steps.base import Step


class Seen(NamedTuple):
    """The cluster as one observation found it."""

    time: float
    moment: Moment


@dataclass
class Timeline:
    observations: list[Seen] = field(default_factory=list)
    steps: list[tuple[float, Step]] = field(default_factory=list)
    agents: list[AgentChanged] = field(default_factory=list)
    plugin_starts: list[PluginEvent] = field(default_factory=list)
    calls: dict[str, list[Call]] = field(default_factory=lambda: defaultdict(list))
    """The calls about each volume, by its external ID."""
    specs: dict[str, list[tuple[float, VolumeSpec]]] = field(default_factory=lambda: defaultdict(list))
    """Each specification that was submitted for a volume, by the volume's name."""

    def note(self, record: Record, time: float) -> None:
        match record:
            case StepBegan(planned=planned) if planned:
                self.steps.append((time, planned.step))
            case AgentChanged():
                self.agents.append(record)
            case PluginEvent(event="serving"):
                self.plugin_starts.append(record)
            case VolumeSubmitted(spec=VolumeSpec() as spec):
                self.specs[record.volume].append((time, spec))

    def before(self, time: float) -> Moment:
        """The cluster as it was last seen by that time."""
        index = self._index(time)
        return self.observations[index - 1].moment if index else Moment()

    def last_observation(self, time: float) -> float:
        """The time of the last observation that was over before this time."""
        index = bisect_left(self.observations, time, key=lambda seen: seen.time)
        return self.observations[index - 1].time if index else 0.0

    def after(self, call: Call) -> Moment:
        """The cluster as it was first seen once the call had begun."""
        return self.observations[min(call.observation, len(self.observations) - 1)].moment

    def changes(self, start: float, end: float) -> Iterator[Seen]:
        """The last observation before `start`, and each that found a change up to the first one after `end`."""
        last = None
        for seen in self.observations[max(self._index(start) - 1, 0) : self._index(end) + 1]:
            if seen.moment is not last:
                last = seen.moment
                yield seen

    def builds_at(self, time: float) -> dict[str, int]:
        """The build that each agent had last been started on."""
        return {each.node: each.build for each in self.agents if each.build is not None and each.time <= time}

    def _index(self, time: float) -> int:
        return bisect_right(self.observations, time, key=lambda seen: seen.time)
