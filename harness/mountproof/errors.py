"""The ways in which work stops short. None of them is a finding against Nomad."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class MountproofError(Exception):
    """Has a message that is meant for a person, and is shown without a traceback."""


class BadInput(MountproofError):
    """The user gave something that can't be used: exit status 2, before anything starts."""


class Unsupported(MountproofError):
    """This backend or machine lacks something that the case needs: the verdict `unsupported`."""


class HarnessError(MountproofError):
    """The harness or the machine could not finish: the verdict `error`."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Python names the file only if opening it fails, and "No space left on device" alone does not say which disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
