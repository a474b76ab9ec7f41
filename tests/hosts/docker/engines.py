"""A real Docker engine for the tests."""

import json
import os
import shutil
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import docker
import pytest

from mountproof.errors import BadInput
from mountproof.hosts import paths
from mountproof.hosts.docker.engine import Engine
from mountproof.hosts.docker.image import archive
from mountproof.hosts.inside.scratch import PREFIX
from mountproof.hosts.interface import Host, HostSpec
from mountproof.hosts.namespaces.backend import NamespacesBackend, why_unavailable
from mountproof.hosts.namespaces.network import SCRATCH
from tests.hosts.waiting import until

GROUP = 64242
"""This group, which has no members, owns the socket of the tests' own engine."""


@dataclass(frozen=True)
class RealEngine:
    address: str
    host: Host | None = None
    """The host that the engine runs in, if it is the tests' own."""

    def api(self):
        return closing(docker.APIClient(self.address, version="auto"))

    def resources(self, label=None):
        """List the engine's containers, volumes and networks, except the networks that every engine has."""
        filters = {"label": label} if label else None
        with self.api() as api:
            return sorted(
                [
                    *(each["Id"] for each in api.containers(all=True, filters=filters)),
                    *(each["Name"] for each in api.volumes(filters=filters)["Volumes"] or ()),
                    *{each["Name"] for each in api.networks(filters=filters)} - {"none", "host", "bridge"},
                ]
            )


def skip_or_fail(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def docker_26():
    """Return the folder into which `make test` has unpacked Docker 26."""
    folder = Path(__file__).resolve().parents[3] / ".venv/docker-26"
    if not (folder / "dockerd").exists():
        skip_or_fail("this needs Docker 26, which tests/unpack-docker-26 gets on Debian")
    return str(folder.resolve())


def why_no_own_engine():
    if not shutil.which("dockerd", path=paths.PATH):
        return "an engine of the tests' own needs dockerd"
    return why_unavailable()


@contextmanager
def own_engine(version="usual"):
    """Start an engine in a host of the namespaces backend. With the version "26", it is the one in `docker_26()`.

    The engine has no image and no route out, shares no folder with us, and ends even if this process is killed. Its
    socket is in the cluster's folder, which only root may enter, so a user in `GROUP` also needs CAP_DAC_READ_SEARCH.
    """
    if reason := why_no_own_engine():
        skip_or_fail(reason)
    with closing(NamespacesBackend(print)) as backend:
        lent = (docker_26(),) if version == "26" else ()
        host = backend.start([HostSpec("engine", "client", engine=True, bind_mounts=lent)], []).hosts["engine"]
        log, name = f"{paths.DISK}/log", f"docker-{os.urandom(6).hex()}.sock"
        flags = ["--iptables=false", "--ip6tables=false", "--bridge=none", f"--data-root={paths.DISK}/docker"]
        argv = [f"{lent[0]}/dockerd" if lent else "dockerd", *flags, f"--host=unix://{paths.STORE}/{name}"]
        pid = host.spawn(argv, log=log, env={"PATH": ":".join([*lent, paths.PATH])})

        def listening():
            assert host.wait(pid, 0) is None, host.read(log).decode()
            return b"API listen on" in host.read(log)

        until(listening, "the engine", timeout=120)
        (socket,) = Path(SCRATCH).glob(f"{PREFIX}*/store/{name}")
        os.chown(socket, 0, GROUP)
        yield RealEngine(f"unix://{socket}", host)


@contextmanager
def any_engine(version="usual"):
    """Start an engine of our own if that is possible, and otherwise use the user's."""
    if version != "usual" or not why_no_own_engine():
        with own_engine(version) as engine:
            yield engine
        return
    try:
        engine = Engine()
    except BadInput as error:
        skip_or_fail(str(error))
    engine.api.close()
    yield RealEngine(engine.address)


@contextmanager
def base_image(engine, content, entrypoint=("/absent",)):
    """Import an image of these files. Without an entrypoint, it gets settings that the backend has to override.

    Images built on it are removed with it.
    """
    name = f"mountproof-test:{os.urandom(4).hex()}"
    with engine.api() as api, archive(content, {"/tmp": 0o1777}) as tar:
        before = set(api.images(quiet=True))
        changes = [f"ENTRYPOINT {json.dumps(entrypoint)}", f'LABEL test="{name}"']
        changes += ["USER 1000", 'CMD ["unwanted"]', "VOLUME /data"] if entrypoint == ("/absent",) else []
        api.import_image_from_data(tar.read(), *name.split(":"), changes=changes)
        try:
            yield name
        finally:
            made = [each for each in api.images(filters={"label": f"test={name}"}) if each["Id"] not in before]
            for image in sorted(made, key=lambda each: name in each["RepoTags"]):
                api.remove_image(image["Id"])
