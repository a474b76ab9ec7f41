"""The names by which a step refers to a job, a volume or a node.

`leader` and `client of JOB` name a node by what it does, so which node that is shows only as the case runs.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from mountproof.scenario.fields import split_name

Kind = Literal["job", "volume", "node", "client"]
Mistakes = Iterator[tuple[tuple[str | int, ...], str]]
"""Each mistake is the keys that lead to a wrong value, and a message."""

LEADER = "leader"
_CLIENT_OF = "client of "


class Reference(NamedTuple):
    """A name that a step uses, and the keys that lead to it."""

    kind: Kind
    name: str
    keys: tuple[str, ...]


def job_in(node: str) -> str | None:
    """The full name of the job in `client of JOB`, or None for any other name."""
    return "/".join(split_name(node.removeprefix(_CLIENT_OF))) if node.startswith(_CLIENT_OF) else None


def is_role(node: str) -> bool:
    return node == LEADER or node.startswith(_CLIENT_OF)
