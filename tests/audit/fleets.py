"""A cluster that a test has started, reached from outside as an operator reaches a real one."""

import json
import os
import re
import shlex
import shutil
import socketserver
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.hosts.ssh.servers import Machine, new_key
from tests.live.conftest import User

READ_ONLY = 'namespace "%s" { policy = "read" }\nnode { policy = "read" }\nplugin { policy = "read" }\n'


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
    with server:
        yield server.server_address[1]
        server.shutdown()


class Fleet:
    def __init__(self, user, stack):
        self.user, self.folder, self._stack = user, user.folder, stack
        self.env = dict(re.findall(r"export (\w+)=(.*);", user("env")))
        self.requests = []
        """The method, the path and the answer of each request of an audit."""
        self.address = f"http://127.0.0.1:{stack.enter_context(serving(self._witness()))}"
        self._pids = {}

    def api(self, path, body=None, method=None, token=None):
        headers = {"X-Nomad-Token": self.env.get("NOMAD_TOKEN", "") if token is None else token}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.env["NOMAD_ADDR"] + path, data, headers, method=method)
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as error:
            return error

    def get(self, path):
        with self.api(path) as answer:
            return json.load(answer)

    def _witness(self):
        fleet = self

        class Handler(BaseHTTPRequestHandler):
            def __getattr__(self, name):
                if name.startswith("do_"):
                    return self.forward
                raise AttributeError(name)

            def forward(self):
                with fleet.api(self.path, token=self.headers.get("X-Nomad-Token", "")) as answer:
                    body = answer.read()
                fleet.requests.append((self.command, self.path, body))
                self.send_response(answer.status)
                self.send_header("X-Nomad-NextToken", answer.headers.get("X-Nomad-NextToken", ""))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        return ThreadingHTTPServer(("127.0.0.1", 0), Handler)

    def token(self, policy):
        name = f"policy-{abs(hash(policy))}"
        self.api(f"/v1/acl/policy/{name}", {"Name": name, "Rules": policy}).close()
        with self.api("/v1/acl/token", {"Type": "client", "Policies": [name]}) as answer:
            return json.load(answer)["SecretID"]

    def running(self, job):
        time.sleep(0.1)  # Tests poll this.
        allocs = self.get("/v1/allocations?namespace=*")
        return [each for each in allocs if each["JobID"] == job and each["ClientStatus"] == "running"]

    def entering(self, node):
        """The command that runs a program on the node's host."""
        if node not in self._pids:
            namespace = self.user("shell", node, "--", "readlink", "/proc/self/ns/mnt").strip()
            for link in Path("/proc").glob("[0-9]*/ns/mnt"):
                with suppress(OSError):
                    is_init = re.search(r"(?m)^NSpid:.*\t1$", (link.parents[1] / "status").read_text())
                    if is_init and str(link.readlink()) == namespace:
                        self._pids[node] = link.parts[2]
        return [shutil.which("nsenter"), "--target", self._pids[node], "--mount", "--pid", "--uts", "--root", "--wd"]

    def shell(self, node, script):
        return subprocess.run(
            [*self.entering(node), "sh", "-ec", script], check=True, capture_output=True, text=True
        ).stdout

    def as_if_on(self, node):
        """The variables with which `--here` reads that node. Its host has no mountproof, so only `sh` runs there."""
        wrapper = self.folder / f"on-{node}/sh"
        wrapper.parent.mkdir(exist_ok=True)
        wrapper.write_text(f'#!/bin/sh\nPATH=/usr/bin:/bin exec {shlex.join(self.entering(node))} /bin/sh "$@"\n')
        wrapper.chmod(0o755)
        return {"PATH": f"{wrapper.parent}:{os.environ['PATH']}"}

    def with_sshd(self, *nodes):
        """Give each node a real sshd, and return the variables of a user whose ~/.ssh/config knows them by name."""
        home = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="mountproof-sshd-", dir="/tmp")))
        (home / ".ssh").mkdir()
        public, config, known = new_key(home / ".ssh/id_ed25519"), "", ""
        for node in nodes:
            machine = Machine(home / node, public)
            with (machine.folder / "sshd_config").open("a") as file:
                file.write(f'ForceCommand exec {shlex.join(self.entering(node))} sh -c "$SSH_ORIGINAL_COMMAND"\n')
            port = self._stack.enter_context(serving(_sshd(machine.folder)))
            config += f"Host {node}\n  HostName 127.0.0.1\n  Port {port}\n  User root\n"
            known += f"[127.0.0.1]:{port} {machine.host_keys['ed25519']}\n"
        (home / ".ssh/config").write_text(config)
        (home / ".ssh/known_hosts").write_text(known)
        return {"HOME": str(home), "SSH_AUTH_SOCK": ""}

    def audit(self, *arguments, status, env=None, out="audit"):
        """Return what it printed, and its audit.json."""
        own = self.env | {"NOMAD_ADDR": self.address} | (env or {})
        argv = self.user.argv("audit", *arguments, "--out", out)
        done = subprocess.run(argv, cwd=self.folder, env=os.environ | own, capture_output=True, text=True, timeout=300)
        assert status in (None, done.returncode), done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        saved = self.folder / out / "audit.json"
        return done.stdout + done.stderr, json.loads(saved.read_text()) if saved.exists() else None


_SSHD = """
for each in passwd shadow group; do mount --bind "$0/etc/$each" /etc/$each; done
mount -t tmpfs -o mode=755 tmpfs /run; mkdir /run/sshd /run/home; mount --bind "$0/home" /run/home
exec /usr/sbin/sshd -i -f "$0/sshd_config" -E "$0/sshd.log"
"""


def _sshd(folder):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            argv = ["unshare", "--mount", "sh", "-ec", _SSHD, folder]
            subprocess.run(argv, stdin=self.request, stdout=self.request, env={"PATH": "/usr/bin:/bin"})

    return socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)


@contextmanager
def fleet_of(folder, scenario, *flags):
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary, ExitStack() as stack:  # short enough for a socket
        user = User(folder, temporary)
        (folder / "fleet.yaml").write_text(scenario)
        user("up", "fleet.yaml", *flags, "--out", "up", "--backend", "namespaces", "--source", "conda-forge")
        stack.callback(user, "down", status=None)
        yield Fleet(user, stack)


def found(audit):
    return sorted(
        (f"{each['check']}/{each['rule']}", each["subject"], each["node"], each["bug"]) for each in audit["findings"]
    )
