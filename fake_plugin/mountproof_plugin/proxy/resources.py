"""Tracks the volumes, snapshots, attachments and mounts that the CSI driver was asked to make and has not removed.

With this record they can be cleaned up whatever becomes of Nomad. A resource is recorded before its call is sent, since
the proxy may be killed before the answer comes.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from mountproof_plugin.csi import RPCS, Request
from mountproof_plugin.errors import CallFailed
from mountproof_plugin.proxy.upstream import METHODS, Upstream
from mountproof_plugin.state import records

_UNDO = {
    "NodePublishVolume": ("NodeUnpublishVolume", "target_path"),
    "NodeStageVolume": ("NodeUnstageVolume", "staging_target_path"),
    "ControllerPublishVolume": ("ControllerUnpublishVolume", "node_id"),
    "CreateSnapshot": ("DeleteSnapshot", "name"),
    "CreateVolume": ("DeleteVolume", "name"),
}
"""Maps each call to the call that undoes it, and to the field that tells two of its resources apart."""
_UNDONE = {undo: rpc for rpc, (undo, _) in _UNDO.items()}
_MADE = {"CreateSnapshot": "snapshot", "CreateVolume": "volume"}

CLEANUP_PHASES = {
    "unmount": ("NodePublishVolume", "NodeStageVolume"),
    "release": ("ControllerPublishVolume", "CreateSnapshot"),
    "delete": ("CreateVolume",),
}

_NOTHING_MADE = {
    *("INVALID_ARGUMENT", "NOT_FOUND", "OUT_OF_RANGE", "UNIMPLEMENTED"),
    *("PERMISSION_DENIED", "UNAUTHENTICATED", "RESOURCE_EXHAUSTED"),
}
"""A call that fails with one of these codes has made nothing."""
_BUSY = ("ABORTED", "UNAVAILABLE")
_TRIES = 5


class Resources:
    """Each resource is cleaned up on the node that made it, since some CSI drivers keep their storage on that node."""

    def __init__(self, store: Path, node: str) -> None:
        self._store = store
        self._node = node

    def before(self, rpc: str, request: Request) -> None:
        """Record the resource that a call is about to make."""
        if rpc in _UNDO:
            with self._table() as resources:
                new = {
                    "rpc": rpc,
                    "node": self._node,
                    "request": request.SerializeToString().hex(),
                    "id": "",
                    "sent": 0,
                }
                resources.setdefault(self._key(rpc, request), new)["sent"] += 1

    def refused(self, rpc: str, request: Request, code: str) -> None:
        """Forget the resource if the error shows that no call has made it."""
        if rpc in _UNDO and code in _NOTHING_MADE:
            with self._table() as resources:
                if resource := resources.get(key := self._key(rpc, request)):
                    resource["sent"] -= 1
                    if not resource["sent"]:
                        del resources[key]

    def after(self, rpc: str, request: Request, response: Any) -> None:
        """After a call succeeds, record the ID of what it made, or forget what it removed."""
        if kind := _MADE.get(rpc):
            self.before(rpc, request)  # It may have been deleted meanwhile, and made again by this call.
            with self._table() as resources:
                resources[self._key(rpc, request)]["id"] = getattr(getattr(response, kind), f"{kind}_id")
        elif undone := _UNDONE.get(rpc):
            with self._table() as resources:
                if kind := _MADE.get(undone):
                    removed = self._keys_with_id(resources, undone, getattr(request, f"{kind}_id"))
                else:
                    removed = [self._key(undone, request)]
                for key in removed:
                    resources.pop(key, None)

    def made_here(self, volume_id: str) -> bool:
        """Return whether this cluster created the volume."""
        with self._table() as resources:
            return bool(self._keys_with_id(resources, "CreateVolume", volume_id))

    def to_clean_up(self, phase: str) -> list[dict[str, Any]]:
        """Return this node's resources for one phase.

        The newest come first, since a clone can keep its source from being deleted.
        """
        with self._table() as resources:
            own = [resource for resource in reversed(resources.values()) if resource["node"] == self._node]
        return [resource for rpc in CLEANUP_PHASES[phase] for resource in own if resource["rpc"] == rpc]

    def clean_up(self, resource: dict[str, Any], upstream: Upstream, deadline: float) -> None:
        """Send the CSI driver the call that removes this resource."""
        rpc, request = resource["rpc"], _request(resource)
        undo_rpc, field = _UNDO[rpc]
        undo: Request = RPCS[METHODS[undo_rpc]].request()
        if hasattr(undo, "secrets"):
            undo.secrets.update(request.secrets)
        if kind := _MADE.get(rpc):
            # If the call that made it was never answered, the ID is unknown. Repeating that call returns the ID.
            made = resource["id"] or getattr(getattr(self._call(upstream, rpc, request, deadline), kind), f"{kind}_id")
            setattr(undo, f"{kind}_id", made)
        else:
            undo.volume_id = request.volume_id
            setattr(undo, field, getattr(request, field))
        self._call(upstream, undo_rpc, undo, deadline)

    def left(self) -> Iterator[str]:
        """Describe each volume and snapshot that still exists, or may exist."""
        with self._table() as resources:
            for resource in resources.values():
                if kind := _MADE.get(resource["rpc"]):
                    note = f"ID {resource['id']}" if resource["id"] else "if it was made"
                    yield f"the {kind} {_request(resource).name} ({note})"

    def _call(self, upstream: Upstream, rpc: str, request: Request, deadline: float, tries: int = _TRIES) -> Any:
        try:
            response = upstream.call(rpc, request, timeout=deadline - time.monotonic())
        except CallFailed as error:
            if error.code not in _BUSY or tries == 1:
                raise CallFailed(error.code, f"{rpc} failed with {error.code}: {error}") from None
            time.sleep(1)  # The storage may still be working on a call from a CSI driver that was killed.
            return self._call(upstream, rpc, request, deadline, tries - 1)
        self.after(rpc, request, response)
        return response

    def _table(self) -> AbstractContextManager[dict[str, Any]]:
        return records(self._store, "resources")

    def _key(self, rpc: str, request: Request) -> str:
        node = "" if rpc == "ControllerPublishVolume" else self._node  # Any controller may detach it.
        return repr((rpc, node, getattr(request, "volume_id", ""), getattr(request, _UNDO[rpc][1])))

    @staticmethod
    def _keys_with_id(resources: dict[str, Any], rpc: str, made: str) -> list[str]:
        return [key for key, resource in resources.items() if made and (resource["rpc"], resource["id"]) == (rpc, made)]


def _request(resource: dict[str, Any]) -> Request:
    return RPCS[METHODS[resource["rpc"]]].request.FromString(bytes.fromhex(resource["request"]))
