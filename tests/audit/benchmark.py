"""Times `audit` on 100 and on 1,000 clients, with ten allocations each: python -m tests.audit.benchmark

One real client's answers and mount tables are recorded, and then served under as many names as are wanted. Each
allocation has its own job and volume, and each client a leaked mount, so the audit takes every look and has a finding
for each client. SSH logins are left out, since each costs the same.
"""

import json
import re
import sys
import tempfile
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

SIZES, TARGET = (100, 1000), 12
NUMBER = "NNNN"
UUID = re.compile(r"\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{8})[0-9a-f]{4}\b")
LISTS = ("/v1/nodes", "/v1/allocations", "/v1/volumes")


def template(text):
    return UUID.sub(rf"\1{NUMBER}", text).replace("client-1", f"client-{NUMBER}")


def record(folder):
    from mountproof.audit.machines import SCRIPT
    from mountproof.nomad import layout
    from tests.audit.fleets import fleet_of

    names = [f"{letter}-{NUMBER}" for letter in "abcdefghi"]  # The plugin's allocation is the tenth.
    scenario = {
        "volumes": {name: {} for name in names},
        "jobs": {name: {"volumes": [name]} for name in names},
        "steps": [{"run": name} for name in names],
    }
    with fleet_of(folder, json.dumps(scenario), "--nomad", "1.11.3") as fleet:
        left = f"per-alloc/00000000-0000-0000-0000-000000000000/{names[0]}/rw-file-system-single-node-writer"
        fleet.shell(
            "client-1", f"cd {layout.plugin_folder('monolith')}; mkdir -p {left}; mount --bind staging/*/a-*/* {left}"
        )
        fleet.audit("--here", "client-1", "--grace", "1s", status=1, env=fleet.as_if_on("client-1"))
        (folder / "tables").write_text(template(fleet.shell("client-1", f"set +e; {SCRIPT}")))
        return {template(path): template(body.decode()) for _, path, body in fleet.requests}


def server_of(answers, clients):
    @cache
    def items(path):
        stubs = list(map(json.dumps, json.loads(answers[path]) or ()))
        return [each.replace(NUMBER, f"{number:04}") for number in range(clients) for each in stubs]

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

        def handle(self):
            with lock:
                server.open += 1
                server.most = max(server.most, server.open)
            super().handle()
            with lock:
                server.open -= 1

        def do_GET(self):
            path, following = re.sub(r"&next_token=\d+", "", self.path), ""
            if urlsplit(path).path in LISTS:
                query = parse_qs(urlsplit(self.path).query)
                start = int(query.get("next_token", [0])[0])
                end = start + int(query["per_page"][0])
                body, following = f"[{','.join(items(path)[start:end])}]", str(end) * (end < len(items(path)))
            elif path in answers:
                body = answers[path]
            else:
                number = re.search(r"(\d{4})\?", path)[1]
                body = answers[path.replace(f"{number}?", f"{NUMBER}?")].replace(NUMBER, number)
            self.send_response(200)
            self.send_header("X-Nomad-NextToken", following)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    server, lock = ThreadingHTTPServer(("127.0.0.1", 0), Handler), threading.Lock()
    server.open = server.most = 0
    return server


def audit(folder, address):
    """The real command, but that a login gives the recorded tables."""
    import os

    from mountproof import cli
    from mountproof.audit import machines, targets

    tables, logins = (folder / "tables").read_text(), threading.BoundedSemaphore(16)

    def log_in(name):
        assert logins.acquire(blocking=False), "more than 16 logins at once"
        time.sleep(0.001)
        logins.release()
        return machines.parse_tables(tables.replace(NUMBER, name.removeprefix("client-")).encode())

    targets._log_in, os.environ["NOMAD_ADDR"] = log_in, address
    arguments = ["audit", "--ssh", "{name}", "--grace", "1s", "--to", "2.0.5", "--out", str(folder / "out")]
    assert cli.cli.main(arguments, standalone_mode=False) == 1


def main():
    from tests.audit.fleets import serving
    from tools.benchmark.commands import costs

    with tempfile.TemporaryDirectory() as name:
        folder, measured = Path(name), []
        answers = record(folder)
        for clients in SIZES:
            with serving(server := server_of(answers, clients)) as port:
                argv = [sys.executable, "-m", __spec__.name, name, f"http://127.0.0.1:{port}"]
                measured.append(cost := costs({"audit": argv}, rounds=1)["audit"])
            result = json.loads((folder / "out/audit.json").read_text())
            assert (len(result["findings"]), len(result["read"]), result["allocations"]) == (
                clients,
                clients,
                10 * clients,
            )
            print(
                f"{clients} clients: {cost.seconds:.1f} s, {cost.cpu:.1f} s of CPU time, {cost.memory:.0f} MB, "
                f"at most {server.most} connections to Nomad"
            )
        ratios = {key: getattr(measured[1], key) / getattr(measured[0], key) for key in ("seconds", "cpu", "memory")}
        print(", ".join(f"{key} x {ratio:.1f}" for key, ratio in ratios.items()), f"(the target is {TARGET})")


if __name__ == "__main__":
    audit(Path(sys.argv[1]), sys.argv[2]) if sys.argv[1:] else main()
