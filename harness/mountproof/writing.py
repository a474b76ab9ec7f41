"""Says which file a write failed on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Python names the file only if opening it fails, and "No space left on device" alone does not say which disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
