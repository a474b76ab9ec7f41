"""What the driver has been asked to make and not yet to remove, so that it can be removed whatever becomes of Nomad.

A debt is noted before its call is sent, since the caller may not live to hear the answer.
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
"""The call that undoes each, and the field that tells one such debt from another."""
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
_BUSY = ("ABORTED", "UNAVAILABLE")
_TRIES = 5


class Resources:
    """A debt is paid on the node that ran it up, since some drivers keep their storage there."""

    def __init__(self, store: Path, node: str) -> None:
        self._store = store
        self._node = node

    def before(self, rpc: str, request: Request) -> None:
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
        if rpc in _UNDO and code in _NOTHING_MADE:
            with self._table() as resources:
                if resource := resources.get(key := self._key(rpc, request)):
                    resource["sent"] -= 1
                    if not resource["sent"]:
                        del resources[key]

    def after(self, rpc: str, request: Request, response: Any) -> None:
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
        """In this cluster."""
        with self._table() as resources:
            return bool(self._keys_with_id(resources, "CreateVolume", volume_id))

    def to_clean_up(self, phase: str) -> list[dict[str, Any]]:
        """The newest first, since a clone can keep its source from being deleted."""
        with self._table() as resources:
            own = [resource for resource in reversed(resources.values()) if resource["node"] == self._node]
        return [resource for rpc in CLEANUP_PHASES[phase] for resource in own if resource["rpc"] == rpc]

    def clean_up(self, resource: dict[str, Any], upstream: Upstream, deadline: float) -> None:
        rpc, request = resource["rpc"], _request(resource)
        undo_rpc, field = _UNDO[rpc]
        undo: Request = RPCS[METHODS[undo_rpc]].request()
        if hasattr(undo, "secrets"):
            undo.secrets.update(request.secrets)
        if kind := _MADE.get(rpc):
            # With no answer there is no ID. CSI's way to learn it is to ask again.
            made = resource["id"] or getattr(getattr(self._call(upstream, rpc, request, deadline), kind), f"{kind}_id")
            setattr(undo, f"{kind}_id", made)
        else:
            undo.volume_id = request.volume_id
            setattr(undo, field, getattr(request, field))
        self._call(upstream, undo_rpc, undo, deadline)

    def left(self) -> Iterator[str]:
        """The storage that is still there or may be, for a person to read."""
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
            time.sleep(1)  # The storage may still be at work on a call of the driver that was killed.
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
