import os
from contextlib import closing

import pytest

from mountproof.errors import BadInput
from mountproof.hosts import open_backend
from tests.hosts.docker.engines import any_engine
from tests.hosts.ssh.servers import start_ssh_servers

BACKENDS = [
    pytest.param("namespaces", marks=[pytest.mark.root, pytest.mark.downloads]),
    pytest.param("docker", marks=[pytest.mark.downloads]),
    pytest.param("ssh", marks=[pytest.mark.root, pytest.mark.downloads]),
]


@pytest.fixture(scope="session")
def engine():
    with any_engine(os.environ.get("TEST_DOCKER", "usual")) as engine:
        yield engine


@pytest.fixture(scope="session")
def servers():
    with start_ssh_servers() as servers:
        yield servers


@pytest.fixture(scope="session", params=BACKENDS)
def new_backend(request):
    """Opens one more backend of each kind that the contract is held against."""

    def opened():
        if request.param == "ssh":
            return request.getfixturevalue("servers").open_backend()
        try:
            with pytest.MonkeyPatch.context() as patch:
                if request.param == "docker":
                    patch.setenv("DOCKER_HOST", request.getfixturevalue("engine").address)
                return open_backend(request.param)
        except BadInput as error:
            if os.environ.get("CI") == "true":
                raise
            pytest.skip(str(error))

    return opened


@pytest.fixture(scope="session")
def backend(new_backend):
    with closing(new_backend()) as backend:
        backend.prepare([])
        yield backend
