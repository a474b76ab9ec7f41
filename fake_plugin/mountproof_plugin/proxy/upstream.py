"""A gRPC client for the CSI driver behind the proxy."""

from pathlib import Path
from typing import Any

import grpc

from mountproof_plugin.csi import RPCS, Request
from mountproof_plugin.errors import CallFailed

METHODS = {rpc.name: method for method, rpc in RPCS.items()}


class Upstream:
    def __init__(self, path: Path) -> None:
        # By default gRPC gives the socket's path as the authority, which strict HTTP/2 servers refuse.
        options = [
            ("grpc.default_authority", "localhost"),
            ("grpc.max_receive_message_length", -1),
            ("grpc.enable_http_proxy", 0),
        ]
        self.channel = grpc.insecure_channel(f"unix://{path}", options)

    def method(self, name: str) -> "grpc.UnaryUnaryMultiCallable[Any, Any]":
        rpc = RPCS[METHODS[name]]
        return self.channel.unary_unary(METHODS[name], rpc.request.SerializeToString, rpc.response.FromString)

    def call(self, name: str, request: Request = None, *, timeout: float) -> Any:
        try:
            return self.method(name)(RPCS[METHODS[name]].request() if request is None else request, timeout=timeout)
        except grpc.RpcError as error:
            raise failure(error) from None


def failure(error: grpc.RpcError) -> CallFailed:
    return CallFailed(error.code().name, error.details() or "")
