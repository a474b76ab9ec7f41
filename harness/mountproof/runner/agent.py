"""The Nomad agent on one host."""

import re
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Literal

from mountproof.build import Build
from mountproof.errors import HarnessError
from mountproof.history.records import AgentChanged, Logged
from mountproof.hosts import paths
from mountproof.hosts.interface import Host
from mountproof.nomad import layout
from mountproof.nomad.client import NomadClient
from mountproof.nomad.licence import licence, needs_licence
from mountproof.nomad.transport import Credentials, Transport
from mountproof.runner.file_follower import FileFollower
from mountproof.runner.options import RunOptions
from mountproof.runner.recorder import Recorder
from mountproof.runner.waiting import wait_until
from mountproof.scenario.vocabulary import role_of

HEARTBEAT_GRACE = 30.0
"""Seconds without a heartbeat after which the servers count a client as down."""
REQUEST_TIMEOUT = 120.0
_START_TIMEOUT = 60.0
_STOP_TIMEOUT = 15.0
_LONG_POLL = 3600.0
AGENT_VARIABLE = "MOUNTPROOF_AGENT"
"""Set in the environment of each agent, so that its process can be found."""
_LAZY_COLLECTOR = {"GOGC": "400"}
"""An agent and each executor that it starts have small heaps, and Go would otherwise collect them again and again."""
_PANIC = re.compile(r"^(?:panic: |fatal error: ).*|http: panic serving .*|processing eval panicked .*", re.MULTILINE)
_PANICKED_IN = re.compile(r"\bpanic\(.*?github\.com/hashicorp/nomad/\S*?(\w+)\((?!\*)", re.DOTALL)
_WARNING = re.compile(r"\[(?:WARN|ERROR)\].*")
_MOST_WARNINGS = 10
_PEER_CHANGED = re.compile(r"\[INFO\].* serf: EventMemberUpdate: .*")
_TIMESTAMP = re.compile(r"^\s*\d{4}-\S+ ")
_ROUTINE = re.compile(r"\[(TRACE|DEBUG|INFO)\]")
_MACHINE_ERROR = re.compile(
    r"no space left on device|out of memory|cannot allocate memory|too many open files|licen[cs]e"
    r"|error while loading shared libraries|version `\S+' not found",  # a binary built for a newer system
    re.IGNORECASE,
)


class AgentDied(Exception):
    """An agent ended by itself. That has been recorded as a finding, and the case can't go on."""


class Agent:
    def __init__(
        self, host: Host, builds: Sequence[Build], credentials: Credentials, recorder: Recorder, options: RunOptions
    ) -> None:
        self.host = host
        self.name = host.name
        self.role = role_of(host.name)
        self.nomad = NomadClient(Transport(host, credentials, REQUEST_TIMEOUT * options.time_scale), recorder.log)
        self.pid: int | None = None
        self.logs_info = False
        """Whether the log has had a line of the level INFO, which the user's configuration may turn off."""
        self.restored_snapshot = False
        """Whether the log says that the agent restored a Raft snapshot since it last started."""
        self._ended: Future[int] = Future()
        self._builds = builds
        self._recorder = recorder
        self._time_scale = options.time_scale
        self._environment = options.nomad_environment | _LAZY_COLLECTOR | {AGENT_VARIABLE: self.name}
        self._agent_log = FileFollower(layout.LOG)
        self._saved_log = f"logs/{self.name}.log"
        self._last_lines: deque[str] = deque(maxlen=6)
        self._recorded: set[tuple[int, str]] = set()

    def configure(self, files: Sequence[str]) -> None:
        """Write the agent's configuration files, which Nomad merges in this order."""
        for index, text in enumerate(files):
            name = f"{index:02}.hcl"
            self.host.write(f"{layout.CONFIG}/{name}", text.encode())
            self._recorder.save(f"configs/{self.name}{f'.{index}' if index else ''}.hcl", text)

    def start(self, index: int) -> None:
        """Start the agent on the plan's build with this index, without waiting for it to answer."""
        build, env = self._builds[index], dict(self._environment)
        if self.role == "server" and needs_licence(build.version) and (text := licence()):
            self._recorder.keep_secret([text])
            env["NOMAD_LICENSE"] = text
        began, self.restored_snapshot = self._recorder.now(), False
        self.pid = self.host.spawn(
            [paths.nomad(build.sha256), "agent", "-config", layout.CONFIG], log=layout.LOG, env=env
        )
        self._recorder.log.info(
            "started Nomad %s (%.12s) on %s as pid %d", build.version, build.sha256, self.name, self.pid
        )
        self._ended = _exit_status(self.host, self.pid)
        digest = self.host.executable_sha256(self.pid)
        self._recorder.record(AgentChanged(time=began, node=self.name, event="started", build=index, sha256=digest))

    def wait_for(self, what: str, condition: Callable[[], object]) -> None:
        def alive_and_met() -> object:
            self.check_alive()
            return condition()

        wait_until(what, alive_and_met, _START_TIMEOUT * self._time_scale, self._recorder.log)

    def stop(self, signal: str = "SIGTERM") -> None:
        if self.pid is None:
            return
        self.check_alive()
        self._send(self.pid, signal)
        if self.host.wait(self.pid, _STOP_TIMEOUT * self._time_scale) is None:
            # An agent that waits on a held call does not end by itself, so it is killed as a service manager would.
            self._send(self.pid, "SIGKILL")
            if self.host.wait(self.pid, _STOP_TIMEOUT * self._time_scale) is None:
                raise HarnessError(f"the agent on {self.name} outlived SIGKILL")
        self._record_end("stopped")

    def reboot(self) -> None:
        self._recorder.log.info("rebooting %s", self.name)
        self.host.reboot()
        self._record_end("rebooted")

    def check_alive(self) -> None:
        if self.pid is None or not self._ended.done():
            return
        status = self._ended.result()
        panicked = self.collect_log()
        output = " | ".join(self._last_lines)
        starting = self._recorder.judge.state.number == 0 and not panicked
        if status == -9:
            raise HarnessError(f"the agent on {self.name} was killed from outside, perhaps for lack of memory")
        if starting or _MACHINE_ERROR.search(output):
            raise HarnessError(f"the agent on {self.name} {'would not start' if starting else 'stopped'}: {output}")
        self._record_end("died", f"status {status}" + ("" if panicked else f": {output}"))
        raise AgentDied(f"the agent on {self.name} died, so the remaining steps were not run")

    def collect_log(self) -> bool:
        """Save the new lines of the agent's log, and return whether they show a panic."""
        raw = self._agent_log.read(self.host)
        if not raw:
            return False
        self.logs_info |= "[INFO]" in raw
        self.restored_snapshot |= "raft: restored from snapshot" in raw
        text = self._recorder.redact(raw)
        self._record_lines(raw)
        self._recorder.save(self._saved_log, text, append=True)
        lines = [line.strip()[:300] for line in text.splitlines()[-200:] if line.strip()]
        self._last_lines.extend(line for line in lines if not _ROUTINE.search(line))
        panics = _PANIC.findall(text) if "panic" in text or "fatal error" in text else []
        for panic in panics[:1]:
            if _MACHINE_ERROR.search(panic):
                raise HarnessError(f"the agent on {self.name} stopped: {panic}")
            place = _PANICKED_IN.search(text, text.index(panic))
            detail = panic + (f" (in {place[1]})" if place else "")
            self._recorder.record(
                AgentChanged(time=self._recorder.now(), node=self.name, event="panicked", detail=detail)
            )
        return bool(panics)

    def log_so_far(self) -> str:
        """Return all that has been collected of the agent's log, with its secrets redacted."""
        path = self._recorder.folder / self._saved_log
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def _record_lines(self, raw: str) -> None:
        """Record the lines that reveal a secret, the latest warnings, and what a server hears of a peer's change.

        Each is recorded once for a step and a process.
        """
        recorder = self._recorder
        lines = list(recorder.secrets.revealing_lines(raw))
        if recorder.judge.state.number:
            lines += [("", line) for line in (*_PEER_CHANGED.findall(raw), *_WARNING.findall(raw)[-_MOST_WARNINGS:])]
        for reveals, line in lines:
            text = recorder.redact(_TIMESTAMP.sub("", line))[:400]
            if (key := (recorder.judge.state.number, reveals or text)) not in self._recorded:
                self._recorded.add(key)
                recorder.record(Logged(time=recorder.now(), node=self.name, text=text, reveals=reveals))

    def _send(self, pid: int, signal: str) -> None:
        self._recorder.log.info("sending %s to the agent on %s, and waiting for it to end", signal, self.name)
        self.host.signal(pid, signal)

    def _record_end(self, event: Literal["stopped", "rebooted", "died"], detail: str = "") -> None:
        self.pid = None
        self.nomad.disconnect()
        self.collect_log()
        self._last_lines.clear()
        self._recorded.clear()
        self._recorder.record(AgentChanged(time=self._recorder.now(), node=self.name, event=event, detail=detail))


def _exit_status(host: Host, pid: int) -> Future[int]:
    """Wait for a process in the background, which saves asking the host about it at every observation."""
    ended: Future[int] = Future()

    def watch() -> None:
        try:
            while (status := host.wait(pid, _LONG_POLL)) is None:
                continue
            ended.set_result(status)
        except HarnessError as error:
            ended.set_exception(error)

    threading.Thread(target=watch, daemon=True).start()
    return ended
