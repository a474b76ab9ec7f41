import os
from contextlib import closing

import pytest

from mountproof.errors import BadInput
from mountproof.hosts import open_backend

BACKENDS = [pytest.param("namespaces", marks=[pytest.mark.root, pytest.mark.downloads])]


@pytest.fixture(scope="session", params=BACKENDS)
def new_backend(request):
    """Opens one more backend of each kind that the contract is held against."""

    def opened():
        try:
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
