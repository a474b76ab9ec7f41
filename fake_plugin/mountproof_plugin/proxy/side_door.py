"""A second socket to a running proxy, by which the harness makes storage without Nomad.

A CSI driver may keep its state in memory, and would then not know a volume that another instance had made. Calls on
this socket are not Nomad's, so they meet no fault and are not in the journal.
"""

import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc

from mountproof_plugin.csi import RPCS, Request
from mountproof_plugin.proxy.forwarding import Forwarder
from mountproof_plugin.proxy.upstream import METHODS
from mountproof_plugin.wait import wait_for_socket


def _folder(store: Path) -> Path:
    """Name the folder by a descriptor, since a socket's path must be short."""
    (store / "running").mkdir(mode=0o700, exist_ok=True)
    return Path(f"/proc/self/fd/{os.open(store / 'running', os.O_DIRECTORY)}")


def open_side_door(store: Path, node: str, plugin_type: str, forwarder: Forwarder) -> grpc.Server:
    """The caller must keep a reference to the server, or the server stops."""

    def create(request: Request, context: grpc.ServicerContext) -> Any:
        try:
            return forwarder.send("CreateVolume", request, timeout=context.time_remaining())[0]
        except grpc.RpcError as error:
            context.abort(error.code(), error.details() or "")

    rpc = RPCS[METHODS["CreateVolume"]]
    method = grpc.unary_unary_rpc_method_handler(create, rpc.request.FromString, rpc.response.SerializeToString)
    handler = grpc.method_handlers_generic_handler("csi.v1.Controller", {rpc.name: method})
    server = grpc.server(ThreadPoolExecutor(1), handlers=[handler])
    server.add_insecure_port(f"unix://{_folder(store)}/{plugin_type}.{node}.{secrets.token_hex(4)}")
    server.start()
    return server


def find_side_door(store: Path, plugin_type: str) -> Path | None:
    """Return the socket of a proxy that is still running, on the first client that has one."""
    sockets = sorted(_folder(store).glob(f"{plugin_type}.*"))
    return next((path for path in sockets if not wait_for_socket(bytes(path), 0)), None)
