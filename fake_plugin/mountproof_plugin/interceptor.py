"""Passes every CSI call through the journal and the faults. It knows nothing of what serves the calls."""

import stat
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import Message

from mountproof_plugin.calls import Calls
from mountproof_plugin.csi import RPCS, Fields, describe
from mountproof_plugin.errors import CallFailed

Behaviour = Callable[[Message, grpc.ServicerContext], Message]


class Interceptor(grpc.ServerInterceptor):
    """Wraps the handlers of csi.proto's calls, which fail by raising CallFailed. Any other call passes untouched."""

    def __init__(self, store: Path, node: str, plugin_type: str) -> None:
        self._calls = Calls(store, node, plugin_type)
        self.announce = self._calls.announce

    def intercept_service(
        self,
        continuation: "Callable[[grpc.HandlerCallDetails], grpc.RpcMethodHandler[Any, Any] | None]",
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "grpc.RpcMethodHandler[Any, Any] | None":
        handler = continuation(handler_call_details)
        rpc = RPCS.get(handler_call_details.method)
        if rpc is None or handler is None or handler.unary_unary is None:
            return handler
        return grpc.unary_unary_rpc_method_handler(
            partial(self._serve, rpc.name, handler.unary_unary),
            handler.request_deserializer,
            handler.response_serializer,
        )

    def _serve(self, rpc: str, behaviour: Behaviour, request: Message, context: grpc.ServicerContext) -> Message:
        fields = describe(request)
        found = _look_for_folder(rpc, fields) | self._calls.journal.tags_of(getattr(request, "secrets", {}))
        try:
            return self._calls.serve(rpc, fields, partial(behaviour, request, context), describe, **found)
        except CallFailed as failure:
            return context.abort(grpc.StatusCode[failure.code], str(failure))


def _look_for_folder(rpc: str, request: Fields) -> Fields:
    """Return what the journal says about the folder that the orchestrator must have made for this call, if any."""
    if rpc == "NodeStageVolume":
        folder = Path(request.get("staging_target_path", ""))
    elif rpc == "NodePublishVolume":
        folder = Path(request.get("target_path", "")).parent
    else:
        return {}
    try:
        return {"folder_exists": stat.S_ISDIR(folder.stat().st_mode)} if folder.is_absolute() else {}
    except (FileNotFoundError, NotADirectoryError):
        return {"folder_exists": False}
    except (OSError, ValueError):
        return {}  # A mount whose server is gone, for example, says nothing about the folder under it.
