"""Stores what a witness says as its difference from what that witness said before."""

from collections import defaultdict, deque
from typing import Annotated, Literal

from pydantic import Field
from pydantic_core import to_json

from mountproof.history.edits import Edit, edited, edits_between
from mountproof.history.records import HostSeen, NomadSeen, Record
from mountproof.plan.model import Stored

_REMEMBERED = 16
_SMALL = 1000


class Changed(Stored):
    """Stands in a file for a `host` or a `nomad` record. Only the reader of the file sees it."""

    kind: Literal["change"] = "change"
    node: str | None
    """The host whose record this is, or None for Nomad's."""
    back: Annotated[int, Field(ge=1)]
    """The edits apply to the witness's last record if this is 1, to the one before that if it is 2, and so on."""
    edits: tuple[Edit, ...]


class Differences:
    """Takes a history's records in order, either to write them or to read them."""

    def __init__(self) -> None:
        self._earlier: dict[str | None, deque[HostSeen | NomadSeen]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))

    def shortened(self, record: Record) -> Record | Changed:
        """A new task reads all that its volume holds, as the job's last task did, so an older record may be nearer."""
        if not isinstance(record, HostSeen | NomadSeen):
            return record
        best: tuple[int, Changed] | None = None
        node = _node_of(record)
        for back, earlier in enumerate(self._earlier[node], 1):
            edits = tuple(edits_between(earlier, record))
            size = len(to_json(edits))
            if best is None or size < best[0]:
                best = size, Changed.model_construct(node=node, back=back, edits=edits)
            if best[0] < _SMALL or node is None:
                break
        self._earlier[node].appendleft(record)
        return best[1] if best else record

    def restored(self, stored: Record | Changed) -> Record:
        """A change that does not fit the records before it raises `LookupError`, `TypeError` or `ValueError`."""
        if isinstance(stored, Changed):
            earlier = self._earlier[stored.node][stored.back - 1]
            stored = earlier.model_validate(edited(earlier, stored.edits))
        if isinstance(stored, HostSeen | NomadSeen):
            self._earlier[_node_of(stored)].appendleft(stored)
        return stored


def _node_of(record: HostSeen | NomadSeen) -> str | None:
    return record.node if isinstance(record, HostSeen) else None
