"""How a volume stands on its node at the moment when a call about it starts."""

from mountproof.history.calls import Call
from mountproof.history.state import State
from mountproof.scenario.vocabulary import PUBLISH, STAGE


class CallStart:
    def __init__(self, call: Call, colliding: set[str], state: State) -> None:
        self.call, self.rpc, self.node, self.state = call, call.rpc, state.node_volumes[call.node], state
        self.colliding = colliding
        """The node's volumes that were given one staging path. Until they are staged anew, rules would repeat that."""
        self.path, self.short_path = call.whole_staging_path, call.staging_path
        self.open_anywhere = [each for each in state.awaited_calls(call.volume) if each is not call]
        self.open_here = [each for each in self.open_anywhere if each.node == call.node]
        self.staged_at = [each.whole_staging_path for each in call.staged]
        self.published_from = [each.whole_staging_path for each in call.published]
        """The staging path of each publish mount, with those that are being made."""
        self.plugin_stages = "staging" in state.scenario.plugin.capabilities
        self.plugin_attaches = state.scenario.plugin.attaches
        self.first_node_call = STAGE if self.plugin_stages else PUBLISH

    @property
    def names_another_path(self) -> bool:
        return bool(self.path and self.staged_at and self.path not in self.staged_at)
