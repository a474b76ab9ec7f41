"""Names for a node by what it does, `leader` and `client of JOB`. Which node that is shows only as the case runs."""

from mountproof.scenario.fields import split_name

LEADER = "leader"
_CLIENT_OF = "client of "


def job_in(node: str) -> str | None:
    """The full name of the job in `client of JOB`, or None for any other name."""
    return "/".join(split_name(node.removeprefix(_CLIENT_OF))) if node.startswith(_CLIENT_OF) else None


def is_role(node: str) -> bool:
    return node == LEADER or node.startswith(_CLIENT_OF)
