"""Keeps text from a scenario, a log or an API response from controlling the terminal or the page that shows it."""

import re

CODE = re.compile(r"`([^`\n]+)`")
"""What a message sets in backticks."""

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out control characters as escapes. Tabs and newlines stay as they are."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
