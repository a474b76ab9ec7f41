"""The user's own driver on real Nomad. The fake plugin plays it, behind the proxy."""

import json
import signal
import socketserver
import subprocess
import sys
import threading

import pytest

from mountproof.hosts import paths
from tests.hosts.waiting import until

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]

COMMAND = [sys.executable, "-m", "mountproof", "run", "--backend", "namespaces", "--source", "conda-forge", "-j", "2"]
COMMAND += ["--profile", "site.yaml", "--out", "out"]
SECRET, KEY = "correct-horse-battery", "staple-0123456789"

DRIVER = f"""#!/bin/sh
cd "$MOUNTPROOF_SHARED"
eval "$FIRST"
echo "starting with $ACCESS_KEY"
trap 'echo "storage holds:" $(ls volumes snapshots 2>/dev/null | grep mountproof-); exit' TERM
{paths.PYTHON} -m mountproof_plugin serve --store . --node "id-$MOUNTPROOF_NODE" --type "$MOUNTPROOF_TYPE" &
wait
"""
WEB = "volumes: {data: {}}\njobs: {web: {volumes: [data]}}\n"


def set_up(folder, first="", **plugin):
    """`first` is a line of shell that the driver runs as it starts."""
    (folder / "driver").write_text(DRIVER)
    (folder / "driver").chmod(0o755)
    usual = {"command": ["./driver"], "env": {"FIRST": first, "ACCESS_KEY": KEY}, "secrets": {"password": SECRET}}
    (folder / "site.yaml").write_text(json.dumps({"plugin": usual | plugin}))


def run(folder, *arguments, scenario=None):
    if scenario:
        (folder / "mine.yaml").write_text(scenario)
        arguments = ("mine.yaml", "--nomad", "1.11.3", *arguments)
    done = subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done, cases(folder)


def cases(folder):
    return json.loads((folder / "out/results.json").read_text())["cases"]


def output(folder, case):
    return (folder / "out" / case["dir"] / "logs/client-1.driver.log").read_text().splitlines()


def test_the_collision_is_found_by_what_the_tasks_read_and_no_secret_is_saved(tmp_path):
    set_up(tmp_path, parameters={"pool": "tank"})
    done, (old, new) = run(tmp_path, "staging-collision", "--nomad", "1.7.7", "--nomad", "1.9.7")
    assert (old["verdict"], new["verdict"]) == ("known-bug", "pass"), done.stdout
    assert [each["message"] for each in old["findings"] if each["check"] == "isolation"] == [
        "team-b/app asked for team-b/data and got team-a/data"
    ]
    journal = map(json.loads, (tmp_path / "out" / new["dir"] / "journal.jsonl").read_text().splitlines())
    request = next(event["request"] for event in journal if event.get("rpc") == "CreateVolume")
    assert (request["parameters"], list(request["secrets"])) == ({"pool": "tank"}, ["password"])
    for case in (old, new):
        assert output(tmp_path, case)[0] == "starting with <redacted>"
        assert output(tmp_path, case)[-1] == "storage holds:"
    saved = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert [secret for secret in (SECRET, KEY) if secret.encode() in saved or secret in done.stdout] == []


def test_a_gate_holds_a_call_for_a_node_and_a_volume_that_stays_is_named(tmp_path):
    stuck = {"faults": [{"id": "1", "rpc": "DeleteVolume", "error": "INTERNAL"}]}
    set_up(tmp_path, f"echo '{json.dumps(stuck)}' > faults.json")
    steps = """steps:
      - fault: {rpc: ControllerPublishVolume, node: client-1, volume: data, hold: attach}
      - {run: web, wait: false}
      - expect_held: attach
      - expect_calls: {rpc: NodeStageVolume, count: 0}
      - release: attach
      - expect_allocs: {web: 1}
      - expect_calls: {rpc: ControllerPublishVolume, node: client-1, code: OK}
    """
    done, (case,) = run(tmp_path, scenario=WEB + steps)
    assert (done.returncode, case["verdict"], case["findings"]) == (3, "error", []), done.stdout
    volume = output(tmp_path, case)[-1].removeprefix("storage holds: ")
    assert case["reason"].startswith("left on the driver's storage, for you to delete: the volume mountproof-")
    assert f"(ID {volume})" in done.stdout
    assert "DeleteVolume failed with INTERNAL" in done.stdout


def test_an_interruption_deletes_volumes_and_snapshots_and_blames_nomad_for_nothing(tmp_path):
    set_up(tmp_path)
    steps = "steps: [run: web, snapshot: data, {expect_allocs: {web: 1}, throughout: 10m}]\n"
    (tmp_path / "mine.yaml").write_text(WEB + steps)
    history = tmp_path / "out/mine/1.11.3/history.jsonl"
    with subprocess.Popen([*COMMAND, "mine.yaml", "--nomad", "1.11.3"], cwd=tmp_path) as process:
        try:
            until(lambda: history.exists() and '"planned":{"number":3' in history.read_text(), "the last step", 120)
        finally:
            process.send_signal(signal.SIGINT)
    (case,) = cases(tmp_path)
    assert (process.returncode, case["reason"], case["findings"]) == (130, "interrupted", [])
    *_, released, deleted = [line for line in output(tmp_path, case) if line.startswith("storage holds:")]
    assert "default-data" in released
    assert deleted == "storage holds:"


def test_a_driver_that_never_opens_its_socket_is_an_error_with_its_output(tmp_path):
    set_up(tmp_path, command=["sh", "-c", "echo waiting for a licence; exec sleep 600"])
    done, (case,) = run(tmp_path, scenario="plugin: {health_timeout: 2s}\nsteps: [gc: force]\n")
    assert (done.returncode, case["verdict"]) == (3, "error")
    assert "the plugin never opened its socket" in done.stdout
    assert "waiting for a licence" in done.stdout


class Greeter(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"hello " + self.rfile.read())


CALLER = """
import socket, sys
for route in sys.argv[1:]:
    try:
        with socket.create_connection(route.split(":"), 20) as storage:
            storage.sendall(b"driver")
            storage.shutdown(socket.SHUT_WR)
            print(storage.makefile().read())
    except ConnectionRefusedError:
        print("refused")
"""


@pytest.fixture
def storages():
    servers = [socketserver.TCPServer(("127.0.0.1", 0), Greeter) for _ in range(2)]
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    yield [f"127.0.0.1:{server.server_address[1]}" for server in servers]
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(("routes", "heard"), [(0, ["refused", "refused"]), (1, ["hello driver", "refused"])])
def test_only_a_route_that_was_asked_for_is_open_and_a_missing_capability_is_unsupported(
    tmp_path, storages, routes, heard
):
    (tmp_path / "caller.py").write_text(CALLER)
    first = f"{paths.PYTHON} {tmp_path}/caller.py {' '.join(storages)}; echo '{{\"capabilities\": []}}' > plugin.json"
    set_up(tmp_path, first, routes=storages[:routes], files=["caller.py"])
    _, (case,) = run(tmp_path, scenario=WEB + "steps: [snapshot: data]\n")
    assert output(tmp_path, case)[:2] == heard
    assert (case["verdict"], case["reason"]) == (
        "unsupported",
        "not for this driver: it needs the capability snapshots, which the driver lacks",
    )
