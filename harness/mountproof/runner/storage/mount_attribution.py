"""Says which volume each of a real driver's mounts was made for. The mount table alone does not show that."""

from collections.abc import Sequence

from mountproof.history.calls import Call
from mountproof.history.state import State
from mountproof.history.views import MountView
from mountproof.nomad import layout
from mountproof.scenario.needs import NotForTheDriver, expects_staging_mounts
from mountproof.scenario.vocabulary import PUBLISH, STAGE, UNPUBLISH, UNSTAGE


class MountAttribution:
    def __init__(self, state: State) -> None:
        self._state = state
        self._known: dict[str, dict[MountView, str]] = {}
        self._stages_in_place = False

    def attribute(self, node: str, mounts: Sequence[MountView]) -> tuple[MountView, ...]:
        """Set the `backing` of each mount. A mount keeps the volume that it was first given for as long as it lasts."""
        earlier = self._known.get(node, {})
        known = self._known[node] = {mount: earlier[mount] for mount in mounts if mount in earlier}
        for mount in sorted(set(mounts) - known.keys(), key=lambda mount: (mount.alloc is not None, mount.id)):
            if call := self._cause(node, mount):
                staging = _below_view(call, "staging_target_path")
                # A bind mount of a staging mount shows the staged volume, whichever volume the call named.
                bound = [known[each] for each in known if (each.path, each.source) == (staging, mount.source)]
                known[mount] = bound[-1] if bound and mount.alloc else call.volume
                self._note_staging(mount, staging)
        return tuple(mount.model_copy(update={"backing": known.get(mount)}) for mount in mounts)

    def _cause(self, node: str, mount: MountView) -> Call | None:
        """Return the first call that asked for a mount at this path since the path was last unmounted."""
        make, clear, key = (
            (PUBLISH, UNPUBLISH, "target_path") if mount.alloc else (STAGE, UNSTAGE, "staging_target_path")
        )
        first, cleared = None, True
        for call in self._state.calls.values():
            if call.served_by[0] == node and f"{mount.path}/".startswith(f"{_below_view(call, key)}/"):
                if call.rpc == make and call.code in (None, "OK") and cleared:
                    first, cleared = call, False
                elif call.rpc == clear and call.code == "OK":
                    cleared = True
        return first

    def _note_staging(self, mount: MountView, staging: str) -> None:
        self._stages_in_place |= mount.path == staging
        if mount.alloc and not self._stages_in_place and expects_staging_mounts(self._state.scenario):
            raise NotForTheDriver("it expects a mount at the staging path, and the driver makes none there")


def _below_view(call: Call, key: str) -> str:
    return str(call.request.get(key, "")).removeprefix(f"{layout.PLUGIN_VIEW}/")
