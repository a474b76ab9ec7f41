"""The Nomad agent on one host."""

import re
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Literal

from mountproof.build import Build
from mountproof.errors import HarnessError
from mountproof.history.records import AgentChanged
from mountproof.hosts import paths
from mountproof.hosts.interface import Host
from mountproof.nomad import layout
from mountproof.nomad.licence import licence, needs_licence
from mountproof.nomad.transport import Api, Credentials
from mountproof.runner.file_follower import FileFollower
from mountproof.runner.recorder import Recorder
from mountproof.runner.waiting import wait_until
from mountproof.scenario.vocabulary import role_of

HEARTBEAT_GRACE = 30.0
"""Seconds without a heartbeat after which the servers count a client as down."""
REQUEST_TIMEOUT = 120.0
_START = 60.0
_STOP = 15.0
_STANDING = 3600.0
_MARK = "MOUNTPROOF_AGENT"
_PANIC = re.compile(r"^(?:panic: |fatal error: ).*|http: panic serving .*", re.MULTILINE)
_ROUTINE = re.compile(r"\[(TRACE|DEBUG|INFO)\]")
_MACHINE_TROUBLE = re.compile(
    r"no space left on device|out of memory|cannot allocate memory|too many open files|licen[cs]e"
    r"|error while loading shared libraries|version `\S+' not found",  # a binary built for a newer system
    re.IGNORECASE,
)


class AgentDied(Exception):
    """Recorded as a finding. The case can't go on."""


class Agent:
    def __init__(
        self, host: Host, builds: Sequence[Build], credentials: Credentials, recorder: Recorder, time_scale: float
    ) -> None:
        self.host = host
        self.name = host.name
        self.role = role_of(host.name)
        self.api = Api(host, credentials, REQUEST_TIMEOUT * time_scale)
        self.pid: int | None = None
        self._ended: Future[int] = Future()
        self._builds = builds
        self._recorder = recorder
        self._scale = time_scale
        self._log = FileFollower(layout.LOG)
        self._last_lines: deque[str] = deque(maxlen=6)

    def configure(self, files: Sequence[str]) -> None:
        """Nomad merges them in this order."""
        for index, text in enumerate(files):
            name = f"{index:02}.hcl"
            self.host.write(f"{layout.CONFIG}/{name}", text.encode())
            self._recorder.save(f"configs/{self.name}{f'.{index}' if index else ''}.hcl", text)

    def start(self, index: int) -> None:
        """Start it on a build of the plan, without waiting for it to answer."""
        build, env = self._builds[index], {_MARK: self.name}
        if self.role == "server" and needs_licence(build.version) and (text := licence()):
            self._recorder.keep_secret([text])
            env["NOMAD_LICENSE"] = text
        began = self._recorder.now()
        self.pid = self.host.spawn(
            [paths.nomad(build.sha256), "agent", "-config", layout.CONFIG], log=layout.LOG, env=env
        )
        self._ended = _exit_status(self.host, self.pid)
        digest = self.host.executable_sha256(self.pid)
        self._recorder.record(AgentChanged(time=began, node=self.name, event="started", build=index, sha256=digest))

    def wait_for(self, what: str, condition: Callable[[], object]) -> None:
        def alive_and_met() -> object:
            self.check_alive()
            return condition()

        wait_until(what, alive_and_met, _START * self._scale)

    def answers(self) -> bool:
        return self.api.get_all(["/v1/agent/health"])[0].status is not None

    def leader(self) -> str:
        """The address of the leader that this server knows of, or nothing."""
        return str(self.api.call("GET", "/v1/status/leader")).rpartition(":")[0]

    def stop(self, signal: str = "SIGTERM") -> None:
        if self.pid is None:
            return
        self.check_alive()
        self.host.signal(self.pid, signal)
        if self.host.wait(self.pid, _STOP * self._scale) is None:
            # As a service manager would: an agent that waits on a held call does not end by itself.
            self.host.signal(self.pid, "SIGKILL")
            if self.host.wait(self.pid, _STOP * self._scale) is None:
                raise HarnessError(f"the agent on {self.name} outlived SIGKILL")
        self._gone("stopped")

    def reboot(self) -> None:
        self.host.reboot()
        self._gone("rebooted")

    def check_alive(self) -> None:
        if self.pid is None or not self._ended.done():
            return
        status = self._ended.result()
        panicked = self.collect_log()
        output = " | ".join(self._last_lines)
        starting = self._recorder.judge.state.number == 0 and not panicked
        if status == -9:
            raise HarnessError(f"the agent on {self.name} was killed from outside, perhaps for lack of memory")
        if starting or _MACHINE_TROUBLE.search(output):
            raise HarnessError(f"the agent on {self.name} {'would not start' if starting else 'stopped'}: {output}")
        self._gone("died", f"status {status}" + ("" if panicked else f": {output}"))
        raise AgentDied(f"the agent on {self.name} died, so the remaining steps were not run")

    def collect_log(self) -> bool:
        """Save what is new in its log. True if that shows a panic."""
        text = self._recorder.redact(self._log.read(self.host))
        if not text:
            return False
        self._recorder.save(f"logs/{self.name}.log", text, append=True)
        lines = [line.strip()[:300] for line in text.splitlines()[-200:] if line.strip()]
        self._last_lines.extend(line for line in lines if not _ROUTINE.search(line))
        panics = _PANIC.findall(text) if "panic" in text or "fatal error" in text else []
        for panic in panics[:1]:
            if _MACHINE_TROUBLE.search(panic):
                raise HarnessError(f"the agent on {self.name} stopped: {panic}")
            self._recorder.record(
                AgentChanged(time=self._recorder.now(), node=self.name, event="panicked", detail=panic)
            )
        return bool(panics)

    def _gone(self, event: Literal["stopped", "rebooted", "died"], detail: str = "") -> None:
        self.pid = None
        self.api.disconnect()
        self.collect_log()
        self._last_lines.clear()
        self._recorder.record(AgentChanged(time=self._recorder.now(), node=self.name, event=event, detail=detail))


def _exit_status(host: Host, pid: int) -> Future[int]:
    """One standing question, in place of one at every look."""
    ended: Future[int] = Future()

    def watch() -> None:
        try:
            while (status := host.wait(pid, _STANDING)) is None:
                continue
            ended.set_result(status)
        except HarnessError as error:
            ended.set_exception(error)

    threading.Thread(target=watch, daemon=True).start()
    return ended
