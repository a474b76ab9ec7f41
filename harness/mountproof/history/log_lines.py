"""Reads single lines of an agent's log."""

import re

_ERROR = re.compile(r"\[ERROR\] +(.*?):?(?: [\w.]+=|$)")
_STORAGE = re.compile(r"csi|volume|claim|mount(?!proof)|core\.sched", re.IGNORECASE)
"""Any line may have `mountproof` in a path or a name."""


def error_message(line: str) -> str | None:
    """Return the logger and the message of an error, without its fields, or None if the line is no error."""
    return match[1] if (match := _ERROR.search(line)) else None


def is_about_storage(line: str) -> bool:
    return bool(_STORAGE.search(line))
