"""Starts plugin processes for the tests, and calls them over gRPC."""

import json
import os
import subprocess
import sys
import time

import grpc
import pytest

from mountproof_plugin.csi import RPCS

COMMAND = [sys.executable, "-m", "mountproof_plugin"]
WRITER = {"mount": {}, "access_mode": {"mode": "SINGLE_NODE_WRITER"}}
DEADLINE = 60


def eventually(condition, what):
    deadline = time.monotonic() + DEADLINE
    while not condition():
        assert time.monotonic() < deadline, f"waited {DEADLINE} s for {what}"
        time.sleep(0.01)


class Store:
    def __init__(self, path):
        self.path = path
        path.mkdir()

    def configure(self, **settings):
        (self.path / "plugin.json").write_text(json.dumps(settings))

    def set_faults(self, *faults):
        draft = self.path / "faults.draft"
        draft.write_text(json.dumps({"faults": faults}))
        draft.replace(self.path / "faults.json")

    def add_volume(self, volume_id):
        folder = self.path / "volumes" / volume_id
        folder.mkdir(parents=True)
        (folder / "owner").write_text(volume_id)
        return folder

    def events(self, kind=None):
        path = self.path / "journal.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [event for event in map(json.loads, lines) if kind in (None, event["event"])]


class Plugin:
    def __init__(self, command, socket):
        self.socket = socket
        self.process = subprocess.Popen(command, env={**os.environ, "CSI_ENDPOINT": f"unix://{socket}"})
        self.channel = None

    def connect(self, store):
        def serving():
            assert self.process.poll() is None, "the plugin exited"
            return any(event["pid"] == self.process.pid for event in store.events("serving"))

        eventually(serving, "the plugin to listen")
        address = "unix://" + str(self.socket).replace("%", "%25")
        self.channel = grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)])

    def begin(self, rpc_name, /, **fields):
        ((path, rpc),) = [(path, rpc) for path, rpc in RPCS.items() if rpc.name == rpc_name]
        method = self.channel.unary_unary(path, rpc.request.SerializeToString, rpc.response.FromString)
        return method.future(rpc.request(**fields), timeout=DEADLINE)

    def call(self, rpc_name, /, **fields):
        return self.begin(rpc_name, **fields).result()

    def code(self, rpc_name, /, **fields):
        return self.begin(rpc_name, **fields).code().name

    def create(self, name, **fields):
        return self.call("CreateVolume", name=name, volume_capabilities=[WRITER], **fields).volume

    def end(self):
        self.process.kill()
        self.process.wait()
        if self.channel:
            self.channel.close()


def startup_error(*arguments, endpoint, prefix=()):
    """Run a plugin that must refuse to start, and return its error message."""
    result = subprocess.run(
        [*prefix, *COMMAND, *arguments],
        env={**os.environ, "CSI_ENDPOINT": endpoint},
        capture_output=True,
        text=True,
        timeout=DEADLINE,
    )
    if result.returncode != 1 or "Traceback" in result.stderr:
        pytest.fail(f"exit {result.returncode}: {result.stderr}")
    return result.stderr
