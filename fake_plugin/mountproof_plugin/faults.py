"""Reads STORE/faults.json, in which the harness says which calls must go wrong, and how."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

import grpc

from mountproof_plugin.errors import CallFailed
from mountproof_plugin.names import Fields, id_for
from mountproof_plugin.state import records

# The file is polled, since inotify's instances are few and are shared by every cluster on the machine.
_POLL_SECONDS = 0.025


@dataclass(frozen=True)
class Fault:
    id: str
    rpc: str
    volume: str | None = None
    node: str | None = None
    times: int | None = None
    skip: int | None = 0
    error: str | None = None
    delay: float | None = None
    hold: str | None = None
    after: bool = False
    ready: bool = True

    def __post_init__(self) -> None:
        if self.error is not None and (self.error == "OK" or self.error not in grpc.StatusCode.__members__):
            raise ValueError(f"{self.error!r} is not the name of a gRPC error code")

    def matches(self, rpc: str, request: Fields, serving_node: str) -> bool:
        volumes = [None, request.get("volume_id"), request.get("source_volume_id")]
        if rpc == "CreateVolume" and "name" in request:  # The volume has no ID yet.
            volumes += [request["name"], id_for(request["name"])]
        if "namespace" in request:  # Only a host volume has one.
            volumes.append(f"{request['namespace']}/{request['name']}")
        return self.rpc == rpc and self.volume in volumes and self.node in (None, request.get("node_id", serving_node))


class Faults:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._path = store / "faults.json"

    def faults_for(self, rpc: str, request: Fields, serving_node: str) -> list[Fault]:
        """Count a call against the faults that match it, and return those that apply, in the file's order."""
        matching = [fault for fault in self._read() if fault.matches(rpc, request, serving_node)]
        if not matching:
            return []
        applying: list[Fault] = []
        with records(self._store, "faults") as counts:
            for fault in matching:
                count = counts.setdefault(str(fault.id), {"skipped": 0, "struck": 0})
                # A call can fail only once, so a second error waits for a later call.
                outranked = fault.error and any(earlier.error for earlier in applying)
                if count["skipped"] < (fault.skip or 0):
                    count["skipped"] += 1
                elif not outranked and (fault.times is None or count["struck"] < fault.times):
                    count["struck"] += 1
                    applying.append(fault)
        return applying

    def wait_until_lifted(self, fault: Fault) -> None:
        while any(listed.id == fault.id for listed in self._read()):
            time.sleep(_POLL_SECONDS)

    def _read(self) -> list[Fault]:
        try:
            document = json.loads(self._path.read_bytes())
            return [Fault(**fault) for fault in document["faults"]]
        except FileNotFoundError:
            return []
        except (ValueError, KeyError, TypeError) as error:
            raise CallFailed("INTERNAL", f"{self._path} is not a list of faults: {error}") from error
