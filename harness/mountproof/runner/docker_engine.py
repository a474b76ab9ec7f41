"""The Docker engine inside a client's host, for Nomad's docker task driver. The machine's own is never used."""

import logging
import os

from mountproof.errors import HarnessError, Unsupported
from mountproof.hosts import paths
from mountproof.hosts.inner_engine import ask_engine, run_privileged
from mountproof.hosts.interface import Host
from mountproof.nomad import layout
from mountproof.runner.waiting import wait_until
from mountproof.scenario.model import Scenario
from mountproof.scenario.vocabulary import role_of

FOLDER_VARIABLE = "MOUNTPROOF_DOCKER_ENGINE"
_LOG = f"{paths.DISK}/engine.log"
_SETTINGS = f"{paths.DISK}/engine.json"
_START_TIMEOUT = 60.0

_FLAGS = (
    f"--host=unix://{paths.ENGINE_SOCKET}",
    f"--config-file={_SETTINGS}",
    f"--data-root={paths.DISK}/engine",
    f"--exec-root={paths.ROOT}/engine",
    f"--pidfile={paths.ROOT}/engine.pid",
    "--exec-opt=native.cgroupdriver=cgroupfs",
    "--log-level=warn",
    # Tasks get no network, so the engine has no reason to touch the host's.
    "--bridge=none",
    "--iptables=false",
    "--ip6tables=false",
    "--ip-forward=false",
    "--ip-masq=false",
)


def needs_engine(scenario: Scenario, node: str) -> bool:
    is_used = scenario.plugin.in_docker or any(scenario.driver_of(job) == "docker" for job in scenario.jobs)
    return role_of(node) == "client" and is_used


def engine_folder(scenario: Scenario, node: str) -> tuple[str, ...]:
    """Return the folder with the engine's programs, if the user has named one and this node needs it."""
    folder = os.environ.get(FOLDER_VARIABLE)
    return (os.path.abspath(folder),) if folder and needs_engine(scenario, node) else ()  # noqa: PTH100


def start_engine(host: Host, scenario: Scenario, time_scale: float, log: logging.Logger) -> None:
    """Start the engine, and wait until it has the tasks' image. It outlives the agent, and ends with its host."""
    env, timeout = {"PATH": ":".join([*engine_folder(scenario, host.name), paths.PATH])}, _START_TIMEOUT * time_scale
    found = host.run(["sh", "-c", "command -v dockerd"], env=env)
    if found.status != 0:
        raise Unsupported(
            f"the docker task driver needs a Docker engine on the clients, and {host.name} has no dockerd. "
            "Install one on the machine or, with --backend docker, name an --image that has one"
        )
    host.write(_SETTINGS, b"{}")  # This keeps out any daemon.json that the user's image has.
    logged = len(host.read(_LOG))
    pid = host.spawn([found.stdout.strip(), *_FLAGS], log=_LOG, env=env)
    log.info("started a Docker engine on %s as pid %d", host.name, pid)

    def has_image() -> bool:
        if host.wait(pid, 0) is not None:
            last_lines = host.read(_LOG, offset=logged).decode(errors="replace").splitlines()[-3:]
            raise HarnessError(f"the Docker engine on {host.name} would not start: {' | '.join(last_lines)}")
        result = ask_engine(host, "task-image", layout.TASK_IMAGE, timeout=timeout)
        if result.status not in (0, os.EX_TEMPFAIL):
            cause = result.stderr.strip() or "it did not answer in time"
            raise HarnessError(f"the Docker engine on {host.name} did not take the tasks' image: {cause}")
        return result.status == 0

    wait_until(f"the Docker engine on {host.name}", has_image, timeout, log)
    if scenario.plugin.in_docker and not logged and host.name == "client-1":
        trial = run_privileged(host, layout.TASK_IMAGE, ["/bin/sh", "-c", ":"], {}, (), timeout)
        if trial.status != 0:
            raise Unsupported(
                f"the Docker engine on {host.name} refuses a privileged container: {trial.stderr.strip()[-300:]}. "
                "Where root lacks a capability, that takes a newer engine than Docker 20.10, whose folder "
                f"{FOLDER_VARIABLE} can name. The hosts of --backend docker are not privileged, so use another backend"
            )
