"""Starts Ryuk, the reaper of testcontainers, which removes what a killed run leaves on the engine.

Ryuk is given a filter over TCP, and removes whatever matches it soon after that connection closes. The `Reaper` class
of testcontainers would pull Ryuk's image and publish its port, through which anyone could have containers removed.
Here Ryuk has no network. A second container shares its loopback and holds the connection for as long as we live.
"""

from contextlib import suppress
from urllib.parse import urlencode

from docker.errors import NotFound
from docker.types import Mount
from testcontainers.core.config import testcontainers_config
from testcontainers.core.labels import LABEL_SESSION_ID, SESSION_ID

from mountproof.errors import HarnessError
from mountproof.hosts.docker.container import Container
from mountproof.hosts.docker.engine import Engine
from mountproof.hosts.docker.leftovers import RUN, remove_container
from mountproof.hosts.docker.network import RunResources
from mountproof.hosts.inside import command


def reaper_is_available(engine: Engine) -> bool:
    """Tell whether Ryuk's image is on the engine, and the user has not turned Ryuk off."""
    if testcontainers_config.ryuk_disabled:
        return False
    with engine.errors_while_asked_to("look for the reaper's image"), suppress(NotFound):
        engine.images.get(testcontainers_config.ryuk_image)
        return True
    return False


class Reaper:
    def __init__(self, engine: Engine, run: str, shared: RunResources) -> None:
        """Return once Ryuk has acknowledged the filter. Raises `HarnessError` if it does not."""
        self._engine = engine
        self._client: Container | None = None
        config = testcontainers_config
        with engine.errors_while_asked_to("create the reaper"):
            ryuk = engine.create_container(
                config.ryuk_image,
                name=f"{run}-reaper",
                network="none",
                labels=shared.labels,
                privileged=config.ryuk_privileged,
                environment={"RYUK_RECONNECTION_TIMEOUT": config.ryuk_reconnection_timeout},
                mounts=[Mount("/var/run/docker.sock", config.ryuk_docker_socket, type="bind")],
            )
        self._ryuk_id = str(ryuk.id)
        # Both labels must match. testcontainers leaves the session's label off Ryuk, so Ryuk does not remove itself.
        wanted = urlencode([("label", f"{LABEL_SESSION_ID}={SESSION_ID}"), ("label", f"{RUN}={run}")])
        try:
            with engine.errors_while_asked_to("start the reaper"):
                engine.testcontainers.start(ryuk)
            self._client = Container(
                engine,
                f"{run}-reaper-client",
                shared.image,
                [*command("reaper_client"), wanted],
                shared.labels,
                network=f"container:{self._ryuk_id}",
                mounts=list(shared.mounts),
            )
            self._wait_for_acknowledgement(self._client)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Remove Ryuk before it can act, because a run that ends in order removes its own resources."""
        with suppress(HarnessError):  # The backend then removes everything with its label, and reports what stays.
            remove_container(self._engine, self._ryuk_id)
        if self._client:
            self._client.close()

    @staticmethod
    def _wait_for_acknowledgement(client: Container) -> None:
        with suppress(OSError):
            if client.recv(1):
                return
        raise HarnessError(client.exit_reason())
