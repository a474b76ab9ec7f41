"""The faults that a scenario has set, and the calls that they have hit."""

from dataclasses import dataclass, field

from mountproof.history.calls import Call
from mountproof.scenario.steps.plugin import Misbehaviour


@dataclass
class SetFault:
    step: int
    """The number of the `fault` step, by which the plugin's journal names the fault."""
    misbehaviour: Misbehaviour
    hits: int = 0
    failed: dict[tuple[str, str], Call] = field(default_factory=dict)
    """By volume and node, the latest call that the fault has made fail."""

    @property
    def fails_forever(self) -> bool:
        return self.misbehaviour.error is not None and self.misbehaviour.times is None

    def note_failure(self, call: Call, volume: str) -> None:
        """Take a call that some fault made fail. `volume` is Nomad's name for the call's volume."""
        fault = self.misbehaviour
        if fault.error and fault.rpc == call.rpc and fault.volume in (None, volume) and fault.node in (None, call.node):
            self.failed[call.volume, call.node] = call
