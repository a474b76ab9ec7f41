"""Gets a CSI driver's image to the engines of a cluster's clients. Nothing is ever pulled."""

import json
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from mountproof.errors import HarnessError, Unsupported
from mountproof.hosts import paths
from mountproof.hosts.inner_engine import ask_engine
from mountproof.hosts.interface import Host
from mountproof.hosts.oci import with_docker_manifest

_LOAD_TIMEOUT = 600.0
_one_at_a_time = threading.Lock()


class Image(NamedTuple):
    name: str
    """The name by which the clients' engines know the image."""
    entrypoint: Sequence[str]
    arguments: Sequence[str]


class Images:
    def __init__(self, clients: Sequence[Host], architecture: str) -> None:
        self._clients, self._architecture = clients, architecture
        self._loaded: dict[str, Image] = {}

    def load(self, source: str) -> Image:
        """`source` is the absolute path of an archive, or the name of an image on the user's own engine."""
        if source not in self._loaded:
            name, file = f"mountproof-driver:{len(self._loaded) + 1}", f"{paths.STORE}/image.tar"
            with _one_at_a_time:
                archive = with_docker_manifest(_archive(source), self._architecture)
            self._clients[0].write(file, archive, mode=0o600)
            with ThreadPoolExecutor() as pool:
                answers = list(
                    pool.map(lambda host: ask_engine(host, "load", file, name, timeout=_LOAD_TIMEOUT), self._clients)
                )
            for answer in answers:
                if answer.status != 0:
                    raise Unsupported(
                        f"the clients' engine can't load {source}: {answer.stderr.strip()[-300:]}. Write the archive "
                        "with `docker save`, or in the OCI layout with no compression around it"
                    )
            image = json.loads(answers[0].stdout)
            if (image["Os"], image["Architecture"]) != ("linux", self._architecture):
                raise Unsupported(
                    f"{source} is for {image['Os']}/{image['Architecture']}, and the hosts are "
                    f"linux/{self._architecture}. Pull or build it with --platform linux/{self._architecture}"
                )
            config = image.get("Config") or {}
            self._loaded[source] = Image(name, config.get("Entrypoint") or (), config.get("Cmd") or ())
        return self._loaded[source]


@lru_cache(maxsize=4)
def _archive(source: str) -> bytes:
    if source.startswith("/"):
        try:
            return Path(source).read_bytes()
        except OSError as error:
            raise HarnessError(f"{source} can't be read: {error.strerror}") from None
    import docker
    from docker.errors import DockerException, NotFound
    from requests import RequestException

    remedy = "or name an archive that `docker save` wrote"
    try:
        with closing(docker.from_env(timeout=int(_LOAD_TIMEOUT))) as engine:
            return b"".join(engine.images.get(source).save())
    except NotFound:
        raise Unsupported(f"your Docker engine has no image {source}. Run `docker pull {source}`, {remedy}") from None
    except (DockerException, RequestException):
        raise Unsupported(f"no Docker engine answers, so {source} can't be had. Set DOCKER_HOST, {remedy}") from None
