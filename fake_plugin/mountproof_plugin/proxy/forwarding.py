"""Passes Nomad's calls on to the CSI driver."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import grpc

from mountproof_plugin.csi import RPCS, Request
from mountproof_plugin.proxy.resources import Resources
from mountproof_plugin.proxy.upstream import Upstream, failure

_NO_DEADLINE = 10**8
"""gRPC reports a call with no deadline as having more than this many seconds left."""


def unique_name(prefix: str, name: str) -> str:
    """Return a name that is unique to this cluster, and short and plain enough for any storage.

    Equal names stay equal.
    """
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower())[:24].strip("-")
    return f"{prefix}{slug}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


class Forwarder(grpc.GenericRpcHandler):
    def __init__(self, upstream: Upstream, resources: Resources, prefix: str) -> None:
        self._upstream = upstream
        self._resources = resources
        self._prefix = prefix

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any]":
        rpc = RPCS.get(handler_call_details.method)
        if rpc is None:
            # On the wire, every kind of call is a stream each way.
            return grpc.stream_stream_rpc_method_handler(partial(self._pass_on, handler_call_details.method))
        # protobuf keeps the fields that it does not know, and writes them out again.
        return grpc.unary_unary_rpc_method_handler(
            partial(self._forward, rpc.name), rpc.request.FromString, rpc.response.SerializeToString
        )

    def send(self, rpc: str, request: Request, **call_options: Any) -> tuple[Any, grpc.Call]:
        """Send one call to the CSI driver, and track what it makes or removes. A failed call raises `grpc.RpcError`."""
        if rpc in ("CreateVolume", "CreateSnapshot") and request.name:
            request.name = unique_name(self._prefix, request.name)
        self._resources.before(rpc, request)
        try:
            response, call = self._upstream.method(rpc).with_call(request, **call_options)
        except grpc.RpcError as error:
            self._resources.refused(rpc, request, error.code().name)
            raise
        self._resources.after(rpc, request, response)
        return response, call

    def _forward(self, rpc: str, request: Request, context: grpc.ServicerContext) -> Any:
        try:
            response, call = self.send(rpc, request, **_call_options(context))
        except grpc.RpcError as error:
            _pass_trailers(error, context)
            raise failure(error) from None
        _pass_trailers(call, context)
        if rpc == "NodePublishVolume" and self._resources.made_here(request.volume_id):
            open_to_tasks(request.target_path)
        return response

    def _pass_on(self, method: str, requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        start: Any = self._upstream.channel.stream_stream(method)
        call = start(requests, **_call_options(context))
        context.add_callback(call.cancel)
        if headers := call.initial_metadata():
            context.send_initial_metadata(headers)
        try:
            yield from call
        except grpc.RpcError:
            context.set_code(call.code())
            context.set_details(call.details() or "")
        _pass_trailers(call, context)


def open_to_tasks(target: str) -> None:
    """Make an empty volume writable for everyone, because tasks don't run as root and a new filesystem belongs to root.

    A volume that holds anything is left alone.
    """
    with suppress(OSError):  # The volume is read-only, or the storage does not let root change it.
        if Path(target).is_block_device():
            Path(target).chmod(0o666)
        elif all(each.name == "lost+found" for each in Path(target).iterdir()):
            Path(target).chmod(0o777)


def _call_options(context: grpc.ServicerContext) -> dict[str, Any]:
    # A call that a fault has held past its deadline still goes through, as it does in the fake plugin.
    left = context.time_remaining() or 0
    return {"metadata": context.invocation_metadata(), "timeout": left if 0 < left < _NO_DEADLINE else None}


def _pass_trailers(call: Any, context: grpc.ServicerContext) -> None:
    if trailers := call.trailing_metadata():
        context.set_trailing_metadata(trailers)
