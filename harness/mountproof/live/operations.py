"""The operations that commands can ask of a cluster that is up. Each takes and returns JSON."""

import contextlib
import socket
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mountproof.build import Build
from mountproof.checks.finding import Finding
from mountproof.errors import BadInput, HarnessError
from mountproof.live.commands import Commands
from mountproof.live.forward import Forward, can_tell_owners
from mountproof.live.replay import Replay
from mountproof.nomad import layout
from mountproof.nomad.transport import HTTP_PORT
from mountproof.releases.snapshots import snapshot
from mountproof.report.tree import format_rows, heading, path_marks, tree_rows
from mountproof.results.verdict import conclude
from mountproof.runner.paused_case import PausedCase

NAMES = ("describe", "tree", "logs", "run", "terminal", "upgrade", "check", "env")
_DAY = 24 * 3600
# A shell that runs a script drops any PS1 that it is given, so this one sets it.
_SHELL = 'cd "$0" 2>/dev/null; export PS1="$1"; command -v bash >/dev/null && exec bash --norc; exec sh'


class Operations:
    def __init__(self, paused: PausedCase) -> None:
        self._paused = paused
        self._cluster = paused.cluster
        self._plugin_type = self._cluster.scenario.plugin.types[-1]
        self._authority = self._cluster.recorder.folder.absolute() / "ca.pem"
        self._forward: Forward | None = None
        self._opening = threading.Lock()
        self._commands = Commands(paused)
        self._replay = Replay(paused, self._commands)

    def describe(self, node: str | None = None) -> dict[str, Any]:
        """Describe the cluster. If `node` is given, raise `BadInput` unless the cluster has such a node."""
        if node is not None:
            self._paused.agent(node)
        server = self._server()
        return {
            "architecture": self._paused.architecture,
            "server": server,
            "binary": str(self._paused.build_of(server).path.absolute()),
        }

    def versions(self) -> str:
        return ", ".join(f"{node} {self._paused.build_of(node).version}" for node in self._cluster.agents)

    def tree(self, nodes: Sequence[str] = ()) -> list[str]:
        for node in nodes:
            if message := self._cluster.scenario.why_undefined("client", node):
                raise BadInput(message)
        problems, lines = self._paused.current_violations(), []
        for node in nodes or self._cluster.scenario.cluster.names("client"):
            marks = path_marks(problems, node)
            lines += ["", "  ".join([node, self._paused.build_of(node).version, *heading(self._cluster.state.plan)])]
            lines += format_rows(tree_rows(self._cluster.state.now, node, marks))
            lines += [f"✗ {each.message}" for each in problems if each.node == node and not each.path]
        lines += [f"✗ {each.message}" for each in problems if each.node is None]
        return lines[1:]

    def logs(self, offsets: dict[str, int]) -> dict[str, tuple[str, int]]:
        """Return each log's whole lines from its offset on, and its next offset. By default, read every agent's."""
        found = {}
        for name, offset in (offsets or dict.fromkeys(self._cluster.agents, 0)).items():
            if name == "plugin":
                data = self._cluster.store.read(layout.JOURNAL, offset=offset)
            else:
                data = self._paused.agent(name).host.read(layout.LOG, offset=offset)
            data = data[: data.rfind(b"\n") + 1]
            found[name] = self._cluster.recorder.redact(data.decode(errors="replace")), offset + len(data)
        return found

    def run(self, node: str, argv: list[str], stdin: str) -> dict[str, Any]:
        ended = self._commands.shell(self._paused.agent(node).name, argv, stdin)
        done = self._cluster.run_on(node, argv, stdin, _DAY)
        if done.status is None:
            raise HarnessError(f"{argv[0]} did not end within a day")
        ended(done.status)
        return {"status": done.status, "stdout": done.stdout, "stderr": done.stderr}

    def terminal(self, node: str, env: dict[str, str], rows: int, columns: int) -> socket.socket:
        host = self._paused.agent(node).host
        self._commands.unrecorded[f"what was typed into the shell on {node}"] = None
        return host.terminal(
            ["sh", "-c", _SHELL, layout.plugin_folder(self._plugin_type), rf"{node}:\W# "],
            env={**self._cluster.environment(node), **env},
            rows=rows,
            columns=columns,
        )

    def upgrade(self, node: str, build: dict[str, str]) -> dict[str, Any]:
        path = Path(build["path"])
        if build["source"] == "path":
            path, _ = snapshot(path)  # It is kept only while a process holds it, and the caller will soon end.
        chosen = Build(build["version"], build["sha256"], build["source"], build["spec"], path)
        found = self._paused.upgrade(node, chosen)
        lines = [f"step {self._cluster.state.number}, upgrade {node} to {chosen.version}", *self.findings(found)]
        return self._outcome(lines, found)

    def check(self) -> dict[str, Any]:
        found, earlier = self._paused.check()
        lines = [*self.findings(found), *(f"still {line}" for line in self.findings(earlier))]
        return self._outcome([f"step {self._cluster.state.number}, settle all", *lines], [*found, *earlier])

    def _outcome(self, lines: list[str], found: Sequence[Finding]) -> dict[str, Any]:
        lines = [*lines, *([] if found else ["no finding"]), *self._replay.save()]
        return {"lines": lines, "failed": not all(map(self._bug_of, found))}

    def findings(self, findings: Sequence[Finding]) -> list[str]:
        return [
            f"{each.check}: {each.violation.message}  [{each.full_rule}"
            + (f", known: {bug}]" if (bug := self._bug_of(each)) else "]")
            for each in findings
        ]

    def env(self, user: int) -> dict[str, str]:
        """Open a port to the API for the user with this ID, and return the environment that reaches it."""
        env, authority = self._cluster.cli_environment(), self._cluster.authority
        if not can_tell_owners() and "NOMAD_TOKEN" not in env:
            raise BadInput("this system can't keep its other users from a cluster without ACLs; use `mountproof shell`")
        with self._opening:
            if self._forward is None:
                if "NOMAD_CACERT" in env:
                    self._authority.write_bytes(self._cluster.store.read(env["NOMAD_CACERT"]))
                    self._authority.chmod(0o644)
                tls = authority.server_context() if authority else None
                self._forward = Forward(self._dial, self._commands.request, tls)
            self._forward.users.add(user)
        env["NOMAD_ADDR"] = env["NOMAD_ADDR"].replace(f":{HTTP_PORT}", f":{self._forward.port}")
        return env | ({"NOMAD_CACERT": str(self._authority)} if "NOMAD_CACERT" in env else {})

    def close(self) -> None:
        if self._forward:
            self._forward.close()
            self._authority.unlink(missing_ok=True)

    def _dial(self) -> socket.socket:
        connection, tls = self._cluster.agents[self._server()].host.dial(HTTP_PORT), self._cluster.credentials.tls
        return tls.wrap_socket(connection, server_hostname="localhost") if tls else connection

    def _server(self) -> str:
        with contextlib.suppress(HarnessError):
            return self._cluster.server.name
        return "server-1"

    def _bug_of(self, finding: Finding) -> str | None:
        entry = conclude(self._cluster.recorder.judge).entry_for(finding)
        return entry.name if entry else None
