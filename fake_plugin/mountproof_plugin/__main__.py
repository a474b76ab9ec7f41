"""The plugin's command line. docs/reference/plugins.md says what the plugin does.

`--host-dir` must be on a shared mount, and `--view` on a different mount. In its own mount namespace, the plugin
bind-mounts the first at the second, so it sees other paths than the host does, as a plugin in a container would.

The plugin reads STORE/plugin.json when it starts, and STORE/faults.json at every call, so replace the latter
atomically. A fault has the keys of a scenario's `fault` step, with `delay` in seconds, and an `id`. Its calls are
counted under that `id` across restarts, and a held call waits until the `id` has gone from the file.
"""

import argparse
import gc
import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from mountproof_plugin.deferred import defer
from mountproof_plugin.endpoint import socket_path
from mountproof_plugin.errors import CannotStart

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    if arguments.host_dir and not arguments.view:
        parser.error("--host-dir needs --view")
    try:
        _serve(arguments.store.absolute(), arguments.node, arguments.type, arguments.host_dir, arguments.view)
    except (CannotStart, OSError) as error:
        sys.exit(f"mountproof_plugin: {error}")


def load() -> None:
    """Import all that serving needs. This starts no thread, so a process may fork afterwards."""
    # These two modules take a third of the time to import grpc, and its threaded server uses neither.
    defer("asyncio", "grpc.aio")
    import_module("mountproof_plugin.server")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mountproof_plugin", description="A CSI plugin that makes real mounts.")
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="serve CSI on the socket in CSI_ENDPOINT")
    serve.add_argument("--store", type=Path, required=True, help="the folder that all of a cluster's nodes share")
    serve.add_argument("--node", required=True, help="the name of this node")
    serve.add_argument("--type", required=True, choices=("monolith", "controller", "node"))
    serve.add_argument("--host-dir", type=Path, help="Nomad's folder for this plugin: DATA/client/csi/TYPE/ID")
    serve.add_argument("--view", type=Path, help="where the plugin sees that folder: its stage_publish_base_dir")
    return parser


def _serve(store: Path, node: str, plugin_type: str, host_dir: Path | None, view: Path | None) -> NoReturn:
    # The signals are blocked before any thread starts, so that they come to sigwait and not to one of gRPC's threads.
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    gc.disable()  # Imports make no garbage, and collecting during them takes a tenth of their time.

    from mountproof_plugin.mounts import enter_view
    from mountproof_plugin.settings import read_settings

    path = socket_path()
    if not store.is_dir():
        raise CannotStart(f"--store {store} is not a folder")
    settings = read_settings(store)
    if host_dir and view:
        enter_view(host_dir, view)

    load()
    from mountproof_plugin.interceptor import Interceptor
    from mountproof_plugin.server import FakePlugin, listen

    gc.freeze()
    gc.enable()
    plugin = FakePlugin(store, settings, node, plugin_type, view)
    _server = listen(path, plugin, Interceptor(store, node, plugin_type))
    signal.sigwait(_STOP_SIGNALS)
    # An orderly exit would wait for held calls. The socket stays, since a successor may own that path by now.
    os._exit(0)


if __name__ == "__main__":
    main()
