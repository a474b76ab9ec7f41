"""Journals every CSI call and injects faults. It knows nothing of what serves the calls."""

import os
import stat
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import Message

from mountproof_plugin.csi import RPCS, Fields, describe
from mountproof_plugin.errors import CallFailed
from mountproof_plugin.faults import Fault, Faults
from mountproof_plugin.journal import Journal

Behaviour = Callable[[Message, grpc.ServicerContext], Message]


class _Injected(CallFailed):
    """The error came from a fault."""


class Interceptor(grpc.ServerInterceptor):
    """Wraps the handlers of csi.proto's calls, which fail by raising CallFailed. Any other call passes untouched."""

    def __init__(self, store: Path, node: str, plugin_type: str) -> None:
        self._journal = Journal(store)
        self._faults = Faults(store)
        self._node = node
        self._type = plugin_type

    def announce(self) -> None:
        """Record in the journal that this process now serves the node. Call this before accepting any call."""
        self._journal.record("serving", node=self._node, type=self._type, pid=os.getpid())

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
        call = os.urandom(8).hex()
        fields = describe(request)
        found = _look_for_folder(rpc, fields) | self._journal.tags_of(getattr(request, "secrets", {}))
        self._journal.record("start", call=call, node=self._node, type=self._type, rpc=rpc, request=fields, **found)
        late: list[Fault] = []
        try:
            faults = self._faults.faults_for(rpc, fields, self._node)
            if faults:
                self._journal.record("faulted", call=call, faults=[str(fault.id) for fault in faults])
            self._inject(call, [fault for fault in faults if not fault.after])
            response = behaviour(request, context)
            late = [fault for fault in faults if fault.after]
        except CallFailed as error:
            failure = error
        except Exception as error:
            traceback.print_exc()
            failure = CallFailed("INTERNAL", f"{type(error).__name__}: {error}")
        else:
            withheld = {"withheld": True} if late else {}
            outcome = {"code": "OK", "message": "", "response": describe(response), "injected": False}
            self._journal.record("end", call=call, **outcome, **withheld)
            if late:
                self._withhold_answer(call, late, context)
            return response
        injected = isinstance(failure, _Injected)
        self._journal.record("end", call=call, code=failure.code, message=str(failure), response={}, injected=injected)
        return context.abort(grpc.StatusCode[failure.code], str(failure))

    def _withhold_answer(self, call: str, faults: list[Fault], context: grpc.ServicerContext) -> None:
        """Apply faults to the answer of a call that has taken effect."""
        try:
            self._inject(call, faults)
        except CallFailed as failure:
            self._journal.record("answered", call=call, code=failure.code, message=str(failure), injected=True)
            context.abort(grpc.StatusCode[failure.code], str(failure))
        self._journal.record("answered", call=call, code="OK", message="", injected=False)

    def _inject(self, call: str, faults: list[Fault]) -> None:
        # A caller that gives up changes nothing here: slow storage also finishes what it was asked to do.
        for fault in faults:
            if fault.delay:
                time.sleep(fault.delay)
            if fault.hold:
                self._journal.record("held", call=call, gate=fault.hold)
                self._faults.wait_until_lifted(fault)
                self._journal.record("resumed", call=call)
        for fault in faults:
            if fault.error:
                raise _Injected(fault.error, f"injected by fault {fault.id}")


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
