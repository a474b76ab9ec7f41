"""State that all of a cluster's plugin processes share, in STORE/state."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mountproof_plugin.errors import CallFailed

_FORMAT = 1


@contextmanager
def locked(store: Path, name: str) -> Iterator[None]:
    """Keep out other threads and other processes. The kernel frees the lock of a process that is killed."""
    (store / "state").mkdir(exist_ok=True)
    with (store / "state" / f"{name}.lock").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def records(store: Path, name: str) -> Iterator[dict[str, Any]]:
    """Lock a table and yield it to be read or changed.

    The changes are saved atomically, and only if the block succeeds.
    """
    path = store / "state" / f"{name}.json"
    with locked(store, name):
        before = path.read_text() if path.exists() else json.dumps({"format": _FORMAT, name: {}})
        document = json.loads(before)
        if document["format"] != _FORMAT:
            raise CallFailed("INTERNAL", f"{path} has format {document['format']}, not {_FORMAT}")
        yield document[name]
        if (after := json.dumps(document)) != before:
            draft = path.with_suffix(".draft")
            draft.write_text(after)
            draft.replace(path)
