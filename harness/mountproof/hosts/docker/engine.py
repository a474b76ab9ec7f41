"""The connection to a Docker engine, and its failures in words that a person can act on."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import docker
from docker.errors import APIError, DockerException
from docker.models.containers import Container
from docker.utils import kwargs_from_env
from paramiko import SSHException
from requests import RequestException
from testcontainers.core.docker_client import DockerClient

from mountproof.architectures import ARCHITECTURES, UNAME_CHOICES, from_uname
from mountproof.errors import BadInput, HarnessError
from mountproof.hosts.docker.address import find_engine
from mountproof.hosts.interface import HostLost
from mountproof.hosts.link import TIMEOUT

_OLDEST_API = (1, 41)
"""The API of Docker 20.10, which is the first version to give a container a cgroup namespace."""

_CONNECT_TIMEOUT = 20


class _Testcontainers(DockerClient):
    """The client of testcontainers, on a connection that is already open.

    Its own constructor would choose an engine again, overwrite DOCKER_HOST, and log in to any registry that
    DOCKER_AUTH_CONFIG names. `DockerContainer` and `Network` run that constructor, so they are not used either.
    """

    def __init__(self, client: docker.DockerClient) -> None:
        self.client = client


class Engine:
    def __init__(self) -> None:
        """Connect to the user's engine. Raises `BadInput` if there is none, or if it can't run a Nomad client."""
        self.address, context_tls = find_engine()
        try:
            settings = kwargs_from_env(environment={**os.environ, "DOCKER_HOST": self.address})
            if context_tls:
                settings["tls"] = context_tls
            client = docker.DockerClient(timeout=_CONNECT_TIMEOUT, **settings)
            self.api, self.images = client.api, client.images
            self.info: dict[str, Any] = self.api.info()
        except (DockerException, SSHException, OSError, ValueError) as error:
            raise BadInput(_unreachable(self.address, error)) from error
        self.api.timeout = int(TIMEOUT)
        if problem := why_unsupported(self.info, self.api.api_version):
            self.api.close()
            raise BadInput(f"the Docker engine at {self.address} {problem}")
        self.architecture = from_uname(self.info["Architecture"])
        self.testcontainers: DockerClient = _Testcontainers(client)

    def create_container(self, image: str, *, network: str, labels: Mapping[str, str], **options: Any) -> Container:
        """Create a container that removes itself when it ends. `options` are those of the SDK's `containers.run`."""
        self.images.get(image)  # This raises for a missing image, which testcontainers would pull.
        return self.testcontainers.create(
            image,
            network=network,
            labels=dict(labels),
            auto_remove=True,
            userns_mode="host",
            use_config_proxy=False,
            **options,
        )

    @contextmanager
    def errors_while_asked_to(self, action: str) -> Iterator[None]:
        """Turn the errors of the SDK into a `HarnessError` that names the action."""
        try:
            yield
        except APIError as error:
            raise HarnessError(f"the Docker engine could not {action}: {error.explanation or error}") from error
        except (DockerException, RequestException, SSHException) as error:
            raise HostLost(
                f"the Docker engine at {self.address} did not answer when asked to {action} ({_cause(error)}). "
                "Start it again, then run `mountproof clean`"
            ) from error


def why_unsupported(info: dict[str, Any], api_version: str) -> str | None:
    """Given an engine's answer to `docker info`, say why it can't be used and what to do, or return None."""
    options = ",".join(info.get("SecurityOptions") or ()).split(",")
    if info.get("OSType") != "linux":
        return f"runs {info.get('OSType')} containers. Switch it to Linux containers"
    if "name=rootless" in options:
        return (
            "is rootless, and a Nomad client needs real root for its cgroups and mounts. "
            "Point DOCKER_HOST at an engine that runs as root"
        )
    if tuple(map(int, api_version.split("."))) < _OLDEST_API:
        return f"is version {info.get('ServerVersion')}. Upgrade it to 20.10 or later"
    if from_uname(info.get("Architecture", "")) not in ARCHITECTURES:
        return f"runs on {info.get('Architecture')}. Point DOCKER_HOST at one on {UNAME_CHOICES}"
    return None


def _unreachable(address: str, error: BaseException) -> str:
    if isinstance(_origin(error), PermissionError):
        return (
            f"you have no permission on the Docker socket {address}. "
            'Join its group (`sudo usermod -aG docker "$USER"`) and log in again'
        )
    return f"no Docker engine answers at {address} ({_cause(error)}). Start one, or point DOCKER_HOST at one"


def _origin(error: BaseException) -> BaseException:
    """Find the system's own error, which the SDK, requests and urllib3 have each wrapped."""
    while (earlier := error.__cause__ or error.__context__) and not getattr(error, "strerror", None):
        error = earlier
    return error


def _cause(error: BaseException) -> str:
    origin = _origin(error)
    return getattr(origin, "strerror", None) or str(origin)
