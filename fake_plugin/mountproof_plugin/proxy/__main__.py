"""The proxy's command line, which only the harness uses."""

import argparse
import json
import os
import signal
import sys
import time
from pathlib import Path

from mountproof_plugin.endpoint import socket_path
from mountproof_plugin.errors import CallFailed, CannotStart
from mountproof_plugin.mounts import enter_view
from mountproof_plugin.proxy.process import describe_exit, read_csi_driver_settings, running_csi_driver

_ACTIONS = {
    "serve": "run the CSI driver, and serve CSI for it on the socket in CSI_ENDPOINT",
    "capabilities": "print the CSI driver's name and capabilities",
    "create": "create the volume whose request is in STORE/request.json, for Nomad to register",
    "unmount": "unpublish and unstage the volumes that are left on this node",
    "release": "detach the volumes and delete the snapshots that are left",
    "delete": "delete the volumes that are left",
    "left": "print the volumes and snapshots that have not been deleted",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="mountproof_plugin.proxy")
    parser.add_argument("action", choices=_ACTIONS, help="; ".join(map(": ".join, _ACTIONS.items())))
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--node", required=True)
    parser.add_argument("--type", required=True, choices=("monolith", "controller", "node"))
    parser.add_argument("--host-dir", type=Path)
    parser.add_argument("--view", type=Path)
    parser.add_argument("--within", type=float, default=30, help="seconds for all the calls that the action makes")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # The capabilities are read before the agent starts, and that must not make the agent's folders.
        if arguments.host_dir and arguments.action != "capabilities":
            enter_view(arguments.host_dir, arguments.view)
        if arguments.action == "serve":
            _serve(arguments.store, arguments.node, arguments.type)
        elif arguments.action == "create":
            _create(arguments.store, arguments.node, arguments.type, arguments.within)
        else:
            _act(arguments.action, arguments.store, arguments.node, arguments.type, arguments.within)
    except KeyboardInterrupt:
        os._exit(0)  # An orderly exit would wait for held calls.
    except (CannotStart, CallFailed, OSError) as error:
        print(" ".join(str(error).split()), file=sys.stderr, flush=True)
        os._exit(1)


def _serve(store: Path, node: str, plugin_type: str) -> None:
    path = socket_path()
    with running_csi_driver(store, node, plugin_type) as (process, private):
        from mountproof_plugin.interceptor import Interceptor
        from mountproof_plugin.proxy.forwarding import Forwarder
        from mountproof_plugin.proxy.resources import Resources
        from mountproof_plugin.proxy.side_door import open_side_door
        from mountproof_plugin.proxy.upstream import Upstream
        from mountproof_plugin.server import listen

        forwarder = Forwarder(Upstream(private), Resources(store, node), read_csi_driver_settings(store).prefix)
        _side_door = open_side_door(store, node, plugin_type, forwarder)
        _server = listen(path, forwarder, Interceptor(store, node, plugin_type))
        # A signal may come to one of gRPC's threads, and would not end a plain wait.
        while (status := process.poll()) is None:
            time.sleep(0.1)
        raise CannotStart(f"the plugin {describe_exit(status)}")


def _create(store: Path, node: str, plugin_type: str, within: float) -> None:
    import grpc

    from mountproof_plugin.csi import RPCS, describe
    from mountproof_plugin.proxy.forwarding import Forwarder
    from mountproof_plugin.proxy.resources import Resources
    from mountproof_plugin.proxy.side_door import find_side_door
    from mountproof_plugin.proxy.upstream import METHODS, Upstream

    request = RPCS[METHODS["CreateVolume"]].request(**json.loads((store / "request.json").read_bytes()))
    try:
        if running := find_side_door(store, plugin_type):
            response = Upstream(running).method("CreateVolume")(request, timeout=within)
        else:
            with running_csi_driver(store, node, plugin_type) as (_, private):
                prefix = read_csi_driver_settings(store).prefix
                forwarder = Forwarder(Upstream(private), Resources(store, node), prefix)
                response, _call = forwarder.send("CreateVolume", request, timeout=within)
    except grpc.RpcError as error:
        code = error.code().name
        raise CallFailed(code, f"CreateVolume failed: code = {code} desc = {error.details()}") from None
    print(json.dumps(describe(response.volume)))


def _act(action: str, store: Path, node: str, plugin_type: str, within: float) -> None:
    from mountproof_plugin.proxy.capabilities import query_capabilities
    from mountproof_plugin.proxy.resources import Resources
    from mountproof_plugin.proxy.upstream import Upstream

    resources, failures = Resources(store, node), []
    if action == "left":
        print(json.dumps(list(resources.left())))
    elif action == "capabilities":
        with running_csi_driver(store, node, plugin_type) as (_, private):
            print(json.dumps(query_capabilities(Upstream(private), plugin_type, time.monotonic() + within)))
    elif to_clean_up := resources.to_clean_up(action):
        with running_csi_driver(store, node, plugin_type) as (_, private):
            upstream, deadline = Upstream(private), time.monotonic() + within
            for resource in to_clean_up:
                try:
                    resources.clean_up(resource, upstream, deadline)
                except CallFailed as error:
                    failures.append(error)
    if failures:
        raise failures[0]


if __name__ == "__main__":
    main()
