"""How a volume stands on its node at the moment when a call about it starts."""

from dataclasses import dataclass, field

from mountproof.history.calls import Call
from mountproof.history.state import State
from mountproof.scenario.csi_layout import relative_staging_path
from mountproof.scenario.vocabulary import ATTACH, DETACH, PUBLISH, STAGE, UNPUBLISH, UNSTAGE


@dataclass
class NodeVolumes:
    """What the plugin's successful calls have done on one node."""

    attached: set[str] = field(default_factory=set)
    staged: dict[str, str] = field(default_factory=dict)
    """The volume at each staging path."""
    published: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The volume at each target path, and the staging path that it came from."""
    colliding: set[str] = field(default_factory=set)
    """Volumes that were given one staging path. Until they are staged anew, other rules would only repeat that."""

    def apply(self, call: Call) -> None:
        volume, target = call.volume, str(call.request.get("target_path"))
        if call.rpc == ATTACH:
            self.attached.add(volume)
        elif call.rpc == DETACH:
            self.attached.discard(volume)
        elif call.rpc == STAGE:
            if self.staged.setdefault(_staging_path(call), volume) == volume:
                self.colliding.discard(volume)
        elif call.rpc == UNSTAGE:
            self.staged.pop(_staging_path(call), None)
        elif call.rpc == PUBLISH:
            self.published[target] = (volume, _staging_path(call))
        elif call.rpc == UNPUBLISH:
            self.published.pop(target, None)


class CallStart:
    """A call that is starting, and how its volume stands on its node."""

    def __init__(self, call: Call, node: NodeVolumes, state: State) -> None:
        self.call, self.rpc, self.node, self.state = call, call.rpc, node, state
        self.path = _staging_path(call)
        self.short_path = relative_staging_path(self.path)
        self.open_anywhere = [
            each
            for each in state.open_calls.values()
            if each.volume == call.volume and each is not call and not state.has_lost_its_caller(each)
        ]
        """The specification lets an orchestrator that has been restarted overlap the calls that it has forgotten."""
        self.open_here = [each for each in self.open_anywhere if each.node == call.node]
        self.staged_at = [path for path, volume in node.staged.items() if volume == call.volume]
        self.published_from = [source for volume, source in node.published.values() if volume == call.volume]
        """The staging path of each publish mount, with those that are being made."""
        self.published_from += [_staging_path(each) for each in self.open_here if each.rpc == PUBLISH]
        self.plugin_stages = "staging" in state.scenario.plugin.capabilities
        self.plugin_attaches = state.scenario.plugin.attaches
        self.first_node_call = STAGE if self.plugin_stages else PUBLISH

    @property
    def names_another_path(self) -> bool:
        return bool(self.path and self.staged_at and self.path not in self.staged_at)


def _staging_path(call: Call) -> str:
    return str(call.request.get("staging_target_path") or "")
