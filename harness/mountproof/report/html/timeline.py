"""Places steps, agents and the plugin's calls on an axis of time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from mountproof.history.calls import Call
from mountproof.history.records import AgentChanged
from mountproof.history.state import State

_MOST_BARS = 60
_VOLUME_LIFECYCLE = (
    "CreateVolume",
    "ControllerPublishVolume",
    "NodeStageVolume",
    "NodePublishVolume",
    "NodeUnpublishVolume",
    "NodeUnstageVolume",
    "ControllerUnpublishVolume",
    "DeleteVolume",
)
"""The lanes are in this order, so that a healthy run reads from top to bottom."""
_ROUTINE = ("Probe", "GetPluginInfo", "NodeGetInfo", "NodeGetVolumeStats")


@dataclass(frozen=True)
class Axis:
    start: float
    end: float

    def place(self, began: float, ended: float) -> str:
        """Return the CSS that places a span of time on the axis."""
        span = max(self.end - self.start, 0.001)
        left, right = (min(max((time - self.start) / span, 0), 1) * 100 for time in (began, ended))
        return f"left:{left:.1f}%;width:{max(right - left, 0):.1f}%"

    def ticks(self) -> list[tuple[str, str]]:
        span = self.end - self.start
        every = next(size * 10**power for power in count(-1) for size in (1, 2, 5) if span <= 8 * size * 10**power)
        seconds = [index * every for index in range(int(span * 0.95 / every) + 1)]
        return [(self.place(self.start + each, self.start + each), f"{each:g} s") for each in seconds]


@dataclass(frozen=True)
class Bar:
    """A span of time in a lane, such as one call to the plugin."""

    place: str
    """The CSS that `Axis.place` gave."""
    kind: str
    text: str


@dataclass(frozen=True)
class Lane:
    name: str
    bars: Sequence[Bar]


def worth_showing(call: Call) -> bool:
    """Nomad fingerprints a plugin all the time, so those calls are shown only if they fail or a fault hits them."""
    routine = call.rpc in _ROUTINE or (call.rpc.endswith("Capabilities") and not call.volume)
    return not routine or kind_of(call) == "failed" or call.disturbed


def kind_of(call: Call) -> str:
    if call.code not in ("OK", None):
        return "failed"
    return "held" if call.disturbed else "ok"


def outcome_of(call: Call) -> str:
    if call.ended is None:
        return "still open"
    took = call.ended - call.began
    return f"{call.code}, {took * 1000:.0f} ms" if took < 1 else f"{call.code}, {took:.1f} s"


def call_lanes(axis: Axis, calls: Iterable[Call], state: State) -> list[Lane]:
    lanes: dict[str, dict[tuple[str, str], Bar]] = {}
    for call in calls:
        if (ended := call.ended or axis.end) >= axis.start:
            about = f"{state.now.volume_named(call.volume)} on {call.node}".removeprefix(" on ")
            bar = Bar(axis.place(call.began, ended), kind_of(call), f"{about}: {outcome_of(call)}")
            lanes.setdefault(call.rpc, {}).setdefault((bar.place, bar.kind), bar)
    order = sorted(
        lanes,
        key=lambda rpc: (_VOLUME_LIFECYCLE.index(rpc) if rpc in _VOLUME_LIFECYCLE else len(_VOLUME_LIFECYCLE), rpc),
    )
    return [Lane(rpc, _sampled(list(lanes[rpc].values()))) for rpc in order]


def _sampled(bars: list[Bar]) -> list[Bar]:
    """If there are so many bars that they would touch, return an even sample that includes the first and the last."""
    return bars if len(bars) <= _MOST_BARS else [*bars[: -1 : len(bars) // _MOST_BARS + 1], bars[-1]]


def agent_lanes(axis: Axis, events: Sequence[AgentChanged], state: State) -> list[Lane]:
    """Return a lane for each agent that shows which build it ran, with a gap wherever it was down."""
    lanes = []
    for node in state.scenario.cluster.nodes:
        own = [event for event in events if event.node == node and event.event != "panicked"]
        ends = [*(event.time for event in own[1:]), axis.end]
        bars = [
            Bar(axis.place(event.time, end), "new" if event.build else "old", state.plan.version(event.build))
            for event, end in zip(own, ends, strict=False)
            if event.build is not None and end > axis.start
        ]
        lanes.append(Lane(node, bars))
    return lanes
