"""The gRPC server, which routes each call through the interceptor to the service that answers it."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import grpc
from google.protobuf.message import Message

from mountproof_plugin.controller import Controller
from mountproof_plugin.csi import RPCS, Rpc
from mountproof_plugin.endpoint import prepare_socket_path
from mountproof_plugin.errors import CallFailed, CannotStart
from mountproof_plugin.identity import Identity
from mountproof_plugin.interceptor import Interceptor
from mountproof_plugin.node import Node
from mountproof_plugin.settings import FakePluginSettings
from mountproof_plugin.strict.controller import StrictController
from mountproof_plugin.strict.fields import check_fields
from mountproof_plugin.strict.node import StrictNode

# A held call keeps its thread. Threads are made only when all are busy, so a high limit costs nothing.
_MOST_THREADS = 4096


class FakePlugin(grpc.GenericRpcHandler):
    """Sends `NodeStageVolume` to `Node.node_stage_volume`, and so on."""

    def __init__(
        self, store: Path, settings: FakePluginSettings, node: str, plugin_type: str, view: Path | None
    ) -> None:
        self._settings = settings
        self._type = plugin_type
        controller, node_service = (StrictController, StrictNode) if settings.strict else (Controller, Node)
        self._services: Mapping[str, object | None] = {
            "Identity": Identity(settings, has_controller=plugin_type != "node"),
            "Controller": controller(store, settings) if plugin_type != "node" else None,
            "Node": node_service(store, settings, node, view) if plugin_type != "controller" else None,
        }

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any] | None":
        rpc = RPCS.get(handler_call_details.method)
        if rpc is None:
            return None
        return grpc.unary_unary_rpc_method_handler(
            partial(self._answer, rpc), rpc.request.FromString, rpc.response.SerializeToString
        )

    def _answer(self, rpc: Rpc, request: Message, context: grpc.ServicerContext) -> Message:
        # An unimplemented call is refused here and not by gRPC, so that the journal shows it.
        service = self._services[rpc.service]
        if service is None:
            raise CallFailed("UNIMPLEMENTED", f"{rpc.name} is unimplemented in a {self._type} plugin")
        if capability := self._settings.lacking(rpc.name):
            raise CallFailed("UNIMPLEMENTED", f"{rpc.name} is unimplemented without the capability {capability}")
        if self._settings.strict:
            check_fields(rpc.name, request)
        method = getattr(service, re.sub(r"\B([A-Z])", r"_\1", rpc.name).lower())
        return rpc.response(**method(request))


def listen(path: Path, handler: grpc.GenericRpcHandler, interceptor: Interceptor) -> grpc.Server:
    """Start serving on a socket. The caller must keep a reference to the server, or the server stops."""
    server = grpc.server(ThreadPoolExecutor(_MOST_THREADS), handlers=[handler], interceptors=[interceptor])
    prepare_socket_path(path)
    try:
        server.add_insecure_port(f"unix://{quote(bytes(path))}")
    except RuntimeError as error:
        raise CannotStart(f"could not listen on {path}: {error}") from error
    interceptor.announce()
    server.start()
    return server
